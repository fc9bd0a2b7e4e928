import gc
import os

import click

from gemmamem.errors import SettingsError
from gemmamem.extras import needs

_SHORTEST_SECRET = 16


def _secret() -> str:
    """Return GEMMAMEM_SECRET, or nothing if it is too short to be safe."""
    secret = os.environ.get("GEMMAMEM_SECRET", "").strip()
    return secret if len(secret) >= _SHORTEST_SECRET else ""


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(host: str, port: int) -> None:
    """Serve each user's memories over HTTP.

    Requests carry GEMMAMEM_SECRET as a bearer token. With GEMMAMEM_DATABASE_URL, the memories
    are kept in PostgreSQL.

    \b
      GEMMAMEM_SECRET=$(openssl rand -hex 24) gemmamem serve
    """
    if not (secret := _secret()):
        raise SettingsError(
            f"Set GEMMAMEM_SECRET to at least {_SHORTEST_SECRET} random characters."
        )
    with needs("server"):
        import python_multipart  # noqa: F401  (FastAPI would miss it with a traceback.)
        import uvicorn

        from gemmamem.serving import http_api, service

    gc.enable()
    gc.set_threshold(20_000)  # The usual one would have it walk the cached memories all the time.
    app = http_api.create_app(service.start(), secret)
    try:
        uvicorn.run(app, host=host, port=port, access_log=False)
    except SystemExit as stop:  # uvicorn has logged the cause, and has exit codes of its own.
        raise SystemExit(1 if stop.code else 0) from None


@click.command()
@click.option(
    "--allow",
    multiple=True,
    metavar="ID",
    envvar="GEMMAMEM_TELEGRAM_ALLOW",
    help="A numeric Telegram id that may use the bot. Repeat it, or use commas.",
)
@click.option("--allow-all", is_flag=True, help="Open the bot to everyone.")
@click.option(
    "--api-url",
    default="https://api.telegram.org",
    envvar="GEMMAMEM_TELEGRAM_API_URL",
    help="The Bot API server, if you run your own.",
)
def bot(allow: tuple[str, ...], allow_all: bool, api_url: str) -> None:
    """Let people see and erase their memories in Telegram.

    It needs GEMMAMEM_TELEGRAM_TOKEN, and answers only in private chats.

    \b
      gemmamem bot --allow 123456789
    """
    ids = ",".join(allow).replace(",", " ").split()
    token = os.environ.get("GEMMAMEM_TELEGRAM_TOKEN", "").strip()
    if not token:
        raise SettingsError("Set GEMMAMEM_TELEGRAM_TOKEN to the token that BotFather gave you.")
    if not all(id.isdecimal() for id in ids) or bool(ids) == allow_all:
        raise click.UsageError("Say who may use the bot: --allow with numeric ids, or --allow-all.")
    with needs("telegram"):
        import aiolimiter  # noqa: F401  (The library would miss it only later, with a traceback.)

        from gemmamem.serving import service, telegram_bot

    gc.enable()
    allowed = None if allow_all else set(map(int, ids))
    telegram_bot.run(service.start(), token, allowed, api_url, _secret())
