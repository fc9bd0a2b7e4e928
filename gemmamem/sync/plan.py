"""Plans the text of each file after a sync, and which files are held back as unsafe to sync."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gemmamem.disk.reading import decode
from gemmamem.errors import FileError, GemmamemError, RefusedError
from gemmamem.markdown.redaction import secrets_in
from gemmamem.project.project import Project
from gemmamem.state.sync_journal import Event
from gemmamem.state.sync_state import State, place_of, scope_of
from gemmamem.sync import local_files, replica, slots, texts
from gemmamem.sync.local_files import LocalFile, Reading
from gemmamem.sync.manifest import Manifest
from gemmamem.sync.merge import DELETED, Address, Cell, Side, TombstoneIndex, merge
from gemmamem.sync.names import GLOBAL, canonical, file_names, is_note, slot_of, unit_of
from gemmamem.sync.observer import Observer
from gemmamem.sync.prose import extended, is_earlier, shared_base
from gemmamem.sync.regrouping import Group, Split
from gemmamem.sync.replica import Found, Replica
from gemmamem.sync.texts import Sides, keys_in, memories_in, parsed, prose, without


class Theirs(NamedTuple):
    """What the repository has. Texts go by their names in it."""

    texts: dict[str, str]
    side: Side
    prose: dict[str, list[str]]  # As in the manifest.
    held_back: dict[str, GemmamemError]  # Why each slot or note is held back.


class Plan(NamedTuple):
    """What a sync is to do, here and in the repository."""

    files: dict[str, LocalFile]  # Those that are synced, as they are once `erased` has gone.
    sides: dict[str, Sides]  # Of each of them.
    ours: Side
    erased: set[Address]  # Of ours.
    result: Theirs  # What the repository is to have.

    @property
    def slots(self) -> set[str]:
        return {file.slot for name, file in self.files.items() if not is_note(name)}

    @property
    def changed(self) -> dict[str, tuple[Sides, str]]:
        """The sides and the result of each file in which any of them differs."""
        changed = {}
        for name, sides in self.sides.items():
            result = self.result.texts.get(name, "")
            if set(sides) != {result}:
                changed[name] = sides, result
        return changed

    @property
    def coming(self) -> dict[str, str]:
        """The new text of each file here that has to be written."""
        results = ((name, self.result.texts.get(name, "")) for name in self.files)
        return {name: text for name, text in results if not self.files[name].holds(text)}


def read_theirs(files: Mapping[str, bytes], manifest: Manifest) -> Theirs:
    """Read the repository's files. What cannot be decoded or parsed is held back."""
    read: dict[str, str] = {}
    errors: dict[str, GemmamemError] = {}
    for name, data in files.items():
        place = f"{name} in the sync repository"
        try:
            read[name] = canonical(decode(data, place))
            _check_text(read[name], name, place)
        except FileError as error:
            errors[unit_of(name)] = error
    read = {name: text for name, text in read.items() if unit_of(name) not in errors}
    found = memories_in(read, set(map(slot_of, read)))
    # A whole file that is missing there counts as unchanged, as it does here.
    taken_out = [
        address
        for address, version in (manifest.memories or {}).items()
        if address not in found and file_names(address.slot)[bool(version.shelf)] in read
    ]
    side = replica.in_repository(found, manifest.memories, manifest.tombstones, taken_out)
    # Someone may have edited a file, as on the host's site. Format 1 has no ids at all.
    ids = {name: extended(manifest.prose.get(name, ()), text, name) for name, text in read.items()}
    versions = manifest.prose | {name: row for name, row in ids.items() if row}
    return Theirs(read, side, versions, errors)


def after_split(project: Project, split: Split, theirs: Theirs) -> Theirs:
    """Add the new slot of a split to `theirs`.

    It starts as the old one, less the memories and prose of the projects that left.
    """
    old, new, group, others = split
    if old in theirs.held_back:
        raise theirs.held_back[old]
    foreign = _keys_of_groups(project, others) - _keys_of_groups(project, [group])
    now = dict(theirs.texts)
    for name, new_name in zip(file_names(old), file_names(new), strict=True):
        text = without(now.get(name, ""), name, foreign)
        # Whichever file here has the prose sends it again.
        now[new_name] = texts.combined(["", text], name) if others else text
    cells = dict(theirs.side.cells) | {
        Address(new, key): cell._replace(version=replica.version_in(new, old, cell.version))
        for (slot, key), cell in theirs.side.cells.items()
        if slot == old and key not in foreign
    }
    tombstones = theirs.side.tombstones | replica.tombstones_in(new, old, theirs.side.tombstones)
    return theirs._replace(texts=now, side=Side(cells, tombstones))


class Planner:
    """Makes a `Plan`, and on the way brings `replica` up to date with this machine's files."""

    def __init__(
        self,
        project: Project,
        state: State,
        replica: Replica,
        reading: Reading,
        theirs: Theirs,
        *,
        yes: bool,
    ) -> None:
        self._project, self._state, self._replica = project, state, replica
        self._all_files, self._theirs, self._yes = reading.files, theirs, yes
        self._met = set(replica.met)
        self._held_back: dict[str, GemmamemError] = {**reading.failures, **theirs.held_back}

    def plan(
        self, events: Sequence[Event], places: Mapping[str, str], closed: Collection[str]
    ) -> Plan:
        """Merge both sides, given the journal's `events` and the slots that are `closed`.

        `places` has the repository's name for each memory file and archive here.
        """
        self._hold_back_unsafe()
        ours = self._our_side(events, places)
        self._hold_back_lost_notes()
        merged = _without_deleted(merge(ours, self._theirs.side), closed)
        erased = _erased(ours, merged)
        going: dict[str, set[str]] = defaultdict(set)
        for slot, key in erased:
            going[slot].add(key)
        files, sides = {}, {}
        for name, file in self._files.items():
            keys = going[unit_of(name)]
            files[name] = file._replace(texts=[t and without(t, name, keys) for t in file.texts])
            base, mine, other = self._sides(file)
            sides[name] = Sides(without(base, name, keys), without(mine, name, keys), other)
        results = self._theirs.texts | {n: texts.merged(three, n) for n, three in sides.items()}
        results |= self._with_memories(results, sides, merged)
        results = {name: text for name, text in results.items() if text or not is_note(name)}
        result = Theirs(results, merged, self._prose_versions(sides, results), self._held_back)
        return Plan(files, sides, ours, erased, result)

    @property
    def _files(self) -> dict[str, LocalFile]:
        return {n: file for n, file in self._all_files.items() if unit_of(n) not in self._held_back}

    def _memory_files(self) -> dict[str, LocalFile]:
        return {name: file for name, file in self._files.items() if not is_note(name)}

    def _hold_back_unsafe(self) -> None:
        """Hold back a file that has conflict markers, cannot be parsed, or would send a secret."""
        for name, file in self._files.items():
            try:
                for path, text in zip(file.paths, file.texts, strict=True):
                    if text and text != self._theirs.texts.get(name):
                        _check_text(text, name, shown := self._project.show(path))
                        for secret in secrets_in(text, scope_of(name)):
                            if text != self._state.bases.get(name):
                                cause = f"holds what looks like {secret.kind}. Take it out."
                                raise FileError(shown, cause, secret.line)
            except FileError as error:
                self._held_back[unit_of(name)] = error

    def _our_side(self, events: Sequence[Event], places: Mapping[str, str]) -> Side:
        """Update the replica from the journal and the files, and return what it has to send."""
        replica, files = self._replica, self._memory_files()
        observer = Observer(replica, self._theirs.side)
        slot_at = {place: slot_of(n) for place, n in (replica.files | dict(places)).items() if n}
        for event in events:
            if event.id not in replica.replayed:
                observer.replay(event, slot_at)
        replica.replayed = [event.id for event in events]
        synced = {file.slot for file in files.values()}
        found = memories_in({name: file.text for name, file in files.items()}, synced)
        earlier = memories_in(self._state.bases, synced)
        replica.confirm_arrivals(found, synced)
        self._forget_missing_files(found)
        if not self._yes:
            self._hold_back_losses(observer.by_hand(found, synced, earlier))
        files, synced = self._memory_files(), synced - self._held_back.keys()
        stale = {
            Address(file.slot, key)
            for name, file in files.items()
            for path, text in zip(file.paths, file.texts, strict=True)
            if replica.files.get(place_of(path)) == ""
            for key in keys_in(text or "", name)
        }
        observer.finish(found, synced, earlier, stale)
        replica.record_files(files.values(), self._project.home.gemini)
        cells = {
            address: Cell(entry, replica.known[address].version)
            for address, (entry, _) in found.items()
            if address.slot in synced
        }
        # Half of a rewording or a move must not leave a file that is held back.
        sent = (
            t
            for t in replica.tombstones
            if t.address.slot not in self._held_back or t.kind == DELETED
        )
        return Side(cells, frozenset(sent))

    def _forget_missing_files(self, found: Found) -> None:
        """Forget the memories that went with a whole file: nobody removed them, so they return."""
        replica, files = self._replica, self._memory_files()
        present = {place_of(path) for file in files.values() for path in file.existing}
        partial = {name for place, name in replica.files.items() if place not in present}
        partial |= {n for n, f in files.items() if f.is_missing or f.slot in replica.regrouped}
        replica.forget(
            address
            for address, known in replica.known.items()
            if address not in found
            and (name := file_names(address.slot)[bool(known.version.shelf)]) in files
            and name in partial
        )

    def _hold_back_losses(self, fates: Mapping[Address, Address | None]) -> None:
        """Hold a file back if most of it has gone, other than by our own commands."""
        names = {
            address: file_names(address.slot)[bool(known.version.shelf)]
            for address, known in self._replica.known.items()
        }
        lost = Counter(names[address] for address, successor in fates.items() if not successor)
        totals = Counter(names.values())
        for name, file in self._memory_files().items():
            base, text, _ = self._sides(file)
            base = self._state.bases.get(name, base)
            lines, remaining = prose(base, name), set(prose(text, name))
            memories, had = lost[name], max(len(parsed(base, name).entries), lost[name])
            had = had if name in self._state.bases else totals[name]
            lost_lines = sum(line not in remaining for line in lines)
            most = 2 * (memories + lost_lines) > had + len(lines) or 2 * memories > had > 0
            is_recreated = memories + lost_lines == had + len(lines) > 1
            is_recreated |= file.slot in self._replica.remade
            if most and (memories > 1 or lost_lines > 4 or is_recreated or not text.strip()):
                self._held_back[file.slot] = RefusedError(
                    f"Another program has taken most of {self._project.show(file.paths[0])} out "
                    f"({memories:,} of {had:,} memories, {lost_lines:,} of {len(lines):,} other "
                    "lines). To get it back, move the file aside and sync again.",
                    remedy="send-loss",
                )

    def _hold_back_lost_notes(self) -> None:
        """Hold back a slot's notes if most are gone, or if some are and the slot is held back."""
        notes: dict[str, dict[str, Sides]] = defaultdict(dict)
        for name, file in self._files.items():
            if is_note(name):
                notes[file.slot][name] = self._sides(file)
        for slot, sides in notes.items():
            had = [name for name in sides if self._state.bases.get(name) and sides[name].theirs]
            present = {three.ours for three in sides.values()}  # One may have a new name.
            lost = [
                name for name in had if not sides[name].ours and sides[name].base not in present
            ]
            if lost and slot in self._held_back:
                self._held_back |= dict.fromkeys(sides, self._held_back[slot])
            elif len(lost) > max(1, len(had) / 2) and not self._yes:
                folder = self._project.show(self._all_files[lost[0]].sources[0].path.parent)
                self._held_back |= dict.fromkeys(
                    sides,
                    RefusedError(
                        f"{len(lost):,} of the {len(had):,} notes in {folder} are gone. To get "
                        "them back, move that folder aside and sync again.",
                        remedy="send-loss",
                    ),
                )

    def _sides(self, file: LocalFile) -> Sides:
        """Return the three texts to merge.

        A file that is missing on either side is unchanged, unless it is a deleted note.
        """
        name, ids = file.name, self._theirs.prose.get(file.name, [])
        base, lineage = self._state.bases.get(name, ""), self._replica.prose.get(name, {})
        ours, theirs = self._our_text(file, base), self._theirs.texts.get(name)
        if is_note(name) and ids and extended(ids, "", name) == ids:
            theirs = ""
        if file.slot not in self._met and is_earlier(ours, name, ids):  # As from dotfiles.
            base = ours
        # Against our base, all that a repository which went back lacks would seem to be removed.
        elif name in self._state.stale and not (base and lineage and [*lineage][-1] in ids):
            is_deleted = extended([*lineage], "", name) == [*lineage]
            is_known = theirs is not None and (base or is_deleted or not file.is_missing)
            base = shared_base(lineage, ids, ours, theirs or "", name) if is_known else ""
        return Sides(base, ours, base if theirs is None else theirs)

    def _our_text(self, file: LocalFile, base: str) -> str:
        """Return our text of a file, in which a copy that has gone missing counts as unchanged."""
        before = set(map(place_of, self._state.paths.get(file.name, ())))
        if file.is_missing and is_note(file.name):
            is_wiped = all(f.is_missing for f in self._all_files.values() if f.slot == file.slot)
            return base if is_wiped or not before <= set(map(place_of, file.paths)) else ""
        if file.is_missing:
            return base
        if before <= set(map(place_of, file.existing)):
            return file.text
        return texts.merged(Sides("", file.text, base), file.name)  # Its prose was in another file.

    def _with_memories(
        self, results: Mapping[str, str], sides: Mapping[str, Sides], merged: Side
    ) -> dict[str, str]:
        """Return the memory files and archives, also those of projects that are not here."""
        cells: dict[str, list[Cell]] = defaultdict(list)
        for address, cell in merged.cells.items():
            cells[address.slot].append(cell)
        files = {}
        for slot in {GLOBAL, *map(slot_of, results), *cells} - self._theirs.held_back.keys():
            names = file_names(slot)
            pairs = [[self._theirs.texts.get(name, "") for name in names]]
            if names[0] in sides:
                pairs.append([sides[name].ours for name in names])
            twins: set[str] = set()
            for active, archive in pairs:
                twins |= keys_in(active, names[0]) & keys_in(archive, names[1])
            for name, archived in zip(names, (False, True), strict=True):
                text = results.get(name, "")
                files[name] = texts.with_memories(
                    text, name, cells[slot], archived=archived, twins=twins
                )
        return files

    def _prose_versions(
        self, names: Iterable[str], results: Mapping[str, str]
    ) -> dict[str, list[str]]:
        """Return the ids of each file's versions of prose, as the next manifest has them."""
        versions = dict(self._theirs.prose)
        for name in names:
            ours = self._replica.prose.get(name, {}) if name in self._state.stale else {}
            ids = [*dict.fromkeys([*versions.get(name, ()), *ours])]
            if ids := extended(ids, results.get(name, ""), name):
                versions[name] = ids
        return versions


def _keys_of_groups(project: Project, groups: Sequence[Group]) -> set[str]:
    slugs = [slug for group in groups for slug in group.slugs]
    sources = {f"projects/{slug}": slots.private_files(project, [slug]) for slug in slugs}
    files, failures, _ = local_files.read(project, sources)
    for slot in sources.keys() & failures.keys():
        raise failures[slot]  # Its memories would be taken for another project's.
    return {key for n, file in files.items() if not is_note(n) for key in keys_in(file.text, n)}


def _without_deleted(side: Side, closed: Collection[str]) -> Side:
    """Drop from the `closed` slots each memory that was deleted in any slot.

    No machine syncs with a closed slot, so no tombstone would ever reach its old copies.
    """
    deleted = {t.address.id for t in side.tombstones if t.kind == DELETED}
    cells = {a: c for a, c in side.cells.items() if not (a.slot in closed and a.id in deleted)}
    return side._replace(cells=cells)


def _erased(ours: Side, merged: Side) -> set[Address]:
    """Return our memories that the merge drops because they were deleted for good."""
    index = TombstoneIndex(merged.tombstones)
    newly_deleted = {t.address for t in merged.tombstones - ours.tombstones if t.kind == DELETED}
    return {
        address
        for address, cell in ours.cells.items()
        if address not in merged.cells
        and (
            address in newly_deleted
            or any(DELETED in index.endings(address, t) for t in cell.version.tags)
        )
    }


def _check_text(text: str, name: str, shown: str) -> None:
    try:
        if conflict := parsed(text, name).conflict:
            raise conflict
    except FileError as error:
        raise FileError(shown, error.cause, error.line) from None
