"""The History screen: who changed what, undo, and the erasure of what was removed."""

from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form, Response
from markupsafe import Markup

from gemmamem.errors import NotFoundError
from gemmamem.markdown.entry import memory_key
from gemmamem.model.core import Memory
from gemmamem.model.reports import Change
from gemmamem.page import notices
from gemmamem.page.actions import Text, Undo, confirm, in_steps, notice
from gemmamem.page.problems import CHANGED
from gemmamem.page.rendering import Paged, marked, prose
from gemmamem.page.visits import Visit, Visiting, content_key
from gemmamem.phrases import full_text, has_words

router = APIRouter()
_PAGE_SIZE = 25


class _Line(NamedTuple):
    went: bool
    memory: Memory
    text: Markup
    is_removal: bool = False  # Not an earlier wording, place or label of a memory that stayed.


@router.get("/history")
def screen(visit: Visiting, q: str = "", actor: str = "", page: int = 1) -> Response:
    changes = visit.space.history(limit=0) if visit.has_history else []
    words = q.casefold().split()
    found = [
        change
        for change in changes
        if actor in ("", change.actor)
        if not words or any(has_words(m, words) for m in (*change.removed, *change.added))
    ]
    return visit.show(
        "history.html",
        version=visit.inventory.version,
        page=Paged(found, page, _PAGE_SIZE),
        query={"q": q, "actor": actor},
        actors=sorted(filter(None, {actor, *(change.actor for change in changes)})),
        lines=partial(_lines, words),
        live=_live(visit),
        key=_key,
    )


@router.post("/undo")
def undo(
    visit: Visiting, change: Annotated[list[int], Form()], redo: Annotated[bool, Form()] = False
) -> Response:
    steps = ([visit.space.undo(number)] for number in sorted(change, reverse=True))
    said = in_steps(visit, steps, partial(notices.undone, "Redone" if redo else "Undone"))
    back = Undo("undo", {"change": visit.changes, "redo": [True]}, "Redo")
    return notice(visit, said, None if redo else back)


@router.post("/erase-removed")
def erase_removed(visit: Visiting, key: Text, sure: Text = "") -> Response:
    """Delete for good a memory that only history has."""
    memory = _removed(visit, key)
    doomed = visit.space.delete(memory_key(memory), in_=memory.file, dry_run=True)
    confirm(sure, "Delete this memory from the history, for good?", "Delete", doomed)
    return notice(visit, notices.deleted(visit.space.delete(memory_key(memory), in_=memory.file)))


def _removed(visit: Visit, key: str) -> Memory:
    live = _live(visit)
    for change in visit.space.history(key.partition("-")[0], limit=0):
        for memory in change.removed:
            if _key(memory) == key and (memory.file, memory.id) not in live:
                return memory
    raise NotFoundError(CHANGED)


def _live(visit: Visit) -> set[tuple[Path | None, str]]:
    """Return the file and the id of each memory that is in a file now."""
    return {(memory.file, memory.id) for memory in visit.inventory.memories}


def _key(memory: Memory) -> str:
    return f"{memory.id}-{content_key(memory)}"


def _lines(words: list[str], change: Change, most: int) -> list[_Line]:
    """Return a change's first lines, with a memory beside its moved copy or its new wording.

    Those that have the searched `words` come first.
    """
    added = {memory.id: memory for memory in change.added}
    gone = {memory.id for memory in change.removed}
    old = [memory for memory in change.removed if memory.id not in added]
    new = [memory for memory in change.added if memory.id not in gone]
    pairs: list[tuple[Memory | None, Memory | None]]
    if len(old) == len(new) == 1:
        pairs = [(old[0], new[0])]
    else:
        pairs = [*((memory, None) for memory in old), *((None, memory) for memory in new)]
    pairs += [(memory, added[memory.id]) for memory in change.removed if memory.id in added]
    pairs.sort(key=lambda pair: not any(m and has_words(m, words) for m in pair))
    lines = []
    for before, after in pairs[:most]:
        if before and after:
            went, came = marked(full_text(before), full_text(after))
            lines += [_Line(True, before, went), _Line(False, after, came)]
        elif memory := before or after:
            lines.append(_Line(bool(before), memory, prose(full_text(memory)), bool(before)))
    return lines
