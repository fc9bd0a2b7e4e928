"""Builds the web app, with the checks that every request passes first."""

from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gemmamem import limits
from gemmamem.errors import GemmamemError
from gemmamem.page import problems
from gemmamem.page.auth import Door, UserDoor
from gemmamem.page.problems import problem
from gemmamem.page.screens import (
    context,
    editing,
    history,
    memories,
    selection,
    session,
    tidy,
    transfer,
)

_TYPES = {
    "page.css": "text/css",
    "page.js": "text/javascript",
    "resume.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}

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

_SHARED = [memories.router, editing.router, selection.router, transfer.router]
_USERS = [transfer.user_router, session.router]
_OWNERS = [
    selection.owner_router,
    transfer.owner_router,
    tidy.router,
    history.router,
    context.router,
    session.router,
]


def asset_at(path: str) -> Response | None:
    """Any folder has them: a refusal may be shown at any path, and its links are relative."""
    _, in_static, name = path.rpartition("/static/")
    if not (in_static and name in _TYPES):
        return None
    content = (files("gemmamem.page") / "static" / name).read_bytes()
    return Response(content, media_type=_TYPES[name])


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


class PageApp(Gate):
    """The gate lies outside the whole application, so even a crash's reply has its headers."""

    def __init__(self, door: Door) -> None:
        for_user = isinstance(door, UserDoor)
        self.screens = FastAPI(openapi_url=None, redirect_slashes=False)
        self.screens.state.door = door
        for router in _SHARED + (_USERS if for_user else _OWNERS):
            self.screens.include_router(router, prefix=door.prefix)

        def failed(request: Request, error: Exception) -> Response:
            return problems.failure(request, error, for_user=for_user)

        for kind in (GemmamemError, OSError):
            self.screens.add_exception_handler(kind, failed)
        self.screens.add_exception_handler(HTTPException, _not_ours)
        self.screens.add_exception_handler(RequestValidationError, _not_ours)
        super().__init__(self.screens, door)


def _not_ours(request: Request, error: Exception) -> Response:
    status = error.status_code if isinstance(error, HTTPException) else 422
    said = "There is no such page." if status == 404 else "The page cannot use that request."
    return problems.problem(request, status, said)
