"""Keeps sync's journal and state in step with changes to the global and private files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from gemmamem.disk.locks import BusyError, locked
from gemmamem.errors import FileError
from gemmamem.history.records import File, Record
from gemmamem.markdown.compare import Revision
from gemmamem.markdown.document import Document
from gemmamem.markdown.edit import apply
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.model.core import SHARED
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state import sync_journal
from gemmamem.state.sync_journal import Step, fingerprint
from gemmamem.state.sync_state import (
    STILL_IN_COMMITS,
    State,
    folder,
    has_joined,
    place_of,
    read,
    scope_of,
    write,
)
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


def erase_from_sync_state(project: Project, ids: Collection[str]) -> None:
    """Take deleted memories out of the texts kept here, and say so if the repository has them."""
    if not (state := read(project)):
        return
    if not set(ids).isdisjoint(state.ids):
        project.warn(STILL_IN_COMMITS)
    # If a sync holds the lock, the next one does this.
    with suppress(BusyError), locked(folder(project), patience=2):
        if state := read(project):
            write(project, state_without(state, ids))


def state_without(state: State, ids: Collection[str]) -> State:
    def pruned(texts: dict[str, str]) -> dict[str, str]:
        texts = dict(texts)
        for name, text in texts.items():
            document = Document.of(text, name, scope_of(name))
            if going := [entry for entry in document.entries if entry.id in ids]:
                texts[name] = apply(document, Splice(remove=going)).text
        return texts

    cut = state.unfinished
    cut = cut and cut._replace(sent=pruned(cut.sent), merged=pruned(cut.merged))
    return state._replace(bases=pruned(state.bases), unfinished=cut)
