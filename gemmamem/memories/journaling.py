"""Tells sync's journal what a change does to the global and private files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from gemmamem.errors import FileError
from gemmamem.history.records import File
from gemmamem.markdown.document import differing
from gemmamem.markdown.entry import Entry
from gemmamem.model.core import SHARED
from gemmamem.project.project import Project
from gemmamem.state import sync_journal
from gemmamem.state.sync_journal import Step, fingerprint
from gemmamem.state.sync_state import has_joined, place_of
from gemmamem.stores.files import FileStore
from gemmamem.stores.interface import MemoryList, Store

_BY_CHOICE = ("archive", "tidy", "undo")  # Any other change archives only to make room.
_EXPIRING = ("expire", "tidy")
_FOLLOWED = ("move", "delete", "undo")  # These count in a team's file too.


def note(
    project: Project,
    action: str,
    stores: Sequence[Store],
    staged: Collection[MemoryList],
    became: Mapping[str, str],
    saved: Mapping[Store, Sequence[Entry]],
    in_history: Sequence[tuple[File, Entry]],
) -> None:
    """`in_history` has the copies that an erasure takes from the history."""
    is_followed = action in _FOLLOWED and has_joined(project)
    scopes = ("global", "private", *(SHARED if is_followed else ()))
    steps: dict[tuple[str, str], Step] = {}
    for store in stores:
        if isinstance(store, FileStore) and store.source.scope in scopes:
            erased = [entry for file, entry in in_history if file.path == str(store.source.path)]
            for step in _steps(project, action, store, staged, saved.get(store, ()), erased):
                steps[step.place, step.key] = step
    places = {step.place for step in steps.values() if not step.after}
    for file, entry in in_history:
        # The same words in another file's history may have been saved there separately.
        if not file.root and (not places or place_of(file.path) in places):
            steps.setdefault((place_of(file.path), entry.key), Step(place_of(file.path), entry.key))
    if steps:
        sync_journal.note(project, action, list(steps.values()), became)


def _steps(
    project: Project,
    action: str,
    store: FileStore,
    staged: Collection[MemoryList],
    saved: Sequence[Entry],
    erased: Sequence[Entry],
) -> Iterator[Step]:
    touched, saved_keys = [*saved, *erased], {entry.key for entry in saved}
    for memory_list in (store.active, store.archive):
        if memory_list in staged:
            left, came = differing(memory_list.as_read, memory_list.document)
            touched += {item.entry for item in left} ^ {item.entry for item in came}
    before: dict[str, tuple[Entry, bool]] = {}
    after: dict[str, tuple[Entry, bool]] = {}
    for memory_list in (store.archive, store.active) if touched else ():
        with suppress(FileError):  # An archive that cannot be read is not synced either.
            now = memory_list.document
            then = memory_list.as_read if memory_list in staged else now
            for found, document in ((before, then), (after, now)):
                items = reversed(document.duplicates_of(touched))
                found |= {item.entry.key: (item.entry, memory_list.archived) for item in items}
    file = File.of(store.source)
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if new:
            lapsed = new[1] and bool(old) and action not in _BY_CHOICE
        else:
            lapsed = action in _EXPIRING and before[key][0].stamp.has_expired(project.today)
        yield Step(
            file.path if file.root else place_of(file.path),
            key,
            fingerprint(*old) if old else "",
            fingerprint(*new) if new else "",
            lapsed,
            key in saved_keys,
            store.active in staged and not store.active.path.exists(),
            file.root,
        )
