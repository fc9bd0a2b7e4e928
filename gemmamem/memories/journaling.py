"""Keeps sync's journal and state in step with changes to the global and private files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gemmamem.disk.locks import BusyError, locked
from gemmamem.errors import FileError
from gemmamem.history.records import File, Record
from gemmamem.markdown.compare import Revision
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.splicing import apply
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
_NOTED_IN_TEAM_FILES = ("move", "delete", "undo")


class _Located(NamedTuple):
    entry: Entry
    archived: bool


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
    """Note a change in sync's journal, before it is written.

    `in_history` has the copies that an erasure purged. A deletion is noted before a first sync too,
    or that sync would bring the memory back.
    """
    action = record.action
    if record.actor == "sync" or not (action == "delete" or has_joined(project)):
        return
    with_team_files = action in _NOTED_IN_TEAM_FILES and has_joined(project)
    scopes = ("global", "private", *(SHARED if with_team_files else ()))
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


def erase_from_sync_state(project: Project, ids: Collection[str]) -> None:
    """Take deleted memories out of sync's state, and warn if the repository's commits have them."""
    if not (state := read(project)):
        return
    if not set(ids).isdisjoint(state.ids):
        project.warn(STILL_IN_COMMITS)
    # If a sync holds the lock, the next one does this.
    with suppress(BusyError), locked(folder(project), patience=2):
        if state := read(project):
            write(project, state_without(state, ids))


def state_without(state: State, ids: Collection[str]) -> State:
    """Return `state` with these memories taken out of its copies of the files."""

    def pruned(texts: dict[str, str]) -> dict[str, str]:
        texts = dict(texts)
        for name, text in texts.items():
            document = Document.of(text, name, scope_of(name))
            if going := [entry for entry in document.entries if entry.id in ids]:
                texts[name] = apply(document, Splice(remove=going)).text
        return texts

    unfinished = state.unfinished
    unfinished = unfinished and unfinished._replace(
        sent=pruned(unfinished.sent), merged=pruned(unfinished.merged)
    )
    return state._replace(bases=pruned(state.bases), unfinished=unfinished)


def _steps(
    project: Project,
    action: str,
    store: Store,
    source: Source,
    revisions: Mapping[File, Revision],
    saved: Sequence[Entry],
    erased: Sequence[Entry],
) -> Iterator[Step]:
    """Yield a step for each memory of `store` that the change touches."""
    file, saved_keys = File.of(source), {entry.key for entry in saved}
    revision_by_archived = {
        archived: revisions.get(File.of(source, archived)) for archived in (False, True)
    }
    touched = [*saved, *erased]
    for changed in filter(None, revision_by_archived.values()):
        removed, added = changed.difference
        touched += (item.entry for item in (*removed, *added))
    before: dict[str, _Located] = {}
    after: dict[str, _Located] = {}
    for memory_list in (store.archive, store.active) if touched else ():
        with suppress(FileError):  # An archive that cannot be read is not synced either.
            then = now = [found.entry for found in memory_list.find(touched)]
            if revision := revision_by_archived[memory_list.archived]:
                then = [item.entry for item in revision.before.duplicates_of(touched)]
            before |= {entry.key: _Located(entry, memory_list.archived) for entry in reversed(then)}
            after |= {entry.key: _Located(entry, memory_list.archived) for entry in reversed(now)}
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if new:
            lapsed = new.archived and bool(old) and action not in _BY_CHOICE
        else:
            lapsed = action in _EXPIRING and before[key].entry.stamp.has_expired(project.today)
        yield Step(
            place=file.path if file.root else place_of(file.path),
            key=key,
            before=fingerprint(*old) if old else "",
            after=fingerprint(*new) if new else "",
            lapsed=lapsed,
            saved=key in saved_keys,
            made=bool(revision_by_archived[False]) and not source.path.exists(),
            root=file.root,
        )
