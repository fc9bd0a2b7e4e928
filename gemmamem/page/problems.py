"""Errors, as the page shows them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from gemmamem import limits
from gemmamem.errors import FileError, GemmamemError, NotFoundError, RefusedError
from gemmamem.page.rendering import render

_ADVICE = {
    "drop-this": "Take this one out instead.",
    "delete-instead": "Select it, and choose Delete.",
}
#: A user of a server is told of no id, commit or cue, as these errors' own messages do.
_FOR_USERS = {
    "allow-secret": "That looks like a password or a key, so it was not saved.",
    "drop-this": "You have that memory already. Delete this one instead.",
    "cues": f"Give at most {limits.CUES} plain words, of {limits.CUE_CHARACTERS} letters each.",
}
CHANGED = "That memory was changed or removed meanwhile, so nothing was done."


class Question(RefusedError):
    """An action awaits the person's yes. The `facts` fill the dialog that asks for it."""


def is_from_script(request: Request) -> bool:
    return request.headers.get("x-requested-with") == "page"


def problem(
    request: Request,
    status: int,
    message: str,
    title: str = "That did not work",
    *,
    resume: bool = False,
    to_projects: bool = False,
    **more: object,
) -> Response:
    """Return an error response.

    The page's script gets JSON, to show beside a field. A browser's own request gets a page.
    """
    message = message.encode(errors="replace").decode()
    if is_from_script(request):
        return JSONResponse({"message": message, **more}, status)
    return render(
        "problem.html", status, title=title, message=message, resume=resume, to_projects=to_projects
    )


def not_signed_in(request: Request, message: str, *, resume: bool = False) -> Response:
    """Return a 401. With `resume`, a browser that stored the page's secret address goes there."""
    return problem(request, 401, message, "You are not signed in", resume=resume)


@contextmanager
def field(name: str) -> Iterator[None]:
    """Have a refusal that is raised in the block shown beside the form field `name`."""
    try:
        yield
    except RefusedError as error:
        error.facts.setdefault("field", name)
        raise


def wording(error: GemmamemError, for_user: bool) -> str:
    """Return what the page says of an error. A server's user is not shown its paths."""
    if not for_user:
        return f"{error} {_ADVICE.get(error.remedy or '', '')}".strip()
    if isinstance(error, NotFoundError):
        return CHANGED
    if isinstance(error, RefusedError):
        return _FOR_USERS.get(error.remedy or error.facts.get("field", ""), str(error))
    # A file's path is the server's own, and names the user.
    cause = f"A user's file {error.cause}" if isinstance(error, FileError) else error
    logging.getLogger("gemmamem").error("%s", cause)
    return "Your memories cannot be reached right now. Try again later."


def error_response(request: Request, raised: Exception, *, for_user: bool) -> Response:
    error = FileError.of(raised) if isinstance(raised, OSError) else raised
    assert isinstance(error, GemmamemError)
    if isinstance(error, Question):
        return problem(request, 422, str(error), question=error.facts)
    status = {RefusedError: 422, NotFoundError: 404}
    return problem(
        request,
        next((code for kind, code in status.items() if isinstance(error, kind)), 503),
        wording(error, for_user),
        to_projects=not for_user,
        field=error.facts.get("field"),
        offer=error.facts.get("offer", error.remedy),
    )
