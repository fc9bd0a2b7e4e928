"""Takes memories out so that an undo can bring them back, and suggests commands that do so."""

from collections.abc import Sequence

from gemmamem.errors import AmbiguousError, RefusedError
from gemmamem.history.records import is_recordable, is_restorable
from gemmamem.markdown.entry import Entry, Splice, exact_id, extra_copies
from gemmamem.markdown.stamps import Stamp
from gemmamem.memories import after_write, erasing, lookup, planning
from gemmamem.memories.transaction import Transaction, Written
from gemmamem.model.core import Memory, Scope
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.stores import access
from gemmamem.stores.files import FileStore
from gemmamem.stores.interface import Store, Write


def remove(project: Project, query: lookup.Query, *, extra_copies: bool = False) -> list[Memory]:
    """Take out the memories that `query` names, and return them.

    With `extra_copies`, only those go that add nothing to another in the same file.
    """
    query = query._replace(all_copies=extra_copies)
    with lookup.found(project, query, "remove") as (transaction, matches):
        if extra_copies:
            matches = _redundant_copies(matches, project.today)
        for _, _, entry, memory in matches:
            if not (extra_copies or is_recordable(entry, memory.scope)):
                subject = "users' stores have" if memory.scope == "user" else "a credential has"
                raise RefusedError(
                    f"{entry.id} could not be brought back, since {subject} no history. "
                    "Only delete takes it out.",
                    remedy="delete-instead",
                    id=entry.id,
                    user=query.user,
                )
        memories = [match.memory for match in matches]
        written, erased = Written(), None
        if project.settings.history_days or extra_copies:
            written = transaction.write(lookup.removals(matches))
        else:
            erased = erasing.erase(transaction, lookup.removals(matches), memories)
            project.warn("History is off (history_days is 0), so this removal is for good.")
    after_write.follow_up(project, written)
    after_write.follow_up_erasure(project, erased)
    return memories


def remove_expired(project: Project, sources: Sequence[Source]) -> None:
    """Take the expired memories out of these files, as one change."""
    stores = [FileStore(project, source) for source in sources]
    with Transaction(project, "expire", stores) as transaction:
        expired = {
            store: [entry for entry in active.entries() if entry.stamp.has_expired(project.today)]
            for store, active in access.readable(project, stores)
        }
        writes = [write for pair in expired.items() for write in safe_removal(project, *pair)]
        written = transaction.write(writes)
    after_write.follow_up(project, written)


def safe_removal(project: Project, store: Store, entries: Sequence[Entry]) -> list[Write]:
    """Plan to take active memories out. One that an undo could not bring back is archived."""
    lost = unrestorable(project, store, entries)
    return [planning.to_archive(project, store, lost), (store.active, Splice(remove=entries))]


def unrestorable(project: Project, store: Store, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if not is_restorable(project, entry, store.active.scope)]


def locating_arguments(
    project: Project, memory: Memory, user: str | None, *, in_project: bool = False
) -> list[str]:
    """Return the arguments that pick this copy from any folder, whichever files share its id."""
    if user is not None:
        return [f"--user={user}"]
    folder = ["-C", str(project.root)] if in_project or memory.scope != "global" else []
    return ["--in", str(memory.file), *folder]


def removal_arguments(
    project: Project, memory: Memory, user: str | None, *, located: bool
) -> list[str]:
    """Return the command that takes `memory` out safely, with its arguments."""
    entry = Entry.from_fact(memory.text, Stamp(memory.created, cues=memory.cues, when=memory.when))
    arguments = [removal_command(project, entry, memory.scope), exact_id(memory)]
    if located or user is not None or not _is_found_by_id(project, memory):
        arguments += locating_arguments(project, memory, user)
    return arguments


def removal_command(project: Project, entry: Entry, scope: Scope) -> str:
    """Return `remove`, or `archive` if an undo could not restore the memory."""
    return "remove" if is_restorable(project, entry, scope) else "archive"


def _redundant_copies(matches: list[lookup.Match], today: str) -> list[lookup.Match]:
    groups: dict[object, list[lookup.Match]] = {}
    for match in matches:
        groups.setdefault((match.memory_list, match.entry.key), []).append(match)
    return [
        group[position]
        for group in groups.values()
        for position in extra_copies([match.entry for match in group], today)
    ]


def _is_found_by_id(project: Project, memory: Memory) -> bool:
    try:
        return lookup.one(project, lookup.Query([exact_id(memory)])).memory == memory
    except AmbiguousError:
        return False
