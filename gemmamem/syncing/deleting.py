"""Deletions for good, which travel as marks. A later `add` outranks one."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from gemmamem.history.changes import Record
from gemmamem.memories.transaction import Transaction
from gemmamem.stores import sync_deletions, sync_state
from gemmamem.stores.interface import Write
from gemmamem.stores.markdown import FileStore
from gemmamem.stores.sync_state import State
from gemmamem.syncing.local_side import LocalSide
from gemmamem.syncing.manifest import Manifest, Mark, file_names, slot_of
from gemmamem.text.entries import Entry, Splice
from gemmamem.text.pruning import ids_in, parsed, without_ids
from gemmamem.text.stamps import format_time

_ADDING = ("add", "import", "extract", "edit")


def carry_out(local: LocalSide, state: State, manifest: Manifest) -> tuple[State, int]:
    """Erase here what other machines have deleted. Return the new state, and how many went."""
    files, applied = local.files, set(state.applied)
    here = {file.slot for file in files.values()}
    marks = [m for m in manifest.deleted if m.key not in applied and m.slot in here]
    if not marks:
        return state, 0
    going = {
        name: doomed(file.text, name, state.bases.get(name, ""), marks, local.records)
        for name, file in files.items()
    }
    erased = sum(map(len, going.values()))
    state = state._replace(
        bases={name: unmarked(text, name, marks) for name, text in state.bases.items()},
        applied=[*applied, *(mark.key for mark in marks)],
    )
    if local.dry_run:
        for name, file in files.items():
            texts = [text and without_ids(text, name, going[name]) for text in file.texts]
            files[name] = file._replace(texts=texts)
        return state, erased
    ids = {mark.id for mark in marks}
    staying = {id for name, file in files.items() for id in ids_in(file.text, name) - going[name]}
    _erase(local, going, ids - staying)
    if erased and ids.intersection(state.ids) and state.squashes == manifest.squashes:
        local.project.warn(sync_deletions.STILL_IN_COMMITS)
    sync_state.write(local.project, state)
    local.read(state.bases)
    return state, erased


def new_marks(local: LocalSide, state: State, manifest: Manifest) -> list[Mark]:
    """Return the marks that the repository lacks. What was added again needs none.

    A new repository, or one that went back, lacks those of earlier syncs too.
    """
    slots = {str(source.path): slot for slot, group in local.sources.items() for source in group}
    rows = (row for rows in local.deletions.values() for row in rows)
    marks = [Mark(slots[path], id, time) for path, id, time in rows if path in slots]
    marks += map(Mark.from_key, state.applied)
    known = set(manifest.deleted)

    def is_saved(mark: Mark) -> bool:
        files = (local.files.get(name) for name in file_names(mark.slot))
        return any(file and mark.id in ids_in(file.text, file.name) for file in files)

    return [mark for mark in dict.fromkeys(marks) if mark not in known and not is_saved(mark)]


def unmarked(text: str, name: str, marks: Sequence[Mark]) -> str:
    return without_ids(text, name, _marked(name, marks))


def _marked(name: str, marks: Sequence[Mark]) -> set[str]:
    return {mark.id for mark in marks if mark.slot == slot_of(name)}


def doomed(
    text: str, name: str, base: str, marks: Sequence[Mark], records: Sequence[Record] = ()
) -> set[str]:
    """Return the ids in one file that the marks erase.

    A mark is for its own slot, and for a copy that has been moved to another since the last sync.
    """
    by_id = {mark.id: mark for mark in sorted(marks, key=lambda mark: mark.time)}
    own = _marked(name, marks)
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


def _erase(local: LocalSide, going: Mapping[str, set[str]], ids: set[str]) -> None:
    """Erase `going` from each file, and the memories with `ids` from the history."""
    project, files, lists = local.project, local.files, []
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
