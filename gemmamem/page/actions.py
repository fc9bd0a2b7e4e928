"""Asks before an action that cannot be undone, and shows an action's result with its Undo."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import Form, Response

from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.model.core import Memory
from gemmamem.page.problems import Question, wording
from gemmamem.page.visits import Visit, content_key, key_of
from gemmamem.phrases import full_text

Text = Annotated[str, Form()]
Texts = Annotated[list[str], Form(default_factory=list)]
T = TypeVar("T")
_MOST_QUOTED = 50


class Undo(NamedTuple):
    """The form that takes an action back."""

    action: str
    fields: dict[str, Sequence[object]]
    label: str = "Undo"


def notice(visit: Visit, said: str, undo: Undo | None = None, **more: Any) -> Response:
    """Show what was done. By default, its Undo reverses the changes of this request."""
    if undo is None and visit.changes:
        undo = Undo("undo", {"change": visit.changes})
    return visit.show("notice.html", said=said, undo=undo, **more)


def in_steps(visit: Visit, steps: Iterable[Sequence[T]], word: Callable[[list[T]], str]) -> str:
    """Take the steps, and word their results. If one fails, say what was done by then."""
    results: list[T] = []
    try:
        for step in steps:
            results += step
    except GemmamemError as error:
        if not results:
            raise
        return f"{word(results)} The rest was not done. {wording(error, not visit.is_owner)}"
    return word(results)


def confirm(answer: str, question: str, button: str, memories: Sequence[Memory]) -> None:
    """Ask `question`, unless `answer` is the person's yes for just these memories."""
    yes = key_of(*map(content_key, memories))
    if answer != yes:
        texts = [full_text(memory) for memory in memories[:_MOST_QUOTED]]
        ids = [memory.id for memory in memories]
        raise Question(question, button=button, yes=yes, texts=texts, ids=ids)


def require_history(visit: Visit) -> None:
    """Refuse a removal while history is off, since it would be for good and unconfirmed."""
    if not visit.has_history:
        raise RefusedError("History is off, so only Delete takes a memory out.")
