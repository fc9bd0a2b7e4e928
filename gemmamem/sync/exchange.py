"""One try at a sync: clone, merge, erase what was deleted, push, and write what arrives.

Before each step that changes something, what it sets out to do is saved. So after a kill at any
point the next sync goes on from there, and takes nothing that never arrived for a removal.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path

from gemmamem.disk import writing
from gemmamem.disk.locks import locked
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, UnavailableError
from gemmamem.markdown.compare import rewordings
from gemmamem.markdown.edits import Rewrite
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.memories import after_write, erasing, journaling
from gemmamem.memories.after_write import Erased
from gemmamem.memories.transaction import Transaction, Written
from gemmamem.model.core import Memory
from gemmamem.model.sync_results import SyncedFile, SyncResult
from gemmamem.project import discovery
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state import sync_journal, sync_state
from gemmamem.state.sync_journal import Event
from gemmamem.state.sync_state import State, Unfinished, place_of
from gemmamem.stores.files import FileStore
from gemmamem.stores.interface import Write, as_memory
from gemmamem.sync import local_files, manifest, prose, replica, slots, texts
from gemmamem.sync.local_files import LocalFile, Reading
from gemmamem.sync.manifest import Manifest
from gemmamem.sync.merge import DELETED, Address, new_wording_conflicts, reworded_though_deleted
from gemmamem.sync.names import GLOBAL, canonical, file_names, is_note, slot_of, unit_of
from gemmamem.sync.plan import Plan, Planner, Theirs, after_split, read_theirs
from gemmamem.sync.regrouping import owners_from
from gemmamem.sync.replica import Replica
from gemmamem.sync.repository import LostRaceError, Repository, without_login
from gemmamem.sync.texts import Sides, memories_in, parsed


class Exchange:
    """One attempt at a sync. The constructor clones the repository, and `run` does the rest."""

    def __init__(
        self, project: Project, repository: Repository, before: State, *, dry_run: bool, yes: bool
    ) -> None:
        self._project, self._repository, self._before = project, repository, before
        self._dry_run, self._yes = dry_run, yes
        names = repository.clone(before.branch)
        data = repository.read([manifest.NAME]).get(manifest.NAME)
        self._manifest = old = manifest.parse(data, names, without_login(repository.address))
        # In a new repository the projects keep their slots, which the tombstones go by.
        owners = old.projects if names else owners_from(before.slots)
        names = [name for name in names if slot_of(name) in (GLOBAL, *owners)]
        names = [name for name in names if is_note(name) or name in file_names(slot_of(name))]
        files = repository.read(names)
        saved = replica.read(project)
        state = _starting_state(before, repository.address, old, saved.prose if saved else ())
        discovery.private_sources(project)  # This brings the present project's records up to date.
        self._found = found = slots.find(project, owners, state, files, claim=not dry_run)
        self._cloned = theirs = read_theirs(files, old)
        self._replica = saved or replica.from_format_1(state, theirs.side, theirs.texts)
        for split in found.splits:
            theirs = after_split(project, split, theirs)
        self._theirs = theirs  # As cloned, with the slots that splits add.
        self._places = {
            place_of(path): name
            for slot, group in found.sources.items()
            for source in group
            for path, name in zip((source.path, source.archive), file_names(slot), strict=True)
        }
        state = _after_regrouping(state, self._replica.follow(self._places), self._replica)
        untold = tuple(dict.fromkeys([*state.untold, *found.warnings]))
        self._state = state._replace(untold=untold, applied=())

    def run(self, *, squash: bool) -> SyncResult:
        # Without the locks, a memory that is being moved might be in neither of its files.
        with self._transaction("sync", self._found.sources):
            reading, events = self._read()
        for warning in reading.warnings:
            self._project.warn(warning)
        self._resume(reading)
        closed = {slot for slot, owner in self._found.owners.items() if owner.is_closed}
        plan = self._plan(reading, events, self._theirs, closed)
        sending = {
            name: plan.result.texts.get(name)
            for name in plan.result.texts.keys() | self._cloned.texts.keys()
            if plan.result.texts.get(name, "") != self._cloned.texts.get(name, "")
        }
        self._record_rewordings(plan)
        erased, last = len(plan.erased), plan
        if not self._dry_run:
            self._state = prose.save_conflicts(
                self._project, self._state, plan.changed, self._manifest.overruled
            )
            new = self._next_manifest(plan, sending, squash=squash)
            token = ""
            if sending or new != self._manifest or not self._repository.head:
                tokens = (side.pushes.get(self._state.machine, "") for side in (new, self._state))
                token = manifest.token_after(*tokens)
                new = new._replace(pushes=new.pushes | {self._state.machine: token})
            self._save_intent(plan, token)
            erased += self._erase_deleted(plan, new)
            if token:
                self._push({**sending, manifest.NAME: new.text()}, squash=squash)
            last = self._arrive(plan) if plan.coming else plan
            self._finish(plan, last, new)
        return self._result(plan, last, sending, erased)

    def _transaction(self, action: str, slots: Iterable[str]) -> Transaction:
        sources = (source for slot in slots for source in self._found.sources[slot])
        stores = [FileStore(self._project, source) for source in sources]
        return Transaction(self._project, action, stores, actor="sync", dry_run=self._dry_run)

    def _read(self) -> tuple[Reading, list[Event]]:
        project, sources = self._project, self._found.sources
        coming = [*self._theirs.texts, *self._state.stale]
        reading = local_files.read(project, sources, self._state.bases, coming)
        return reading, sync_journal.read(project)

    def _plan(
        self,
        reading: Reading,
        events: Sequence[Event],
        theirs: Theirs,
        closed: Collection[str] = (),
    ) -> Plan:
        planner = Planner(self._project, self._state, self._replica, reading, theirs, yes=self._yes)
        return planner.plan(events, self._places, closed)

    def _resume(self, reading: Reading) -> None:
        """Take as the base each text that an interrupted sync has already written to its file."""
        state, files = self._state, reading.files
        written = {
            name: text
            for name, text in (state.unfinished.merged if state.unfinished else {}).items()
            if name in files and files[name].holds(text)
        }
        self._state = state._replace(bases=state.bases | written, unfinished=None)

    def _record_rewordings(self, plan: Plan) -> None:
        """Save the conflicts between wordings in the state, until the user is told of them."""
        merged = plan.result.side
        groups = new_wording_conflicts(plan.ours, merged)
        groups += [
            [address]
            for address in sorted(
                reworded_though_deleted(merged) - reworded_though_deleted(plan.ours)
            )
        ]
        rows = [[list(address) for address in group] for group in groups]
        new = [row for row in rows if row not in self._state.unnamed]
        self._state = self._state._replace(unnamed=(*self._state.unnamed, *new))

    def _next_manifest(self, plan: Plan, sending: Iterable[str], *, squash: bool) -> Manifest:
        """Return the manifest to push. A project gets no entry while its slot is empty."""
        old, (cells, tombstones) = self._manifest, plan.result.side
        used = {*old.projects, *map(slot_of, sending), *(split.new for split in self._found.splits)}
        used |= {tombstone.address.slot for tombstone in tombstones}
        unread = {
            address: version
            for address, version in (old.memories or {}).items()
            if address.slot in self._cloned.held_back
        }
        return old._replace(
            projects={slot: owner for slot, owner in self._found.owners.items() if slot in used},
            memories=unread | {address: cell.version for address, cell in cells.items()},
            tombstones=tombstones,
            overruled=prose.overruled_after(plan.changed, old.overruled),
            prose=plan.result.prose,
            squashes=old.squashes + 1 if squash else old.squashes,
        )

    def _save_intent(self, plan: Plan, token: str) -> None:
        """Save what a sync needs to go on from here, whether or not the push gets through."""
        changed, state = plan.changed, self._state
        if plan.erased:
            state = journaling.state_without(state, {address.id for address in plan.erased})
        ids = {address.id for address in (*self._cloned.side.cells, *plan.result.side.cells)}
        self._state = state._replace(
            branch=self._repository.branch,
            head="",
            ids=sorted(ids.union(state.ids)),
            unfinished=Unfinished(
                token,
                sent={name: sides.ours for name, (sides, _) in changed.items()},
                merged={name: result for name, (_, result) in changed.items()},
            ),
        )
        self._replica.arriving |= dict.fromkeys(plan.erased)
        self._save()

    def _save(self) -> None:
        replica.write(self._project, self._replica)
        sync_state.write(self._project, self._state)
        sync_journal.drop(self._project, self._replica.replayed)

    def _erase_deleted(self, plan: Plan, new: Manifest) -> int:
        """Erase what was deleted elsewhere. Return how many went from files that do not sync."""
        cells, tombstones = plan.result.side
        lives = {t.life for t in tombstones - self._replica.tombstones if t.kind == DELETED}
        in_history: dict[str, set[str]] = defaultdict(set)
        for address in plan.erased | {t.address for t in tombstones if t.life in lives}:
            in_history[address.slot].add(address.id)
        for slot in in_history.keys() & self._found.sources.keys():
            keys = {address.key for address in plan.erased if address.slot == slot}
            staying = {address.id for address in cells if address.slot == slot}
            with self._transaction("delete", [slot]) as transaction:
                events = sync_journal.read(self._project)
                if any(step.key in keys for event in events for step in event.steps):
                    raise LostRaceError("A deleted memory was saved again meanwhile. Sync again.")
                _, erased = _erase(transaction, keys, in_history[slot] - staying)
            after_write.follow_up_erasure(self._project, erased)
        committed = {address.id for address in plan.erased}.intersection(self._state.ids)
        if committed and self._state.squashes == new.squashes:
            self._project.warn(sync_state.STILL_IN_COMMITS)
        return self._erase_unsynced_copies({t.life for t in tombstones if t.kind == DELETED})

    def _erase_unsynced_copies(self, deleted: Collection[str]) -> int:
        """Erase the `deleted` lives from unsynced files that they were moved to, and count them."""
        project, total = self._project, 0
        for away in [away for away in self._replica.away if away.life in deleted]:
            path, root = project.home.gemini / away.place, Path(away.root) if away.root else None
            source = Source(path, "project" if root else "private", None, root)
            try:
                if os.path.isdir(path.parent):
                    stores = [FileStore(project, source)]
                    with Transaction(project, "delete", stores, actor="sync") as transaction:
                        count, erased = _erase(transaction, {away.key}, ())
                    if count:
                        project.warn(
                            "A memory that another machine deleted had been moved to "
                            f"{project.show(path)}, and is erased there."
                        )
                    after_write.follow_up_erasure(project, erased)
                    total += count
                self._replica.away.remove(away)
            except FileError as error:
                project.warn(f"A memory that another machine deleted stays for now: {error}")
        return total

    def _push(self, files: dict[str, str | None], *, squash: bool) -> None:
        try:
            self._repository.push(files, squash=squash)
        except UnavailableError:
            # Stay with the repository that worked.
            if self._before.repository not in ("", self._manifest.id):
                sync_state.write(self._project, self._before._replace(head=""))
            raise

    def _arrive(self, plan: Plan) -> Plan:
        """Write what comes, as one change. What was done here meanwhile is merged in first."""
        self._state = _after_push(self._state)
        with self._transaction("sync", self._found.sources) as transaction:
            reading, events = self._read()
            if events or any(reading.files.get(name) != file for name, file in plan.files.items()):
                plan = self._plan(reading, events, plan.result)
            self._replica.expect(plan.result.side.cells, plan.slots)
            self._save()
            written = _write(transaction, plan)
        after_write.follow_up(self._project, written)
        for name, text in plan.coming.items():
            if is_note(name):
                _write_note(self._project, plan.files[name], text)
        return plan

    def _finish(self, plan: Plan, last: Plan, new: Manifest) -> None:
        """Save the replica and the state of a completed sync.

        `plan` is what was pushed, and `last` what this machine's files have now.
        """
        project, state, pushed = self._project, _after_push(self._state), plan.result
        self._replica.arrived(last.result.side, last.slots)
        paths = {
            name: [str(path) for path in file.paths if os.path.exists(path)]
            for name, file in last.files.items()
        }
        for name in last.files:
            self._replica.synced(
                name, paths[name], pushed.prose.get(name, []), pushed.texts.get(name, "")
            )
        bases = state.bases | {name: pushed.texts.get(name, "") for name in last.files}
        open_slots = {slot for slot, owner in new.projects.items() if not owner.is_closed}
        open_slots = open_slots.difference(self._found.left) | {GLOBAL, *last.slots}
        bases = {
            name: text
            for name, text in bases.items()
            if slot_of(name) in open_slots and (text or not is_note(name))
        }
        is_squashed = new.squashes != state.squashes
        self._state = state._replace(
            head=self._repository.head if last.result == pushed and not pushed.held_back else "",
            pushes=new.pushes,
            squashes=new.squashes,
            bases=bases,
            paths={name: group for name, group in (state.paths | paths).items() if name in bases},
            slots={slot: owner.as_json() for slot, owner in new.projects.items()},
            ids=sorted({address.id for address in pushed.side.cells}) if is_squashed else state.ids,
            stale=tuple(name for name in state.stale if not self._is_synced(name, last)),
            unfinished=None,
        )
        replica.write(project, self._replica)
        unnamed = self._state.unnamed if self._repository.unattended else ()
        sync_state.write(project, self._state._replace(unnamed=unnamed))

    def _is_synced(self, name: str, plan: Plan) -> bool:
        return slot_of(name) in self._found.sources and unit_of(name) not in plan.result.held_back

    def _result(self, plan: Plan, last: Plan, sending: Iterable[str], erased: int) -> SyncResult:
        files, errors = last.files, list(dict.fromkeys(last.result.held_back.values()))
        found = memories_in(last.result.texts, last.slots) if self._state.unnamed else {}
        wordings, reworded = [], []
        for group in self._state.unnamed:
            memories = []
            for address in map(Address._make, group):
                if address in found:
                    entry, archived = found[address]
                    memories.append(_memory(files[file_names(address.slot)[archived]], entry))
            if len(group) == 1:
                reworded += memories
            elif len(memories) > 1:
                wordings.append(memories)
        return SyncResult(
            remote=without_login(self._repository.address),
            first=self._before.repository != self._manifest.id,
            came=[_difference(files[n], files[n].text, text) for n, text in last.coming.items()],
            went=[
                _difference(file, self._theirs.texts.get(name, ""), plan.result.texts.get(name, ""))
                for name, file in plan.files.items()
                if name in sending
                and self._theirs.texts.get(name, "") != plan.result.texts.get(name, "")
            ],
            erased=erased,
            held_back=list(map(str, errors)),
            waiting=self._found.waiting,
            conflicts=self._state.unsettled,
            needs_yes=any(error.remedy == "send-loss" for error in errors),
            wordings=wordings,
            reworded=reworded,
        )


def _starting_state(
    state: State, address: str, manifest: Manifest, once_synced: Iterable[str]
) -> State:
    """Return the state to start from, after an interrupted sync or a change of repository.

    If the repository is another, or lacks a push that we saw, it may not have our bases.
    """
    unfinished, is_same_repository = state.unfinished, state.repository == manifest.id
    our_last_push = manifest.pushes.get(state.machine)
    if unfinished and is_same_repository and unfinished.token in ("", our_last_push):
        state = _after_push(state)
    else:
        state = state._replace(unfinished=None)
    went_back = any(manifest.pushes.get(m, "") < token for m, token in state.pushes.items())
    if went_back or not is_same_repository:
        state = state._replace(stale=tuple({*state.bases, *once_synced}), pushes={})
    return state._replace(remote=address, repository=manifest.id)


def _after_regrouping(state: State, slots: Collection[str], replica: Replica) -> State:
    """Drop the bases of the `slots` that files have just joined, and mark their prose stale.

    Those files share no base with their new slots, but may share an earlier version.
    """
    bases = {name: text for name, text in state.bases.items() if slot_of(name) not in slots}
    return state._replace(
        bases=bases,
        paths={name: paths for name, paths in state.paths.items() if name in bases},
        stale=tuple({*state.stale, *(name for name in replica.prose if slot_of(name) in slots)}),
    )


def _after_push(state: State) -> State:
    """Make the texts that were pushed the bases, since both sides have them now."""
    sent = state.unfinished.sent if state.unfinished else {}
    return state._replace(bases=state.bases | sent, stale=tuple({*state.stale} - sent.keys()))


def _erase(
    transaction: Transaction, keys: Collection[str], in_history: Collection[str]
) -> tuple[int, Erased | None]:
    """Erase the memories with these `keys`. Return their number, and what to follow up."""
    stores = transaction.stores if keys else ()
    lists = [memory_list for store in stores for memory_list in (store.active, store.archive)]
    going = [
        (memory_list, entry, memory)
        for memory_list in lists
        for entry, memory in memory_list.all_found()
        if entry.key in keys
    ]
    writes = [
        (memory_list, Splice(remove=[entry for own, entry, _ in going if own is memory_list]))
        for memory_list in lists
    ]
    memories = [memory for *_, memory in going]
    return len(memories), erasing.erase(transaction, writes, memories, also=in_history)


def _write(transaction: Transaction, plan: Plan) -> Written:
    """Write the memory files and archives that the plan changes."""
    stores = {store.active.source: store for store in transaction.stores}
    became: dict[str, str] = {}
    writes: list[Write] = []
    for name, text in plan.coming.items():
        if is_note(name):
            continue
        file = plan.files[name]
        olds = [old or "" for old in file.texts]
        for source, old, new in zip(
            file.sources, olds, texts.separated(text, olds, name), strict=True
        ):
            if new != old:
                memory_list = stores[source].archive if file.archived else stores[source].active
                writes.append((memory_list, Rewrite(partial(_rewritten, name, old, new))))
        had, has = parsed(file.text, name).entries, parsed(text, name).entries
        left, came = set(had).difference(has), set(has).difference(had)
        became |= rewordings([e for e in had if e in left], [e for e in has if e in came])
    # Archives come first: most memories that change files are on their way into one.
    return transaction.write(sorted(writes, key=lambda write: not write[0].archived), became=became)


def _write_note(project: Project, file: LocalFile, text: str) -> None:
    """Write each copy of a note. With no `text`, delete those that have not changed meanwhile."""
    for path in file.existing or file.paths[:1]:
        if text:
            edit = partial(_rewritten, file.name, file.text, text)
            writing.rewrite(path, edit, project.show(path), writing.PRIVATE)
            continue
        with locked(path.parent):
            if canonical(read_text(path) or "") == file.text:
                path.unlink(missing_ok=True)


def _rewritten(name: str, old: str, new: str, now: str) -> str:
    """Apply the change from `old` to `new` to the text that the file has `now`.

    An editor takes no lock, so the file may have changed since it was read.
    """
    return texts.with_line_endings_of(now, texts.merged(Sides(old, canonical(now), new), name))


def _difference(file: LocalFile, old: str, new: str) -> SyncedFile:
    before, after = (parsed(text, file.name).entries for text in (old, new))
    had, has = set(before), set(after)
    return SyncedFile(
        file=file.paths[0],
        added=[_memory(file, entry) for entry in after if entry not in had],
        removed=[_memory(file, entry) for entry in before if entry not in has],
        prose=texts.prose(old, file.name) != texts.prose(new, file.name),
        deleted=is_note(file.name) and not new,
    )


def _memory(file: LocalFile, entry: Entry) -> Memory:
    return as_memory(entry, file.sources[0].scope, file.archived, file.paths[0], None)
