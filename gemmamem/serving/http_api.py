"""The HTTP API: each route makes one call to the workspace."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from gemmamem import __version__
from gemmamem.errors import (
    FileError,
    GemmamemError,
    ModelError,
    NotFoundError,
    RefusedError,
    SettingsError,
)
from gemmamem.model import Stats
from gemmamem.page import passes
from gemmamem.page.app import PageApp
from gemmamem.page.doors import UserDoor
from gemmamem.serving import schemas
from gemmamem.serving.gate import HEALTH, ApiGate, failure
from gemmamem.serving.service import log, newest_first, public_url
from gemmamem.workspace import Workspace

_STATUS: dict[type, int] = {NotFoundError: 404, RefusedError: 422, ModelError: 502}


async def _workspace(request: Request) -> Workspace:
    space: Workspace = request.app.state.workspace
    return space


def _reply(shape: type[BaseModel], result: object, status: int = 200) -> Response:
    """For the busiest routes. FastAPI would do the same, after waiting for another thread."""
    body = shape.model_validate(result, from_attributes=True).model_dump_json()
    return Response(body, status, media_type="application/json")


Space = Annotated[Workspace, Depends(_workspace)]
router = APIRouter(
    prefix="/v1/users/{user}",
    dependencies=[Depends(HTTPBearer(auto_error=False))],  # For the description; ApiGate checks it.
    responses={status: {"model": schemas.Failure} for status in (401, 404, 413, 422, 503)},
)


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


@router.patch("/memories/{id}", response_model=schemas.Memory)
def edit_memory(user: str, id: str, patch: schemas.MemoryPatch, space: Space) -> Any:
    """New text gives the memory a new id."""
    given = patch.model_fields_set & {"category", "expires", "cues"}
    labels: dict[str, Any] = {name: getattr(patch, name) or "" for name in given}
    return space.edit(id, patch.text, pin=patch.pinned, user=user, **labels)


@router.delete("/memories/{id}", status_code=204)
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
    return {"url": passes.link(state.public_url or str(request.base_url), state.secret, user)}


async def _refused(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):  # The usual reply would repeat the input.
        causes = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return failure(422, "; ".join(causes))
    status = next((_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS), 503)
    if isinstance(error, FileError):  # Its path is the server's own, and names the user.
        log.error("A user's file %s", error.cause)
        return failure(status, f"The user's store {error.cause}")
    if isinstance(error, SettingsError):
        log.error("%s", error)
        return failure(status, "The server's settings are wrong; see its log.")
    return failure(status, str(error))


async def _undecodable(_: Request, error: Exception) -> Response:
    return failure(422, "The body is not JSON in UTF-8.")


def create_app(space: Workspace, secret: str) -> FastAPI:
    # A redirect would turn the deletion of an empty id, /memories/, into that of everything.
    app = FastAPI(
        title="gemmamem", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False
    )
    app.state.workspace, app.state.secret = space, secret
    app.state.public_url = public_url(space)
    app.include_router(router)
    page = PageApp(UserDoor(space.path, secret, app.state.public_url))
    app.add_middleware(ApiGate, secret=secret, page=page)
    for kind in (GemmamemError, RequestValidationError):
        app.add_exception_handler(kind, _refused)
    app.add_exception_handler(400, _undecodable)

    @app.get(HEALTH)
    async def health() -> dict[str, str]:
        """The process is up. It says nothing of the store."""
        return {"status": "ok"}

    return app
