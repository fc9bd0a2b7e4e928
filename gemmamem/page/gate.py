"""What every request for the page passes first, so that no route can forget a check."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gemmamem import limits
from gemmamem.page.assets import asset_at
from gemmamem.page.doors import Door
from gemmamem.page.problems import problem

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, app: ASGIApp, door: Door) -> None:
        self._app, self._door = app, door

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] == "http":
            await (self._answer(Request(scope)) or self._app)(scope, receive, with_headers)

    def _answer(self, request: Request) -> Response | None:
        """Return None to let the request through."""
        door, reads = self._door, request.method == "GET"
        path = request.scope["path"]
        if not door.serves(request.headers.get("host", "")):
            return problem(request, 403, "This page answers only at its own address.")
        if reads and path == door.prefix:
            return RedirectResponse(f".{door.prefix}/", 303)
        if reads and (asset := asset_at(path)):
            return asset
        if reads and path == door.link_path:  # An earlier cookie must not make up for a bad link.
            return door.enter(request, request.query_params.get("token", ""))
        if not door.admits(request):
            return door.refusal(request)
        return None if reads else self._refusal_of_change(request)

    def _refusal_of_change(self, request: Request) -> Response | None:
        if request.headers.get("origin") not in self._door.origins(request):
            return problem(request, 403, "Only the page itself may ask for a change.")
        if "transfer-encoding" in request.headers:
            return problem(request, 411, "A request must state its length.")
        if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
            most = limits.REQUEST_BYTES // limits.MIB
            return problem(request, 413, f"That is larger than the page's limit of {most} MiB.")
        return None
