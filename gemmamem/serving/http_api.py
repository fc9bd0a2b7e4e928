"""The HTTP API, with its bearer authentication and its log of requests.

Each route makes one call to the workspace. The users' page is served beside it.
"""

import hmac
import time
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gemmamem import __version__, limits
from gemmamem.errors import (
    FileError,
    GemmamemError,
    ModelError,
    NotFoundError,
    RefusedError,
    SettingsError,
)
from gemmamem.model.reports import Stats
from gemmamem.page import tokens
from gemmamem.page.app import PageApp
from gemmamem.page.auth import UserAuthenticator
from gemmamem.serving import schemas
from gemmamem.serving.service import log, log_failure, newest_first, public_url
from gemmamem.workspace import Workspace

_STATUS: dict[type, int] = {NotFoundError: 404, RefusedError: 422, ModelError: 502}
_HEALTH_PATH = "/healthz"

router = APIRouter(
    prefix="/v1/users/{user}",
    # This only documents the token. `_AuthMiddleware` checks it.
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses={status: {"model": schemas.Failure} for status in (401, 404, 413, 422, 503)},
)


async def _workspace(request: Request) -> Workspace:
    space: Workspace = request.app.state.workspace
    return space


Space = Annotated[Workspace, Depends(_workspace)]


def create_app(space: Workspace, secret: str) -> FastAPI:
    # A redirect would turn the deletion of an empty id, /memories/, into that of everything.
    app = FastAPI(
        title="gemmamem", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False
    )
    app.state.workspace, app.state.secret = space, secret
    app.state.public_url = public_url(space)
    app.include_router(router)
    page = PageApp(UserAuthenticator(space.path, secret, app.state.public_url))
    app.add_middleware(_AuthMiddleware, secret=secret, page=page)
    for kind in (GemmamemError, RequestValidationError):
        app.add_exception_handler(kind, _handle_error)
    app.add_exception_handler(400, _handle_bad_body)

    @app.get(_HEALTH_PATH)
    async def health() -> dict[str, str]:
        """The process is up. It says nothing of the store."""
        return {"status": "ok"}

    return app


@router.post(
    "/memories",
    status_code=201,
    response_model=schemas.Added,
    responses={200: {"model": schemas.Added, "description": "A duplicate"}},
)
def add_memory(user: str, new: schemas.NewMemory, space: Space) -> Any:
    result = space.add(
        new.text,
        category=new.category,
        pin=new.pinned,
        user=user,
        replaces=new.replaces,
        expires=new.expires,
        cues=new.cues,
        when=new.when,
    )
    return _reply(schemas.Added, result, 201 if result.status == "added" else 200)


@router.get("/memories", response_model=schemas.Page)
def list_memories(
    user: str,
    space: Space,
    limit: Annotated[int, Query(ge=0)] = 100,
    offset: Annotated[int, Query(ge=0)] = 0,
    archived: bool = False,
) -> Any:
    """Newest first."""
    memories = newest_first(space.memories(user=user, archived=archived))
    return {"memories": memories[offset : offset + limit], "total": len(memories)}


@router.patch("/memories/{id:path}", response_model=schemas.Memory)
def edit_memory(user: str, id: str, patch: schemas.MemoryPatch, space: Space) -> Any:
    """New text gives the memory a new id."""
    given = patch.model_fields_set & {"category", "expires", "cues", "when"}
    labels: dict[str, Any] = {name: getattr(patch, name) or "" for name in given}
    return space.edit(id, patch.text, pin=patch.pinned, user=user, **labels)


@router.delete("/memories/{id:path}", status_code=204)
def delete_memory(user: str, id: str, space: Space) -> None:
    space.delete(id, user=user)


@router.delete("/memories", status_code=204)
def erase_user(user: str, space: Space) -> None:
    """The archive and the record of extracted chats go too."""
    space.clear(user=user)


@router.get("/stats")
def get_stats(user: str, space: Space) -> Stats:
    return space.stats(user=user)


@router.get("/export")
def export_memories(user: str, space: Space) -> Any:
    """The JSON that `gemmamem import` reads."""
    return space.export(user=user)


@router.get("/context", response_model=schemas.Context)
def get_context(
    user: str,
    space: Space,
    query: str | None = None,
    budget: Annotated[int | None, Query(ge=0)] = None,
) -> Any:
    """The block for the start of a chat: the best matches of `query`, or else all memories."""
    return _reply(schemas.Context, space.memory_context(query, budget=budget, user=user))


@router.post(
    "/sessions", response_model=schemas.Extraction, responses={502: {"model": schemas.Failure}}
)
def end_session(user: str, session: schemas.Session, space: Space) -> Any:
    """Extract the lasting facts of a finished chat."""
    return space.extract([message.model_dump() for message in session.messages], user=user)


@router.post("/link", response_model=schemas.Link)
def make_link(user: str, request: Request) -> Any:
    """For ten minutes, it signs a browser in to this user's page."""
    state = request.app.state
    return {"url": tokens.link(state.public_url or str(request.base_url), state.secret, user)}


class _AuthMiddleware:
    """Passes each request to the page, or authenticates it for the API, and logs it."""

    def __init__(self, app: ASGIApp, secret: str, page: ASGIApp) -> None:
        self._page = page
        self._app, self._secret = app, secret.encode(errors="surrogateescape")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == _HEALTH_PATH:
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0

        async def recording_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            # The users' page authenticates for itself, and has no way to the API.
            is_page = f"{scope['path']}/".startswith(f"{tokens.PREFIX}/")
            await (self._page if is_page else self._call_api)(scope, receive, recording_status)
        except Exception as error:
            log_failure(error)
            if not status:
                response = _error_response(500, "Something failed; see the server's log.")
                await response(scope, receive, recording_status)
        if status == 200 and scope["path"] == f"{tokens.PREFIX}/version":
            return  # An open page asks each second, which would fill the log.
        # The route's pattern, since a path names a user and a query may hold a fact.
        route = getattr(scope.get("route"), "path", "-")
        milliseconds = 1000 * (time.perf_counter() - started)
        log.info("%s %s %d %.0f ms", scope["method"], route, status, milliseconds)

    async def _call_api(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Check the bearer token, the path and the body's size, and then call the API."""
        headers = dict(scope["headers"])
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._secret):
            cause = "Send the header Authorization: Bearer, with the server's GEMMAMEM_SECRET."
            await _error_response(401, cause)(scope, receive, send)
            return
        before_id = scope.get("raw_path", b"").lower().split(b"/")[:5]
        if any(b"%2f" in part for part in before_id):  # The router would take it for a slash.
            await _error_response(422, "A user's name cannot hold a slash.")(scope, receive, send)
            return
        body, more = bytearray(), True
        size = int(headers.get(b"content-length", 0))
        while more and size <= limits.REQUEST_BYTES:
            message = await receive()
            if message["type"] != "http.request":
                return
            body += message.get("body", b"")
            size, more = len(body), message.get("more_body", False)
        if size > limits.REQUEST_BYTES:
            cause = (
                f"The body is larger than the limit of {limits.REQUEST_BYTES // limits.MIB} MiB."
            )
            await _error_response(413, cause)(scope, receive, send)
            return
        pending: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        await self._app(scope, replay, send)


def _reply(shape: type[BaseModel], result: object, status: int = 200) -> Response:
    """Serialise a result at once, for the busiest routes. FastAPI would wait for a thread."""
    body = shape.model_validate(result, from_attributes=True).model_dump_json()
    return Response(body, status, media_type="application/json")


async def _handle_error(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):  # The usual reply would repeat the input.
        causes = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return _error_response(422, "; ".join(causes))
    status = next((_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS), 503)
    if isinstance(error, FileError):  # Its path is the server's own, and names the user.
        log.error("A user's file %s", error.cause)
        return _error_response(status, f"The user's store {error.cause}")
    if isinstance(error, SettingsError):
        log.error("%s", error)
        return _error_response(status, "The server's settings are wrong; see its log.")
    return _error_response(status, str(error))


async def _handle_bad_body(_: Request, error: Exception) -> Response:
    return _error_response(422, "The body is not JSON in UTF-8.")


def _error_response(status: int, cause: str) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(status)
    return JSONResponse({"detail": cause.encode(errors="replace").decode()}, status, headers)
