"""The automatic memories that await a person's word, and what each word does to one."""

from collections.abc import Callable

from gemmamem.errors import RefusedError
from gemmamem.memories import doubts, editing, erasing, listing, lookup, moving, removing
from gemmamem.memories.lookup import Query
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.project.routing import Route

DECISIONS = ("keep", "move", "remove", "delete")


def awaiting(project: Project, *, all: bool, user: str | None) -> list[Memory]:
    filters = (listing.Filters(source="automatic", archived=archived) for archived in (False, True))
    return [m for chosen in filters for m in listing.memories(project, chosen, all=all, user=user)]


def decide(
    project: Project, query: Query, decision: str, editor: Callable[[str], str | None] | None
) -> None:
    """A memory that is kept or moved to the project is the person's own from then on."""
    if decision == "keep":
        editing.edit(project, query, editing.Edit(keep=True), editor)
    elif decision == "move":
        moving.move(project, query, Route("project"), keep=True)
    elif decision == "remove":
        removing.remove(project, query)
    elif decision == "delete":
        erasing.delete(project, query)
    else:
        raise RefusedError(f"The decision must be one of {', '.join(DECISIONS)}.")


def settle(project: Project, query: Query, decision: str) -> None:
    """End the doubts about a memory. One that is kept stays as it is, byte for byte."""
    if decision not in ("keep", "remove", "delete"):
        raise RefusedError("The decision must be one of keep, remove, delete.")
    memory = lookup.one(project, query).memory
    if decision != "keep":
        decide(project, query, decision, None)
    doubts.drop(project, query.user, memory)
