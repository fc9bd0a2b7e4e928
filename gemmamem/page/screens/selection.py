"""The actions on selected memories: pin, archive, restore, delete, move and remove."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Response

from gemmamem.errors import RefusedError
from gemmamem.markdown.entry import memory_key
from gemmamem.model.core import Memory
from gemmamem.model.reports import MoveResult
from gemmamem.page import notices
from gemmamem.page.actions import Text, Texts, confirm, in_steps, notice, require_history
from gemmamem.page.visits import Visit, Visiting
from gemmamem.phrases import count

router, owner_router = APIRouter(), APIRouter()
T = TypeVar("T")


def _refs(ref: Texts, refs: Text = "") -> list[str]:
    """A selection comes in the one field `refs`, since a form may have only 1,000 fields."""
    return [*ref, *refs.split()]


Refs = Annotated[list[str], Depends(_refs)]


@router.post("/standing")
def standing(visit: Visiting, ref: Refs) -> dict[str, dict[str, object]]:
    """Say which of the memories that the browser has ticked or quoted are still the same."""
    return {
        ref: {"archived": memory.archived, "place": visit.is_owner and visit.place_of(memory)}
        for ref, memory in visit.standing(ref).items()
    }


@router.post("/pin")
def pin(visit: Visiting, ref: Text) -> Response:
    [old] = visit.chosen([ref])
    new = visit.space.edit(memory_key(old), pin=not old.pinned, **visit.where(old))
    return notice(visit, "Pinned." if new.pinned else "Unpinned.")


@router.post("/archive")
def archive(visit: Visiting, ref: Refs) -> Response:
    return _move(visit, ref, "Archived", visit.space.archive)


@router.post("/restore")
def restore(visit: Visiting, ref: Refs) -> Response:
    return _move(visit, ref, "Restored", visit.space.restore)


@owner_router.post("/move")
def move(visit: Visiting, ref: Refs, place: Text = "") -> Response:
    if not place:
        raise RefusedError("Choose where to move them first.")
    return _move(visit, ref, "Moved", partial(visit.space.move, **visit.route(place)))


@owner_router.post("/remove")
def remove(visit: Visiting, ref: Refs) -> Response:
    require_history(visit)
    steps = _calls(visit, visit.chosen(ref), visit.space.remove)
    return notice(visit, in_steps(visit, steps, partial(notices.removed, visit)))


@router.post("/delete")
def delete(visit: Visiting, ref: Refs, sure: Text = "") -> Response:
    chosen = visit.chosen(ref)
    previews = _calls(visit, chosen, partial(visit.space.delete, dry_run=True))
    doomed = list(dict.fromkeys(chain(*previews)))  # With the copies that archives have.
    confirm(sure, f"Delete {count(len(doomed), 'memory')} for good?", "Delete", doomed)
    steps = _calls(visit, chosen, visit.space.delete)
    return notice(visit, in_steps(visit, steps, notices.deleted))


def _move(
    visit: Visit, refs: list[str], verb: str, call: Callable[..., list[MoveResult]]
) -> Response:
    steps = _calls(visit, visit.chosen(refs), call)
    return notice(visit, in_steps(visit, steps, partial(notices.moved, visit, verb)))


def _calls(visit: Visit, memories: list[Memory], call: Callable[..., T]) -> Iterator[T]:
    return (call(*ids, **where) for ids, where in _batches(visit, memories))


def _batches(visit: Visit, memories: list[Memory]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """Yield the ids and the keyword arguments for one call on each file.

    Copies that share an id go singly, from the last line up. Archives come first, since deleting a
    memory takes its archived copy along.
    """
    copies = Counter((memory.file, memory.id) for memory in visit.inventory.memories)
    for archived in (True, False):
        files: dict[Path | None, list[str]] = {}
        chosen = (memory for memory in memories if memory.archived == archived)
        for memory in sorted(chosen, key=lambda memory: memory.line or 0)[::-1]:
            if copies[memory.file, memory.id] > 1:
                yield [memory_key(memory)], visit.where(memory)
            else:
                files.setdefault(memory.file, []).insert(0, memory.id)
        for file, ids in files.items():
            yield ids, {"in_": file, "user": visit.user}
