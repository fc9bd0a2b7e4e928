"""Lists automatic and doubted memories, and carries out what a person decides about each."""

from collections.abc import Callable, Sequence

from gemmamem.errors import RefusedError
from gemmamem.memories import deleting, editing, listing, lookup, moving, removing
from gemmamem.memories.doubts import ENTRY, editing_notes, note, personal_chats, still_open, subject
from gemmamem.memories.lookup import Query
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import Memory
from gemmamem.model.reports import Doubt
from gemmamem.project.project import Project
from gemmamem.project.routing import Route
from gemmamem.stores import access

_DECISIONS = ("keep", "move", "remove", "delete")


def automatic_memories(project: Project, *, all: bool, user: str | None) -> list[Memory]:
    """Return the automatic memories, the active ones first."""
    filters = (listing.Filters(source="automatic", archived=archived) for archived in (False, True))
    return [m for chosen in filters for m in listing.memories(project, chosen, all=all, user=user)]


def decide(
    project: Project, query: Query, decision: str, editor: Callable[[str], str | None] | None
) -> None:
    """Keep, move, remove or delete an automatic memory.

    A memory that is kept or moved to the project is the person's own from then on.
    """
    if decision == "keep":
        editing.edit(project, query, editing.Edit(keep=True), editor)
    elif decision == "move":
        moved = moving.move(project, query, Route("project"), keep=True)
        if all(result.before.file == result.memory.file for result in moved):
            editing.edit(project, query, editing.Edit(keep=True))
    elif decision == "remove":
        removing.remove(project, query)
    elif decision == "delete":
        deleting.delete(project, query)
    else:
        raise RefusedError(f"The decision must be one of {', '.join(_DECISIONS)}.")


def settle(project: Project, query: Query, decision: str) -> None:
    """End the doubts about a memory. One that is kept stays as it is, byte for byte."""
    if decision not in ("keep", "remove", "delete"):
        raise RefusedError("The decision must be one of keep, remove, delete.")
    memory = lookup.one(project, query).memory
    if decision != "keep":
        decide(project, query, decision, None)
    _drop_doubts(project, query.user, memory)


def doubt_again(project: Project, doubts: Sequence[Doubt]) -> None:
    """Reopen the person's own doubts, which `settle` has ended."""
    with Transaction(project, "review", []):
        note(project, None, doubts)


def doubted(project: Project, *, all: bool, user: str | None) -> list[Doubt]:
    chats = personal_chats(project) if user is None else access.user_store(project, user).chats
    if not (notes := chats.read(ENTRY)):
        return []
    found = still_open(project, access.visible(project, all=all, user=user), list(notes))
    return [Doubt(memory=memory, newer=newer) for memory, newer in found.values()]


def _drop_doubts(project: Project, user: str | None, memory: Memory) -> None:
    own = None if user is None else access.user_store(project, user)
    with Transaction(project, "review", [own] if own else []), editing_notes(project, own) as notes:
        for key in [key for key in notes if key.startswith(f"{subject(memory)}>")]:
            del notes[key]
