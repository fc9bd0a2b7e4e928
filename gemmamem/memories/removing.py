"""Takes memories out, so that an undo can bring them back."""

from gemmamem.errors import RefusedError
from gemmamem.memories import lookup
from gemmamem.memory import Memory
from gemmamem.places.project import Project
from gemmamem.text.credentials import WITHHELD
from gemmamem.text.differences import storable


def remove(project: Project, query: lookup.Query) -> list[Memory]:
    with lookup.found(project, query, "remove") as (transaction, matches):
        for _, _, entry, memory in matches:
            if memory.scope == "user" or WITHHELD in storable(f"{entry.body} {entry.comment}"):
                held = "users' stores have" if memory.scope == "user" else "a credential has"
                raise RefusedError(
                    f"{entry.id} could not be brought back, since {held} no history. "
                    "Only delete takes it out.",
                    remedy="delete-instead",
                    id=entry.id,
                    user=query.user,
                )
        memories = [match.memory for match in matches]
        if project.settings.history_days:
            transaction.write(lookup.removals(matches))
        else:
            transaction.erase(lookup.removals(matches), memories)
            project.warn("History is off (history_days is 0), so this removal is for good.")
    return memories
