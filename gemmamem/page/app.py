"""Builds the web app: its screens, behind authentication and the checks of every request."""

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
from gemmamem.page.auth import Authenticator, UserAuthenticator
from gemmamem.page.problems import problem
from gemmamem.page.screens import (
    context,
    editing,
    history,
    memories,
    projects,
    selection,
    session,
    tidy,
    transfer,
)

_STATIC_FILES = {file.name: file for file in (files("gemmamem.page") / "static").iterdir()}
_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

_SECURITY_HEADERS = {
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

_SHARED_ROUTERS = [memories.router, editing.router, selection.router, transfer.router]
_USER_ROUTERS = [transfer.user_router, session.router]
_OWNER_ROUTERS = [
    selection.owner_router,
    transfer.owner_router,
    tidy.router,
    history.router,
    context.router,
    projects.router,
]


class _AuthMiddleware:
    """Checks each request's host, sign-in, origin and size, and adds the security headers."""

    def __init__(self, app: ASGIApp, auth: Authenticator) -> None:
        self._app, self._auth = app, auth

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        if scope["type"] == "http":
            await (self._intercept(Request(scope)) or self._app)(scope, receive, with_headers)

    def _intercept(self, request: Request) -> Response | None:
        """Return the response to a request that must not reach the screens, or else None."""
        auth, is_get = self._auth, request.method == "GET"
        path = request.scope["path"]
        if not auth.accepts_host(request.headers.get("host", "")):
            return problem(request, 403, "This page answers only at its own address.")
        if is_get and path == auth.prefix:
            return RedirectResponse(f".{auth.prefix}/", 303)
        if is_get and (asset := _static_file(path)):
            return asset
        if is_get and path == auth.link_path:  # An earlier cookie must not make up for a bad link.
            return auth.sign_in(request, request.query_params.get("token", ""))
        if not auth.is_authenticated(request):
            return auth.refusal(request)
        return None if is_get else self._refusal_of_change(request)

    def _refusal_of_change(self, request: Request) -> Response | None:
        if request.headers.get("origin") not in self._auth.origins(request):
            return problem(request, 403, "Only the page itself may ask for a change.")
        if "transfer-encoding" in request.headers:
            return problem(request, 411, "A request must state its length.")
        if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
            most = limits.REQUEST_BYTES // limits.MIB
            return problem(request, 413, f"That is larger than the page's limit of {most} MiB.")
        return None


class PageApp(_AuthMiddleware):
    """The page as an ASGI app, for one kind of sign-in.

    The middleware wraps the whole application, so even the reply to a crash has its headers.
    """

    def __init__(self, auth: Authenticator) -> None:
        for_user = isinstance(auth, UserAuthenticator)
        self.screens = FastAPI(openapi_url=None, redirect_slashes=False)
        self.screens.state.authenticator = auth
        for router in _SHARED_ROUTERS + (_USER_ROUTERS if for_user else _OWNER_ROUTERS):
            self.screens.include_router(router, prefix=auth.prefix)

        def failed(request: Request, error: Exception) -> Response:
            return problems.error_response(request, error, for_user=for_user)

        for kind in (GemmamemError, OSError):
            self.screens.add_exception_handler(kind, failed)
        self.screens.add_exception_handler(HTTPException, _bad_request)
        self.screens.add_exception_handler(RequestValidationError, _bad_request)
        super().__init__(self.screens, auth)


def _static_file(path: str) -> Response | None:
    """Return the static file that `path` asks for, if any.

    They are served below any folder: an error may be shown at any path, and its links are relative.
    """
    _, in_static, name = path.rpartition("/static/")
    if not (in_static and name in _STATIC_FILES):
        return None
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2])
    return Response(_STATIC_FILES[name].read_bytes(), media_type=media_type)


def _bad_request(request: Request, error: Exception) -> Response:
    status = error.status_code if isinstance(error, HTTPException) else 422
    said = "There is no such page." if status == 404 else "The page cannot use that request."
    return problems.problem(request, status, said)
