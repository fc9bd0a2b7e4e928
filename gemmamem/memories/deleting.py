"""The `delete` and `clear` commands, which take memories out for good."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from gemmamem.disk.paths import PathLike
from gemmamem.errors import FileError, RefusedError
from gemmamem.history import recorder
from gemmamem.history.queries import removed_memories
from gemmamem.markdown.entry import id_prefixes
from gemmamem.memories import after_write, erasing, lookup
from gemmamem.memories.lookup import Match, removals
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import SHARED, Memory
from gemmamem.model.reports import ClearResult
from gemmamem.project import discovery
from gemmamem.project.project import Project
from gemmamem.project.routing import Route
from gemmamem.state.sync_state import is_set_up
from gemmamem.stores import access
from gemmamem.stores.files import FileStore
from gemmamem.stores.interface import MemoryList, Store
from gemmamem.stores.users import UserFiles


def delete(project: Project, query: lookup.Query, *, dry_run: bool = False) -> list[Memory]:
    """Erase the memories that `query` names, with their archived copies, and return them.

    An id that only history still has counts too.
    """
    only_in_history: list[Memory] = []

    def in_history(transaction: Transaction, id: str) -> bool:
        history = query.user is None and recorder.exists(project) and transaction.history
        if not history:
            return False
        history.record_external_edits()
        found = [m for prefix in id_prefixes(id) for m in removed_memories(history, prefix)]
        if len(found) > 1:
            raise lookup.ambiguity(project, id, found)
        # With a place given, the id may be that of a memory that stands elsewhere.
        if found and (query.in_ is None or lookup.is_at(project, found[0], query.in_)):
            only_in_history.extend(found)
            return True
        return False

    unlisted = _unlisted_global_stores(project) if query.user is None else []
    with lookup.found(
        project, query, "delete", dry_run=dry_run, last=unlisted, elsewhere=in_history
    ) as (transaction, matches):
        keys = {match.entry.key for match in matches}
        owners = transaction.stores if query.in_ is None else [match.store for match in matches]
        owners = [store for store in dict.fromkeys(owners) if store not in unlisted]
        for match in matches:
            match.store.archive.entries()  # If it cannot be read, a copy might stay.
        others = [
            match
            for store, memory_list in access.readable(project, owners, archived=True)
            for match in _all_matches(store, memory_list)
            if match.entry.key in keys
        ]
        global_keys = {match.entry.key for match in matches if match.memory.scope == "global"}
        others += [
            match
            for store, memory_list in access.readable_with_archives(project, unlisted)
            for match in _all_matches(store, memory_list)
            if match.entry.key in global_keys
        ]
        matches += [match for match in others if match not in matches]
        deleted = [match.memory for match in matches] + only_in_history
        erased = erasing.erase(transaction, removals(matches), deleted)
    after_write.follow_up_erasure(project, erased)
    return deleted


def clear(
    project: Project, scope: str | None, target: PathLike | None, user: str | None, *, dry_run: bool
) -> ClearResult:
    """Erase all memories of one scope, file or user, and say what stays."""
    if sum(choice is not None for choice in (scope, target, user)) != 1:
        raise RefusedError("Say what to clear: a scope, a file or a user.", remedy="one-to-clear")
    spared: list[str] = []
    if scope is None:
        stores = [access.routed(project, Route(target=target, user=user))]
    else:
        stores = access.visible(project, all=scope in ("directory", "private"), scope=scope)
        if scope in ("global", "private"):  # A file that is gone may have left its history.
            listed = {store.key for store in stores}
            own = [FileStore(project, s) for s in discovery.personal_sources(project)]
            stores += [s for s in own if s.source.scope == scope and s.key not in listed]
        if scope == "global":
            spared = [
                f"{store.active.name} is not listed in context.fileName, and keeps its memories."
                for store in _unlisted_global_stores(project)
            ]
        if scope == "private":
            others = discovery.other_checkouts_files(project)
            theirs = [store for store in stores if store.active.path in others]
            spared = [
                f"{memory_list.name} is another checkout's, and stays. Its memories apply here too."
                for _, memory_list in access.readable_with_archives(project, theirs)
                if memory_list.count()
            ]
            stores = [store for store in stores if store not in theirs]
    if any(s.active.scope in ("global", "private") for s in stores) and is_set_up(project):
        project.warn("Sync is on, so the next sync will erase these on your other machines too.")
    with Transaction(project, "clear", stores, dry_run=dry_run) as transaction:
        unreadable = [path for s in stores for path in s.drop_unreadable(dry_run=dry_run)]
        matches = [
            match
            for store in stores
            for memory_list in (store.active, store.archive)
            for match in _all_matches(store, memory_list)
        ]
        deleted = [match.memory for match in matches]
        erased = erasing.erase(transaction, removals(matches), deleted, whole=True, scope=scope)
        for store in () if dry_run else stores:
            store.discard()
        remaining = [*_remains(project, stores, user), *spared]
    after_write.follow_up_erasure(project, erased)
    return ClearResult(deleted=deleted, remaining=remaining, unreadable=unreadable)


def _unlisted_global_stores(project: Project) -> list[Store]:
    """Return the global stores that have memories, but that the settings no longer list.

    Listing such a file again would bring its memories back.
    """
    stores: list[Store] = []
    for source in discovery.unlisted_global_sources(project):
        with suppress(FileError):
            store = FileStore(project, source)
            stores += [store] if store.active.count() or store.archive.count() else []
    return stores


def _all_matches(store: Store, memory_list: MemoryList) -> list[Match]:
    return [Match(store, memory_list, *pair) for pair in memory_list.all_found()]


def _remains(project: Project, stores: Sequence[Store], user: str | None) -> Iterator[str]:
    """Yield a sentence for each thing that a `clear` leaves behind."""
    for store in stores:
        yield from store.remains()
    if user is not None and stores[0].active.path is None:
        folder = UserFiles(project, user).source.path.parent
        if folder.exists():
            yield f"{project.show(folder)} stays. Clear it with GEMMAMEM_DATABASE_URL unset."
    if project.repository and any(s.active.scope in SHARED for s in stores):
        yield "What was committed stays in git's history."
