"""The commands that start a server: `mcp`, `ui`, `serve` and `bot`.

Each needs an optional package, and imports it as it runs.
"""

import gc
import os
import socket
import threading
import webbrowser
from contextlib import suppress

import click

from gemmamem.cli import output
from gemmamem.errors import SettingsError, UnavailableError
from gemmamem.extras import needs

_SHORTEST_SECRET = 16


@click.command()
@click.option("--trial", is_flag=True, hidden=True)
@click.option(
    "-C", "folder", metavar="DIR", help="The project, for an agent that starts elsewhere."
)
def mcp(folder: str | None, trial: bool) -> None:
    """Serve the memories to an agent, by MCP over stdio.

    `gemmamem init` sets this up for the agents that it knows. Any other agent needs the command
    below, started in the project's folder.

    \b
      gemmamem mcp
    """
    from gemmamem.agents.mcp_server import serve

    serve(folder, trial=trial)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, a free one.")
@click.option("--no-open", is_flag=True, help="Only print the link.")
def ui(port: int, no_open: bool) -> None:
    """See, search, mend and undo memories in your browser.

    The page is served on loopback only. The link that is printed signs one browser in, once.

    \b
      gemmamem ui
      gemmamem ui --port 8765 --no-open
    """
    with needs("ui"):
        import python_multipart  # noqa: F401  (FastAPI would miss it with a traceback.)
        import uvicorn

        from gemmamem.page.app import PageApp
        from gemmamem.page.auth import OwnerAuthenticator

    _collect_garbage()
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UnavailableError(f"Port {port} is taken or not allowed. Leave out --port.") from error
    # Accepted sockets inherit this. Without it, a small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    auth = OwnerAuthenticator(output.workspace().path, listener.getsockname()[1])
    settings = uvicorn.Config(
        PageApp(auth), access_log=False, log_level="warning", lifespan="off", proxy_headers=False
    )
    click.echo(auth.link)
    output.note("The link works once; run `gemmamem ui` again for another. Ctrl+C stops the page.")
    if not no_open:  # A browser in the terminal would not return.
        threading.Thread(target=webbrowser.open, args=[auth.link], daemon=True).start()
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])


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

    _collect_garbage()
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
    """Let people see and delete their memories in Telegram.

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


def _secret() -> str:
    """Return GEMMAMEM_SECRET, or nothing if it is too short to be safe."""
    secret = os.environ.get("GEMMAMEM_SECRET", "").strip()
    return secret if len(secret) >= _SHORTEST_SECRET else ""


def _collect_garbage() -> None:
    """Turn the collector on, but so that it does not walk the memories and modules all the time."""
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
