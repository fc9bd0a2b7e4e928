"""Carries out here what another machine deleted for good. A later `add` outranks that."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from gemmamem.history.changes import Record
from gemmamem.memories.transaction import Transaction
from gemmamem.places.project import Project
from gemmamem.stores.interface import Write
from gemmamem.stores.markdown import FileStore
from gemmamem.syncing.local_files import LocalFile
from gemmamem.syncing.manifest import Mark, slot_of
from gemmamem.text.entries import Entry, Splice
from gemmamem.text.pruning import ids_in, parsed
from gemmamem.text.stamps import format_time

_ADDING = ("add", "import", "extract", "edit")


def doomed(
    text: str, name: str, base: str, marks: Sequence[Mark], records: Sequence[Record] = ()
) -> set[str]:
    """Return the ids in one file that the marks erase.

    A mark is for its own slot, and for a copy that has been moved to another since the last sync.
    """
    by_id = {mark.id: mark for mark in sorted(marks, key=lambda mark: mark.time)}
    own = {mark.id for mark in marks if mark.slot == slot_of(name)}
    hits = [entry for entry in parsed(text, name).entries if entry.id in by_id] if marks else []
    synced = ids_in(base, name) if hits else set()
    moved = {c.id for r in records if r.action == "move" for _, c in r.added()} if hits else set()

    def is_later(entry: Entry) -> bool:
        deleted = by_id[entry.id].time
        since = (r for r in records if r.time > deleted and r.action in _ADDING)
        if any(
            entry.id in {c.id for _, c in r.added()} - {c.id for _, c in r.removed()} for r in since
        ):
            return True
        dated = (entry.stamp.created or "") > format_time(datetime.fromtimestamp(deleted))
        return dated and entry.id not in synced

    return {
        entry.id
        for entry in hits
        if (entry.id in own or (entry.id in moved and entry.id not in synced))
        and not is_later(entry)
    }


def erase(
    project: Project, files: Mapping[str, LocalFile], going: Mapping[str, set[str]], ids: set[str]
) -> None:
    """Erase `going` from each file, and the memories with `ids` from the history."""
    lists = []
    stores = {
        source: FileStore(project, source) for file in files.values() for source in file.sources
    }
    for name, file in files.items():
        for store in map(stores.__getitem__, file.sources if going[name] else ()):
            lists.append((store.archive if file.archived else store.active, going[name]))
    with Transaction(project, "delete", list(stores.values()), actor="sync") as transaction:
        writes: list[Write] = [
            (memory_list, Splice(remove=[e for e in memory_list.entries() if e.id in wanted]))
            for memory_list, wanted in lists
        ]
        memories = [
            m for memory_list, wanted in lists for m in memory_list.memories() if m.id in wanted
        ]
        transaction.erase(writes, memories, also=ids)
