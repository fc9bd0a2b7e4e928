"""Front ends that serve many users: the HTTP API and the Telegram bot."""
