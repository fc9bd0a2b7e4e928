"""Where memories are stored: in Markdown files, or in PostgreSQL."""
