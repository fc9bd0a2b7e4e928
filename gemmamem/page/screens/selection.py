"""The actions on selected memories: pin, archive, restore, delete, move and remove."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from gemmamem.markdown.entry import memory_key
from gemmamem.model.core import Memory
from gemmamem.page.actions import Sure, Text, carry_out, require_confirmation, require_history
from gemmamem.page.visits import Visit, Visiting
from gemmamem.phrases import count

router, owner_router = APIRouter(), APIRouter()
Refs = Annotated[list[str], Form(default_factory=list)]


@router.post("/pin")
def pin(visit: Visiting, ref: Text) -> Response:
    [memory] = visit.chosen([ref])

    def action() -> str:
        visit.space.edit(memory_key(memory), pin=not memory.pinned, **visit.where(memory))
        return "Unpinned." if memory.pinned else "Pinned."

    return carry_out(visit, action)


@router.post("/archive")
def archive(visit: Visiting, ref: Refs) -> Response:
    active = [memory for memory in visit.chosen(ref) if not memory.archived]
    return _apply(visit, active, "Archived", visit.space.archive)


@router.post("/restore")
def restore(visit: Visiting, ref: Refs) -> Response:
    archived = [memory for memory in visit.chosen(ref) if memory.archived]
    return _apply(visit, archived, "Restored", visit.space.restore)


@router.post("/delete")
def delete(visit: Visiting, ref: Refs, sure: Sure = False) -> Response:
    require_confirmation(sure)
    return _apply(visit, visit.chosen(ref), "Deleted", visit.space.delete)


@owner_router.post("/move")
def move(visit: Visiting, ref: Refs, place: Text) -> Response:
    return _apply(visit, visit.chosen(ref), "Moved", visit.space.move, **visit.route(place))


@owner_router.post("/remove")
def remove(visit: Visiting, ref: Refs) -> Response:
    require_history(visit)
    return _apply(visit, visit.chosen(ref), "Removed", visit.space.remove)


def _apply(
    visit: Visit, memories: list[Memory], verb: str, call: Callable[..., object], **options: Any
) -> Response:
    def action() -> str:
        for ids, where in _batches(visit, memories):
            call(*ids, **where, **options)
        return f"{verb} {count(len(memories), 'memory')}."

    return carry_out(visit, action)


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
