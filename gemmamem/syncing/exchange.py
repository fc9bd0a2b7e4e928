"""One try at a sync: clone, carry out deletions, merge, push, and write what arrives.

The state is saved before the push, with what is sent and what is to arrive. So after a kill at any
step, the next sync can tell which text both sides last shared, and merges against that.
"""

import os
import time
from collections.abc import Mapping
from functools import cached_property

from gemmamem.disk import writing
from gemmamem.disk.reading import decode
from gemmamem.errors import FileError, GemmamemError, RefusedError, UnavailableError
from gemmamem.history import recorder
from gemmamem.history.changes import OUTSIDE, Record
from gemmamem.memories.transaction import Transaction
from gemmamem.model import SyncResult
from gemmamem.places.project import Project
from gemmamem.stores import sync_deletions, sync_state
from gemmamem.stores.markdown import FileStore
from gemmamem.stores.sync_state import State, Unfinished
from gemmamem.syncing import (
    arriving,
    deleting,
    guards,
    local_files,
    manifest,
    outcome,
    slots,
    three_way,
)
from gemmamem.syncing.local_files import LocalFile
from gemmamem.syncing.manifest import Mark, Owner
from gemmamem.syncing.repository import Repository, shown
from gemmamem.syncing.spelling import canonical
from gemmamem.syncing.three_way import Sides
from gemmamem.text.pruning import ids_in, prose, without_ids


class Exchange:
    def __init__(
        self, project: Project, repository: Repository, state: State, *, dry_run: bool
    ) -> None:
        self._project, self._repository, self._dry_run = project, repository, dry_run
        names = repository.clone(state.branch)
        data = repository.read([manifest.NAME]).get(manifest.NAME)
        self._manifest = manifest.parse(data, names, shown(repository.address))
        self._first = state.repository != self._manifest.id
        self._before = state
        went_back = any(self._manifest.pushes.get(m, "") < t for m, t in state.pushes.items())
        if self._first or went_back:
            # Against an old base, all that this repository lacks would seem to have been removed.
            state = state._replace(bases={}, unfinished=None)
        self._state = state._replace(remote=repository.address, repository=self._manifest.id)
        # In a new repository the projects keep their slots, which the marks go by.
        earlier = {slot: Owner.from_json(owner) for slot, owner in state.slots.items()}
        owners = self._manifest.projects if names else earlier
        self._slots = slots.find(project, owners, claim=not dry_run)
        self._held: dict[str, GemmamemError] = {}
        self._erased = 0
        self._read()

    def run(self, *, yes: bool, squash: bool) -> SyncResult:
        self._finish_earlier()
        self._carry_out_deletions()
        remote = self._remote_texts()
        marks = self._new_marks()
        sides = self._sides(remote, marks, yes)
        results = self._merge(sides)
        sending = {name: text for name, text in results.items() if text != remote.get(name, "")}
        coming = {name: text for name, text in results.items() if self._must_write(name, text)}
        if not self._dry_run:
            self._save_conflicts(sides, results)
            self._push(sides, results, sending, marks, squash)
            if coming:
                arriving.write(self._project, self._files, coming)
            self._finish(results)
        return SyncResult(
            remote=shown(self._repository.address),
            first=self._first,
            came=[
                outcome.difference(self._files[n], self._files[n].text, t)
                for n, t in coming.items()
            ],
            went=[
                outcome.difference(self._files[n], remote.get(n, ""), t)
                for n, t in sending.items()
                if n in self._files
            ],
            erased=self._erased,
            held_back=list(map(str, self._held.values())),
            waiting=outcome.names(self._slots),
            conflicts=outcome.unsettled(self._state),
            needs_yes=any(error.remedy == "send-loss" for error in self._held.values()),
        )

    def _read(self) -> None:
        """Read under the locks, so that no memory is caught between two files."""
        sources = self._slots.sources
        stores = [
            FileStore(self._project, source) for group in sources.values() for source in group
        ]
        with Transaction(self._project, "sync", stores, dry_run=self._dry_run):
            self._files, failures = local_files.read(self._project, sources)
            self._deletions = sync_deletions.unsent(self._project)
        self._held |= failures
        for file in list(self._files.values()):
            try:
                for path, text in zip(file.paths, file.texts, strict=True):
                    if text and text != self._state.bases.get(file.name):
                        guards.check_text(text, file.name, self._project.show(path))
            except FileError as error:
                self._held[file.slot] = error
        self._files = {
            name: file for name, file in self._files.items() if file.slot not in self._held
        }

    @cached_property
    def _records(self) -> list[Record]:
        if not recorder.exists(self._project):
            return []
        with recorder.opened(self._project) as history:
            return list(history.log.newest_first()) if history else []

    def _finish_earlier(self) -> None:
        state, earlier = self._state, self._state.unfinished
        if earlier and earlier.token in ("", self._manifest.pushes.get(state.machine)):
            written = {
                n: text for n, text in earlier.merged.items() if self._was_written(n, earlier)
            }
            state = state._replace(bases=state.bases | earlier.sent | written)
        self._state = state._replace(unfinished=None)

    def _was_written(self, name: str, earlier: Unfinished) -> bool:
        if not (file := self._files.get(name)):
            return False
        arrived = ids_in(earlier.merged[name], name) - ids_in(earlier.sent[name], name)
        if file.text == earlier.merged[name] or arrived & ids_in(file.text, name):
            return True
        records = (r for r in self._records if r.action == "sync" and r.time >= earlier.time)
        return any(change.file.location in file.paths for r in records for change in r.files)

    def _carry_out_deletions(self) -> None:
        state, applied = self._state, set(self._state.applied)
        here = {file.slot for file in self._files.values()}
        marks = [m for m in self._manifest.deleted if m.key not in applied and m.slot in here]
        if not marks:
            return
        going = {
            name: deleting.doomed(file.text, name, state.bases.get(name, ""), marks, self._records)
            for name, file in self._files.items()
        }
        self._erased = sum(map(len, going.values()))
        ids = {mark.id for mark in marks}
        staying = {
            id for name, file in self._files.items() for id in ids_in(file.text, name) - going[name]
        }
        bases = {
            name: without_ids(text, name, _for(name, marks)) for name, text in state.bases.items()
        }
        self._state = state._replace(bases=bases, applied=[*applied, *(m.key for m in marks)])
        if self._dry_run:
            for name, file in self._files.items():
                texts = [text and without_ids(text, name, going[name]) for text in file.texts]
                self._files[name] = file._replace(texts=texts)
            return
        deleting.erase(self._project, self._files, going, ids - staying)
        if (
            self._erased
            and ids.intersection(state.ids)
            and state.squashes == self._manifest.squashes
        ):
            self._project.warn(sync_deletions.STILL_IN_COMMITS)
        sync_state.write(self._project, self._state)
        self._read()

    def _remote_texts(self) -> dict[str, str]:
        names = [
            n
            for slot in (manifest.GLOBAL, *self._manifest.projects)
            for n in manifest.file_names(slot)
        ]
        texts = {}
        for name, data in self._repository.read(names).items():
            place = f"{name} in the sync repository"
            try:
                text = canonical(decode(data, place))
                if text != self._state.bases.get(name):
                    guards.check_text(text, name, place)
                texts[name] = text
            except FileError as error:
                self._held[manifest.slot_of(name)] = error
        return texts

    def _new_marks(self) -> list[Mark]:
        """Return the marks that the repository lacks. What was added again needs none.

        A new repository, or one that went back, lacks those of earlier syncs too.
        """
        by_path = {str(s.path): slot for slot, group in self._slots.sources.items() for s in group}
        marks = [
            Mark(by_path.get(path, ""), id, when)
            for rows in self._deletions.values()
            for path, id, when in rows
        ]
        marks += map(Mark.from_key, self._state.applied)
        known = set(self._manifest.deleted)

        def is_saved(mark: Mark) -> bool:
            files = (self._files.get(name) for name in manifest.file_names(mark.slot))
            return any(file and mark.id in ids_in(file.text, file.name) for file in files)

        return [m for m in dict.fromkeys(marks) if m.slot and m not in known and not is_saved(m)]

    def _sides(self, remote: Mapping[str, str], marks: list[Mark], yes: bool) -> dict[str, Sides]:
        """A file that is missing on either side counts as unchanged there."""
        sides = {}
        for name, file in self._files.items():
            base = without_ids(self._state.bases.get(name, ""), name, _for(name, marks))
            ours, theirs = self._ours(file, base), remote.get(name, base)
            try:
                if ours != base:
                    guards.check_local(self._project, file)
                    if not yes and ours == file.text:
                        guards.check_loss(self._project, file, base, self._removed_on_purpose)
            except (FileError, RefusedError) as error:
                self._held[file.slot] = error
            sides[name] = Sides(base, ours, theirs)
        for name, theirs in remote.items():
            base, ours, _ = sides.get(name, Sides(theirs, theirs, theirs))
            if manifest.slot_of(name) in self._held:
                base = ours = theirs
            # Another machine may have moved a deleted memory to any file.
            moved = [
                m._replace(slot=manifest.slot_of(name))
                for m in marks
                if m.id not in ids_in(ours, name)
            ]
            sides[name] = Sides(
                base,
                ours,
                without_ids(theirs, name, deleting.doomed(theirs, name, base, [*marks, *moved])),
            )
        return {
            name: three for name, three in sides.items() if name in remote or self._is_synced(name)
        }

    def _ours(self, file: LocalFile, base: str) -> str:
        """What went with one clone's file, or with a change of file name, was not removed."""
        if file.is_missing:
            return base
        here = {str(p) for p, text in zip(file.paths, file.texts, strict=True) if text is not None}
        if here.issuperset(self._state.paths.get(file.name, ())):
            return file.text
        kept = without_ids(base, file.name, self._removed_on_purpose())
        return three_way.merged(Sides("", file.text, kept), file.name)

    def _is_synced(self, name: str) -> bool:
        return name in self._files and self._files[name].slot not in self._held

    def _removed_on_purpose(self) -> set[str]:
        last = {
            copy.id: r.actor
            for r in reversed(self._records)
            for _, copy in (*r.added(), *r.removed())
        }
        ours = {copy.id for r in self._records if r.actor != OUTSIDE for _, copy in r.removed()}
        return {id for id in ours if last[id] != OUTSIDE}

    def _merge(self, sides: Mapping[str, Sides]) -> dict[str, str]:
        results = {name: three.theirs for name, three in sides.items()}
        changed = {}
        for name, three in sides.items():
            if self._is_synced(name) and len(set(three)) > 1:
                changed[name] = three_way.merged(three, name)
        return results | three_way.across_files(sides, changed)

    def _must_write(self, name: str, text: str) -> bool:
        if not self._is_synced(name) or text == self._files[name].text:
            return False
        return not (self._files[name].is_missing and outcome.is_empty(text))

    def _save_conflicts(self, sides: Mapping[str, Sides], results: Mapping[str, str]) -> None:
        """A conflict is settled once its saved file is gone, or the prose here is edited."""
        edited = {
            n
            for n, (base, ours, _) in sides.items()
            if base != ours and prose(base, n) != prose(ours, n)
        }
        conflicts = [pair for pair in self._state.conflicts if pair[0] not in edited]
        for name, three in sides.items():
            if self._is_synced(name) and three_way.lost_prose(three, results[name], name):
                text = without_ids(three.theirs, name, ids_in(three.theirs, name))
                path = sync_state.folder(self._project) / outcome.conflict_name(name, text)
                writing.overwrite(path, text.encode())
                conflicts.append([name, str(path)])
        self._state = self._state._replace(conflicts=conflicts)

    def _push(
        self,
        sides: Mapping[str, Sides],
        results: Mapping[str, str],
        sending: Mapping[str, str],
        marks: list[Mark],
        squash: bool,
    ) -> None:
        old, state = self._manifest, self._state
        used = {manifest.slot_of(name) for name in sending} | old.projects.keys()
        used |= {mark.slot for mark in marks}
        projects = {slot: owner for slot, owner in self._slots.owners.items() if slot in used}
        new = old._replace(
            projects=projects, deleted=[*old.deleted, *marks], squashes=old.squashes + squash
        )
        token = ""
        if sending or new != old or not self._repository.head:
            token = manifest.token_after(*(p.pushes.get(state.machine, "") for p in (old, state)))
        names = [name for name in results if self._is_synced(name) and len(set(sides[name])) > 1]
        unfinished = Unfinished(
            token, time.time(), {n: sides[n].ours for n in names}, {n: results[n] for n in names}
        )
        ids = {
            id
            for name in (*sending, *names)
            for text in (results[name], sides[name].theirs)
            for id in ids_in(text, name)
        }
        self._state = state._replace(
            branch=self._repository.branch,
            head="",
            applied=sorted({*state.applied, *(mark.key for mark in marks)}),
            ids=sorted(ids.union(state.ids)),
            unfinished=unfinished,
        )
        sync_state.write(self._project, self._state)
        if token:
            new = new._replace(pushes=old.pushes | {state.machine: token})
            try:
                self._repository.push({**sending, manifest.NAME: new.text()}, squash=squash)
            except UnavailableError:
                if self._first and self._before.repository:  # Stay with the one that worked.
                    sync_state.write(self._project, self._before)
                raise
            self._manifest = new

    def _finish(self, results: Mapping[str, str]) -> None:
        state, known = self._state, self._manifest
        ids = state.ids
        if known.squashes != state.squashes:  # Older commits are gone.
            ids = sorted({id for name, text in results.items() for id in ids_in(text, name)})
        self._state = state._replace(
            head="" if self._held else self._repository.head,
            pushes=known.pushes,
            squashes=known.squashes,
            bases=state.bases | {n: text for n, text in results.items() if self._is_synced(n)},
            paths=state.paths
            | {
                name: [str(path) for path in file.paths if os.path.exists(path)]
                for name, file in self._files.items()
                if self._is_synced(name)
            },
            slots={slot: owner.as_json() for slot, owner in known.projects.items()},
            ids=ids,
            unfinished=None,
        )
        sync_state.write(self._project, self._state)
        for path in self._deletions:
            path.unlink(missing_ok=True)


def _for(name: str, marks: list[Mark]) -> set[str]:
    return {mark.id for mark in marks if name in manifest.file_names(mark.slot)}
