"""The History screen: who changed what, and undo."""

from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form, Query, Response
from markupsafe import Markup

from gemmamem.model.core import Memory
from gemmamem.model.reports import Change
from gemmamem.page.actions import carry_out
from gemmamem.page.rendering import Paged, marked, prose
from gemmamem.page.visits import Visiting
from gemmamem.phrases import full_text

router = APIRouter()
_PAGE_SIZE, _MOST_LINES = 25, 8


class _Line(NamedTuple):
    went: bool
    memory: Memory
    text: Markup


@router.get("/history")
def screen(visit: Visiting, actor: str = "", page: Annotated[int, Query()] = 1) -> Response:
    version = visit.version()
    changes = visit.space.history(limit=0) if visit.has_history else []
    return visit.show(
        "history.html",
        version=version,
        page=Paged([change for change in changes if actor in ("", change.actor)], page, _PAGE_SIZE),
        actor=actor,
        actors=sorted(filter(None, {actor, *(change.actor for change in changes)})),
        lines=_lines,
    )


@router.post("/undo")
def undo(visit: Visiting, change: Annotated[list[int], Form()]) -> Response:
    def action() -> str:
        for number in sorted(change, reverse=True):
            visit.space.undo(number)
        return "Undone."

    return carry_out(visit, action)


def _lines(change: Change) -> list[_Line]:
    """Return a change's lines, with a memory beside its moved copy or its new wording."""
    added = {memory.id: memory for memory in change.added}
    gone = {memory.id for memory in change.removed}
    old = [memory for memory in change.removed if memory.id not in added]
    new = [memory for memory in change.added if memory.id not in gone]
    if len(old) == len(new) == 1:
        before, after = marked(old[0].text, new[0].text)
        lines = [_Line(True, old[0], before), _Line(False, new[0], after)]
    else:
        lines = [_Line(True, m, prose(full_text(m))) for m in old[:_MOST_LINES]]
        lines += [_Line(False, m, prose(full_text(m))) for m in new[:_MOST_LINES]]
    for memory in [memory for memory in change.removed if memory.id in added][:_MOST_LINES]:
        before, after = marked(full_text(memory), full_text(added[memory.id]))
        lines += [_Line(True, memory, before), _Line(False, added[memory.id], after)]
    return lines
