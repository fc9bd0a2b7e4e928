"""Erases memories for good: from their stores, from history, and from sync's records."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.paths import real
from gemmamem.history import purging, recorder
from gemmamem.history.records import File, FileChange
from gemmamem.markdown.entry import Entry
from gemmamem.memories import journaling
from gemmamem.memories.after_write import Erased
from gemmamem.memories.transaction import Transaction, history_file
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.stores.interface import ListSplice, MemoryList


class _Purged(NamedTuple):
    """What a purge took out of history."""

    copies: Sequence[tuple[File, Entry]] = ()
    files: Sequence[File] = ()  # Those that history's record of the erasure names.


def erase(
    transaction: Transaction,
    removals: Sequence[ListSplice],
    memories: Sequence[Memory],
    *,
    whole: bool = False,
    scope: str | None = None,
    also: Collection[str] = (),
) -> Erased | None:
    """Erase `memories`. Pass the result to `after_write.follow_up_erasure`; a dry run has none.

    With `whole`, all history of the stores goes too, and of the project's files of `scope`.
    `also` has the ids of memories that only history may hold.
    """
    steps = transaction.stage(removals)
    if transaction.dry_run:
        return None
    project, record, failures = transaction.project, transaction.record, EraseFailures()
    names = list(purging.names_of(entry for _, splice in removals for entry in splice.remove))
    ids = {memory.id for memory in memories}.union(also)
    names += map(purging.Name, ids - {name.id for name in names})
    active = _history_files(store.active for store in transaction.stores)
    files = active if whole else list(transaction.revisions)

    # History goes first: after a crash, the memory is still there to be deleted again.
    history = transaction.history if _may_have_history(transaction, names) else None
    purged = _Purged()
    if history:
        is_cleared = _cleared_file_test(project, files if whole else [], scope)
        purged = _purge(history, names, files, active if also else [], is_cleared, failures)
    revisions = transaction.revisions
    journaling.note(project, record, transaction.stores, revisions, in_history=purged.copies)
    written = transaction.commit(steps, failures)
    if history:
        _record_erasure(history, transaction, memories, purged.files)

    deleted = [
        (file, entry)
        for memory_list, splice in removals
        if (file := history_file(memory_list))
        for entry in splice.remove
    ]
    personal = {entry.id for file, entry in (*deleted, *purged.copies) if not file.root}
    concerned = [file.location for file in files] + [Path(file.path) for file, _ in purged.copies]
    return Erased(
        texts=[memory.text for memory in memories] + [entry.text for _, entry in purged.copies],
        concerned=list(dict.fromkeys([*concerned, *written])),
        files=written,
        archives=[file.location for file in revisions if file.archived],
        synced_ids=set() if record.actor == "sync" else personal,
        failures=failures,
    )


def _history_files(lists: Iterable[MemoryList]) -> list[File]:
    return list(filter(None, map(history_file, lists)))


def _may_have_history(transaction: Transaction, names: Sequence[purging.Name]) -> bool:
    """Tell whether history may have a copy of these memories.

    A user's memory has a history only if it was moved to or from another file.
    """
    if not transaction.stores or _history_files(store.active for store in transaction.stores):
        return True
    if not recorder.exists(transaction.project) or not transaction.history:
        return False
    ids, moves = {name.id for name in names}, transaction.history.log.newest_first('"move"')
    return any(record.with_user and ids & record.ids() for record in moves)


def _cleared_file_test(
    project: Project, files: Sequence[File], scope: str | None
) -> Callable[[File], bool]:
    """Return a test for the cleared files, which history may know by other names."""
    targets = {real(file.path) for file in files}

    @cache
    def is_cleared(file: File) -> bool:
        return real(file.path) in targets or (scope is not None and file.scope_in(project) == scope)

    return is_cleared


def _purge(
    history: recorder.History,
    names: Sequence[purging.Name],
    files: Sequence[File],
    others: Sequence[File],
    is_cleared: Callable[[File], bool],
    failures: EraseFailures,
) -> _Purged:
    """Take the memories out of the history of `files` and `others`, and drop their baselines."""
    copies = purging.purge(history, names, [*files, *others], is_cleared, failures)
    files = files or [file for file, _ in copies[:1]]
    for file in filter(None, map(history.watched_name, files)):
        with failures.collect(REMOVE_IT):
            history.baselines.drop(file)
    return _Purged([(file, copy.entry) for file, copy in copies], files)


def _record_erasure(
    history: recorder.History,
    transaction: Transaction,
    memories: Sequence[Memory],
    files: Sequence[File],
) -> None:
    """Record how many memories went, and take new baselines."""
    with history.warning_on_failure():
        if memories and memories[0].scope != "user":
            changes = [FileChange(file) for file in files]
            record = transaction.record._replace(time=time.time(), files=changes)
            history.append(record._replace(erased=len(memories)))
        for file in filter(None, map(history.watched_name, files)):
            if not history.baselines.get(file):  # An old one would bring the text back.
                history.record_external_edits_of(file)
