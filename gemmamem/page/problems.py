"""Errors, as the page shows them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from gemmamem.errors import FileError, GemmamemError, NotFoundError, RefusedError
from gemmamem.page.rendering import render

_ADVICE = {
    "drop-this": "Take this one out instead.",
    "delete-instead": "Select it, and choose Delete.",
}


def problem(
    request: Request,
    status: int,
    message: str,
    title: str = "That did not work",
    *,
    resume: bool = False,
    **more: object,
) -> Response:
    """Return an error response.

    The page's script gets JSON, to show beside a field. A browser's own request gets a page.
    """
    message = message.encode(errors="replace").decode()
    if request.headers.get("x-requested-with") == "page":
        return JSONResponse({"message": message, **more}, status)
    return render("problem.html", status, title=title, message=message, resume=resume)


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


def with_advice(error: GemmamemError) -> str:
    """Return the message, followed by the page's advice for the error's remedy."""
    return f"{error} {_ADVICE.get(error.remedy or '', '')}".strip()


def error_response(request: Request, raised: Exception, *, for_user: bool) -> Response:
    """Return the response to a raised error. A server's user is not shown its paths."""
    error = FileError.of(raised) if isinstance(raised, OSError) else raised
    assert isinstance(error, GemmamemError)
    if isinstance(error, RefusedError | NotFoundError):
        status = 422 if isinstance(error, RefusedError) else 404
        offer = error.facts.get("offer", error.remedy)
        return problem(
            request, status, with_advice(error), field=error.facts.get("field"), offer=offer
        )
    if not for_user:
        return problem(request, 503, with_advice(error))
    # A file's path is the server's own, and names the user.
    cause = f"A user's file {error.cause}" if isinstance(error, FileError) else error
    logging.getLogger("gemmamem").error("%s", cause)
    return problem(request, 503, "Your memories cannot be reached right now. Try again later.")
