"""Takes memories out, so that an undo can bring them back."""

from collections.abc import Sequence

from gemmamem.errors import RefusedError
from gemmamem.history.records import can_return, is_recordable
from gemmamem.markdown.entry import Entry, Splice, extra_copies
from gemmamem.memories import lookup, planning
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import Memory, Scope
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.stores import access
from gemmamem.stores.files import FileStore
from gemmamem.stores.interface import Store, Write


def remove(project: Project, query: lookup.Query, *, extra_copies: bool = False) -> list[Memory]:
    """With `extra_copies`, only those go that add nothing to another in the same file."""
    query = query._replace(all_copies=extra_copies)
    with lookup.found(project, query, "remove") as (transaction, matches):
        if extra_copies:
            matches = _extra(matches, project.today)
        for _, _, entry, memory in matches:
            if not (extra_copies or is_recordable(entry, memory.scope)):
                held = "users' stores have" if memory.scope == "user" else "a credential has"
                raise RefusedError(
                    f"{entry.id} could not be brought back, since {held} no history. "
                    "Only delete takes it out.",
                    remedy="delete-instead",
                    id=entry.id,
                    user=query.user,
                )
        memories = [match.memory for match in matches]
        if project.settings.history_days or extra_copies:
            transaction.write(lookup.removals(matches))
        else:
            transaction.erase(lookup.removals(matches), memories)
            project.warn("History is off (history_days is 0), so this removal is for good.")
    return memories


def remove_expired(project: Project, sources: Sequence[Source]) -> None:
    stores = [FileStore(project, source) for source in sources]
    with Transaction(project, "expire", stores) as transaction:
        expired = {
            store: [entry for entry in active.entries() if entry.stamp.has_expired(project.today)]
            for store, active in access.readable(project, stores)
        }
        transaction.write([w for pair in expired.items() for w in safe_removal(project, *pair)])


def safe_removal(project: Project, store: Store, entries: Sequence[Entry]) -> list[Write]:
    """Plan to take active memories out. One that an undo could not bring back is archived."""
    lost = [entry for entry in entries if not can_return(project, entry, store.active.scope)]
    return [planning.to_archive(project, store, lost), (store.active, Splice(remove=entries))]


def _extra(matches: list[lookup.Match], today: str) -> list[lookup.Match]:
    groups: dict[object, list[lookup.Match]] = {}
    for match in matches:
        groups.setdefault((match.memory_list, match.entry.key), []).append(match)
    return [g[n] for g in groups.values() for n in extra_copies([m.entry for m in g], today)]


def whereabouts(
    project: Project, memory: Memory, user: str | None, *, in_project: bool = False
) -> list[str]:
    """Return the arguments that pick this copy from any folder, whichever files share its id."""
    if user is not None:
        return [f"--user={user}"]
    folder = ["-C", str(project.root)] if in_project or memory.scope != "global" else []
    return ["--in", str(memory.file), *folder]


def way_out(project: Project, entry: Entry, scope: Scope) -> str:
    """What an undo could not bring back is only archived."""
    return "remove" if can_return(project, entry, scope) else "archive"
