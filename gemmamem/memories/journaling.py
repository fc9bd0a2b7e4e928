"""Tells sync's journal what a change does to the global and private files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from gemmamem.errors import FileError
from gemmamem.history.records import File, Record
from gemmamem.markdown.compare import Revision
from gemmamem.markdown.entry import Entry
from gemmamem.model.core import SHARED
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state import sync_journal
from gemmamem.state.sync_journal import Step, fingerprint
from gemmamem.state.sync_state import has_joined, place_of
from gemmamem.stores.interface import Store

_BY_CHOICE = ("archive", "tidy", "undo")  # Any other change archives only to make room.
_EXPIRING = ("expire", "tidy")
_FOLLOWED = ("move", "delete", "undo")  # These count in a team's file too.


def note(
    project: Project,
    record: Record,
    stores: Sequence[Store],
    revisions: Mapping[File, Revision],
    became: Mapping[str, str] | None = None,
    saved: Mapping[Store, Sequence[Entry]] | None = None,
    *,
    in_history: Sequence[tuple[File, Entry]] = (),
) -> None:
    """Note a change before it is written. `in_history` has the copies that an erasure purged.

    A deletion is noted before a first sync too, which would else bring the memory back.
    """
    action = record.action
    if record.actor == "sync" or not (action == "delete" or has_joined(project)):
        return
    is_followed = action in _FOLLOWED and has_joined(project)
    scopes = ("global", "private", *(SHARED if is_followed else ()))
    steps: dict[tuple[str, str], Step] = {}
    for store in stores:
        if (source := store.active.source) and source.scope in scopes:
            erased = [entry for file, entry in in_history if file.path == str(source.path)]
            put = saved.get(store, ()) if saved else ()
            for step in _steps(project, action, store, source, revisions, put, erased):
                steps[step.place, step.key] = step
    places = {step.place for step in steps.values() if not step.after}
    for file, entry in in_history:
        # The same words in another file's history may have been saved there separately.
        if not file.root and (not places or place_of(file.path) in places):
            steps.setdefault((place_of(file.path), entry.key), Step(place_of(file.path), entry.key))
    if steps:
        sync_journal.note(project, action, list(steps.values()), became or {})


def _steps(
    project: Project,
    action: str,
    store: Store,
    source: Source,
    revisions: Mapping[File, Revision],
    saved: Sequence[Entry],
    erased: Sequence[Entry],
) -> Iterator[Step]:
    file, saved_keys = File.of(source), {entry.key for entry in saved}
    own = {archived: revisions.get(File.of(source, archived)) for archived in (False, True)}
    touched = [*saved, *erased]
    for removed, added in (revision.difference for revision in own.values() if revision):
        touched += (item.entry for item in (*removed, *added))
    before: dict[str, tuple[Entry, bool]] = {}
    after: dict[str, tuple[Entry, bool]] = {}
    for memory_list in (store.archive, store.active) if touched else ():
        with suppress(FileError):  # An archive that cannot be read is not synced either.
            then = now = [found.entry for found in memory_list.find(touched)]
            if revision := own[memory_list.archived]:
                then = [item.entry for item in revision.before.duplicates_of(touched)]
            before |= {entry.key: (entry, memory_list.archived) for entry in reversed(then)}
            after |= {entry.key: (entry, memory_list.archived) for entry in reversed(now)}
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
            bool(own[False]) and not source.path.exists(),
            file.root,
        )
