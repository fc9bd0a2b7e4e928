import gc
import socket
import threading
import webbrowser
from contextlib import suppress

import click

from gemmamem.cli import output
from gemmamem.errors import UnavailableError
from gemmamem.extras import needs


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
        from gemmamem.page.auth import OwnerDoor

    gc.enable()
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UnavailableError(f"Port {port} is taken or not allowed. Leave out --port.") from error
    # Accepted sockets inherit this. Without it, a small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    door = OwnerDoor(output.workspace().path, listener.getsockname()[1])
    settings = uvicorn.Config(
        PageApp(door), access_log=False, log_level="warning", lifespan="off", proxy_headers=False
    )
    click.echo(door.link)
    output.note("The link works once; run `gemmamem ui` again for another. Ctrl+C stops the page.")
    if not no_open:  # A browser in the terminal would not return.
        threading.Thread(target=webbrowser.open, args=[door.link], daemon=True).start()
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])
