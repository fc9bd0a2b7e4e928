"""Builds the web app for one kind of sign-in."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from gemmamem.errors import GemmamemError
from gemmamem.page import problems
from gemmamem.page.doors import Door, UserDoor
from gemmamem.page.gate import Gate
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

_SHARED = [memories.router, editing.router, selection.router, transfer.router]
_USERS = [transfer.user_router, session.router]
_OWNERS = [
    selection.owner_router,
    transfer.owner_router,
    tidy.router,
    history.router,
    context.router,
    projects.router,
]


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
