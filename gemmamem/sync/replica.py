"""The replica: the versions of this machine's memories, and every tombstone that it knows.

`Observer` updates it: the journal says what our commands did, and what else differs from the files
was done by hand. This module also stores the replica, gives the repository's memories their
versions, and converts from format 1.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.markdown.compare import rewordings
from gemmamem.markdown.entry import Entry
from gemmamem.merging.skeletons import pair_moved
from gemmamem.project.project import Project
from gemmamem.state import sync_state
from gemmamem.state.sync_journal import FORGET, Event, Step, fields_of, fingerprint
from gemmamem.state.sync_state import State, place_of
from gemmamem.sync import manifest, prose
from gemmamem.sync.local_files import LocalFile
from gemmamem.sync.manifest import ID_DIGITS, id_for
from gemmamem.sync.merge import (
    ACTIVE,
    ARCHIVED,
    BORN,
    DELETED,
    EVICTED,
    EXPIRED,
    IMPORTED,
    MOVED,
    PREEXISTING,
    REMOVED,
    YIELDS_TO,
    Address,
    Cell,
    Side,
    Tag,
    Tombstone,
    TombstoneIndex,
    Version,
)
from gemmamem.sync.names import is_note, slot_of
from gemmamem.sync.prose import Lineage
from gemmamem.sync.texts import memories_in

#: The memories in some files, each with whether only an archive has it.
Found = Mapping[Address, tuple[Entry, bool]]
_RANKS = {"import": IMPORTED, "extract": IMPORTED, "undo": PREEXISTING}


class Known(NamedTuple):
    """A memory's version, and the fingerprint of its labels when it was last seen."""

    version: Version
    fingerprint: str

    @classmethod
    def of(cls, cell: Cell) -> "Known":
        return cls(cell.version, fingerprint(cell.entry, bool(cell.version.shelf)))


class Away(NamedTuple):
    """A memory that was moved to a file which does not sync. `delete` follows it there."""

    life: str
    place: str
    root: str
    key: str


@dataclass
class Replica:
    """What sync knows of this machine's memories. Its fields are stored by their names."""

    known: dict[Address, Known] = field(default_factory=dict)
    tombstones: set[Tombstone] = field(default_factory=set)
    #: What a sync set out to write; None is a removal. Only the files show how far it got.
    arriving: dict[Address, Known | None] = field(default_factory=dict)
    away: list[Away] = field(default_factory=list)
    #: The repository's name for each file here that was synced, or "" once it no longer is.
    files: dict[str, str] = field(default_factory=dict)
    #: The lives that two moves have put both here and in a project that is not here.
    forked: set[str] = field(default_factory=set)
    met: set[str] = field(default_factory=set)  # The slots that have had their first sync.
    regrouped: set[str] = field(default_factory=set)  # Those that some of their files have left.
    remade: set[str] = field(default_factory=set)  # Those with a file that `add` found missing.
    prose: dict[str, Lineage] = field(default_factory=dict)
    replayed: list[str] = field(default_factory=list)  # Events that the journal may still have.

    def confirm_arrival(self, address: Address, labels: str) -> None:
        """Settle an expected write, given the fingerprint that the files have now, or "".

        What a sync was about to write or archive, and is not there, was not removed by the user.
        """
        if address in self.arriving:
            expected = self.arriving.pop(address)
            if not labels:
                self.known.pop(address, None)
            elif expected and expected.fingerprint == labels:
                self.known[address] = expected

    def confirm_arrivals(self, found: Found, slots: Collection[str]) -> None:
        for address in [address for address in self.arriving if address.slot in slots]:
            self.confirm_arrival(address, fingerprint(*found[address]) if address in found else "")

    def expect(self, cells: Mapping[Address, Cell], slots: Collection[str]) -> None:
        """Record in `arriving` what a sync is about to write to the files of `slots`."""
        wanted = {
            address: Known.of(cell) for address, cell in cells.items() if address.slot in slots
        }
        for address in {*wanted, *(address for address in self.known if address.slot in slots)}:
            if wanted.get(address) != self.known.get(address):
                self.arriving[address] = wanted.get(address)

    def arrived(self, side: Side, slots: Collection[str]) -> None:
        """Take the files of `slots` to hold just what the merge has decided on."""
        self.forget(address for address in self.known if address.slot in slots)
        self.known |= {a: Known.of(cell) for a, cell in side.cells.items() if a.slot in slots}
        self.arriving = {a: known for a, known in self.arriving.items() if a.slot not in slots}
        self.tombstones |= side.tombstones
        lives: dict[bool, set[str]] = {True: set(), False: set()}
        for address, cell in side.cells.items():
            lives[address.slot in slots].update(tag.life for tag in cell.version.tags)
        self.forked = lives[True] & lives[False]

    def synced(self, name: str, paths: Iterable[str], versions: Sequence[str], text: str) -> None:
        """Record that the files at `paths` were synced as `name`, with this prose."""
        if not is_note(name):
            self.files |= {place_of(path): name for path in paths}
        if versions:
            self.prose[name] = prose.after_sync(self.prose.get(name, {}), versions, text, name)

    def record_files(self, files: Collection[LocalFile], folder: Path) -> None:
        """Say which files in `folder` the versions of their slots now describe."""
        names = {file.name for file in files}
        for place in [place for place, name in self.files.items() if name in names]:
            del self.files[place]
            if os.path.exists(folder / place):
                self.files[place] = ""
        self.files |= {place_of(path): file.name for file in files for path in file.existing}
        self.regrouped -= {file.slot for file in files}
        self.remade -= {file.slot for file in files}

    def follow(self, places: Mapping[str, str]) -> set[str]:
        """Carry the versions along where a file goes by another slot now.

        Return the slots to which files have come, and which had none here.
        """
        before = {place: slot_of(name) for place, name in self.files.items() if name}
        self.files |= {place: name for place, name in places.items() if place in before}
        now = {place: slot_of(self.files[place]) for place in before}
        moves = {(before[place], now[place]) for place in before if before[place] != now[place]}
        for old, new in sorted(moves):
            for (slot, key), known in list(self.known.items()):
                if slot == old:
                    version = version_in(new, old, known.version)
                    self.known.setdefault(Address(new, key), known._replace(version=version))
            self.tombstones |= tombstones_in(new, old, self.tombstones)
            for name in [name for name in self.prose if slot_of(name) == old]:
                if new not in before.values():
                    self.prose[new + name.removeprefix(old)] = self.prose[name]
            if old in self.met:
                self.met.add(new)
            if any(before[place] == old and now[place] != new for place in before):
                self.regrouped |= {old, new}
        left = {old for old, _ in moves}.difference(now.values())
        self.forget(address for address in self.known if address.slot in left)
        self.met -= left
        self.prose = {name: ids for name, ids in self.prose.items() if slot_of(name) not in left}
        return {new for _, new in moves}.difference(before.values())

    def forget(self, addresses: Iterable[Address]) -> None:
        for address in list(addresses):
            del self.known[address]


class Observer:
    """Brings a replica up to date with what was done on this machine."""

    def __init__(self, replica: Replica, theirs: Side) -> None:
        self._replica, self._known, self._theirs = replica, replica.known, theirs
        self._index = TombstoneIndex(replica.tombstones)
        self._new_tombstones: set[Tombstone] = set()
        self._new_lives: set[str] = set()

    def replay(self, event: Event, slots: Mapping[str, str]) -> None:
        """Apply an event of the journal. `slots` has the slot of each synced file, by its place."""
        steps = _by_address(event, slots)
        for address, step in steps.items():
            self._replica.confirm_arrival(address, step.before)
            if step.made and self._replica.files.get(step.place):
                self._replica.remade.add(address.slot)
            if step.before:
                self._observe(address, step.before)
        came = {a: s for a, s in steps.items() if s.has_come}
        carried = set()
        for address, step in steps.items():
            if step.before and not step.after:
                carried |= self._follow_departure(event, address, step, came)
            elif not step.after:
                self._follow_history_erasure(event, address)
        carried |= self._follow_away(event, slots, came)
        rank = _RANKS.get(event.action, "")
        for address, step in steps.items():
            if step.after:
                if address in came and (address not in carried or event.action == "add"):
                    self._save(address, step.after, rank)
                self._relabel(address, step.after, lapsed=step.lapsed)
        if event.action == "clear":  # Other machines' histories have more than ours.
            self._mark_cleared({address.slot for address in steps})

    def _follow_away(
        self, event: Event, slots: Collection[str], came: Mapping[Address, Step]
    ) -> set[Address]:
        """Follow what has left a file that does not sync. Return where it has come back to."""
        back = set()
        gone = {(step.place, step.key) for step in event.steps if not step.after}
        for away in [away for away in self._replica.away if (away.place, away.key) in gone]:
            self._replica.away.remove(away)
            if event.action == "delete":
                self._delete([away.life])
            for step in event.steps:
                if step.key == away.key and step.has_come and step.place not in slots:
                    self._replica.away.append(away._replace(place=step.place, root=step.root))
            for address in (address for address in came if address.key == away.key):
                known = self._known.get(address) or _first_version((), came[address].after)
                tags = known.version.tags | {Tag(away.life, _new_id())}
                self._known[address] = known._replace(version=known.version._replace(tags=tags))
                back.add(address)
        return back

    def by_hand(
        self, found: Found, slots: Collection[str], earlier: Found
    ) -> dict[Address, Address | None]:
        """Return what is gone from `slots`, each with what it has become, if anything.

        `earlier` has the memories as they were last synced.
        """
        gone = [a for a in self._known if a.slot in slots and a not in found]
        new = [a for a in found if a.slot in slots and a not in self._known] if gone else []
        order = {address: number for number, address in enumerate(earlier)}
        gone.sort(key=lambda address: order.get(address, len(order)))
        under = {address: earlier[address][0].under for address in gone if address in earlier}
        moved = pair_moved(
            {a: (a.id, _created(self._known[a].fingerprint), under.get(a, ())) for a in gone},
            {a: (a.id, _created(fingerprint(*found[a])), found[a][0].under) for a in new},
        )
        fates, taken = {address: moved.get(address) for address in gone}, set(moved.values())
        for slot in {address.slot for address in gone}:
            olds = {a.id: a for a in gone if a.slot == slot and not fates[a] and a in earlier}
            news = {a.id: a for a in new if a.slot == slot and a not in taken}
            became = rewordings(
                [earlier[a][0] for a in olds.values()], [found[a][0] for a in news.values()]
            )
            fates |= {olds[old]: news[id] for old, id in became.items()}
        return fates

    def finish(
        self, found: Found, slots: Collection[str], earlier: Found, stale: Collection[Address]
    ) -> None:
        """Take in the edits by hand. `stale` is what a file has that was out of sync for a time."""
        for address, to in self.by_hand(found, slots, earlier).items():
            if to:
                self._transfer(address, to)
            else:
                self._end(address, REMOVED)
        for address, (entry, archived) in found.items():
            if address.slot in slots:
                self._observe(address, fingerprint(entry, archived), stale=address in stale)
        # A copy that the user kept while taking out another is a memory of its own from now on.
        if self._new_tombstones:
            index = TombstoneIndex(self._new_tombstones)
            for address, known in list(self._known.items()):
                if all(index.endings(address, tag) - {MOVED} for tag in known.version.tags):
                    self._save(address, known.fingerprint)
        self._replica.met.update(slots)

    def _follow_departure(
        self, event: Event, address: Address, step: Step, came: Collection[Address]
    ) -> set[Address]:
        """Follow a memory that left its file. Return where it went, if that file syncs."""
        ids = (event.became.get(address.id),)
        moved = [to for to in came if to.key == address.key]
        outside = [s for s in event.steps if s.key == step.key and s.has_come]
        if to := next(iter(moved or [to for to in came if to.id in ids]), None):
            self._transfer(address, to)
            return {to}
        if outside:
            for tag in self._known[address].version.tags:
                self._replica.away.append(
                    Away(tag.life, outside[0].place, outside[0].root, step.key)
                )
            self._end(address, MOVED)
        elif event.action == FORGET:
            del self._known[address]
        elif event.action in ("delete", "clear"):
            self._end(address, DELETED)
        else:
            self._end(address, EXPIRED if step.lapsed else REMOVED)
        return set()

    def _follow_history_erasure(self, event: Event, address: Address) -> None:
        """Follow the erasure of a memory that was in no file.

        It is an earlier wording, or else the user has named a memory that had left already.
        """
        if event.action in ("delete", "clear"):
            if event.action == "delete" and not any(s.before and not s.after for s in event.steps):
                self._delete(t.life for t in self._index.at(address))
            if address in self._known:  # It was reworded by hand.
                self._end(address, DELETED)
            self._mark_deleted(address)

    def _mark_cleared(self, slots: Collection[str]) -> None:
        """Mark as deleted every memory that has ever left the `slots`."""
        for tombstone in list(self._replica.tombstones):
            if tombstone.address.slot in slots:
                self._mark_deleted(tombstone.address)

    def _mark_deleted(self, address: Address) -> None:
        if not any(t.kind == DELETED for t in self._index.at(address)):
            self._add_tombstone(Tombstone(address, DELETED, _new_id()))

    def _observe(self, address: Address, labels: str, *, stale: bool = False) -> None:
        """Record a memory that a file has, given the fingerprint of its `labels`."""
        if address in self._known:
            self._relabel(address, labels)
        elif address.slot in self._replica.met and not stale:
            self._save(address, labels)
        elif (twin := self._copy_in_repository(address, labels)) and twin.fingerprint == labels:
            self._known[address] = twin
        else:
            tag = Tag(
                _new_id(), rank=IMPORTED if stale or fields_of(labels)["auto"] else PREEXISTING
            )
            self._known[address] = _first_version(twin.version.tags if twin else [tag], labels)

    def _copy_in_repository(self, address: Address, labels: str) -> Known | None:
        """Return the repository's memory with the same words and time, if it has one.

        Then ours is a copy of it, as from dotfiles, and no new `add`.
        """
        twin = Known.of(self._theirs.cells[address]) if address in self._theirs.cells else None
        return twin if twin and _created(twin.fingerprint) == _created(labels) else None

    def _save(self, address: Address, labels: str, rank: str = "") -> None:
        """Record a new saving of the memory, which no earlier removal has seen."""
        seen = {t.life for t in self._index.at(address) if t.kind in YIELDS_TO[rank]}
        tag = Tag(_new_id(), rank=rank, seen=tuple(sorted(seen)))
        if known := self._known.get(address):
            tags, writes, shelf = known.version
            if any(t.life in self._new_lives and not self._index.of(t.life) for t in tags):
                return  # No removal can have seen that one either.
            if shelf == ACTIVE:
                writes |= {f"archived:{tag.life}"}
            self._known[address] = known._replace(version=Version(tags | {tag}, writes, shelf))
        else:
            self._known[address] = _first_version([tag], labels)
        if not rank:
            self._new_lives.add(tag.life)

    def _relabel(self, address: Address, labels: str, *, lapsed: bool = False) -> None:
        """Record a write for each label that has changed."""
        (tags, writes, shelf), before = self._known[address]
        if labels != before:
            old, new = fields_of(before), fields_of(labels)
            writes |= {f"{name}:{_new_id()}" for name in new if new[name] != old[name]}
            if new["archived"] != old["archived"]:
                shelf = new["archived"] and (EVICTED if lapsed else ARCHIVED)
            self._known[address] = Known(Version(tags, writes, shelf), labels)

    def _transfer(self, old: Address, new: Address) -> None:
        """Pass a memory's version on to where it was moved, or to its new wording.

        A person has done that, so it no longer yields to tombstones as an import does.
        """
        known, is_move = self._known[old], old.id == new.id
        self._end(old, MOVED if is_move else REMOVED)
        strongest = min(len(YIELDS_TO[tag.rank]) for tag in known.version.tags)
        tags = frozenset(
            Tag(tag.life, _new_id(), tag.past) if is_move else Tag(_new_id(), past=tag.lives)
            for tag in known.version.tags
            if len(YIELDS_TO[tag.rank]) == strongest
        )
        there = self._known.get(new, known._replace(version=known.version._replace(tags=tags)))
        version = there.version._replace(
            tags=there.version.tags | tags, writes=there.version.writes | known.version.writes
        )
        self._known[new] = there._replace(version=version)

    def _end(self, address: Address, kind: str) -> None:
        """Forget a memory, and leave a tombstone for each of its tags."""
        version = self._known.pop(address).version
        seen = version.writes_of("pinned", "until")
        for tag in version.tags:
            if kind != MOVED and tag.life not in self._replica.forked:
                end = Tombstone(address, kind, tag.life)
                self._add_tombstone(end._replace(seen=seen) if kind == EXPIRED else end)
                if kind == DELETED:
                    self._delete(tag.lives)
                continue
            self._add_tombstone(Tombstone(address, MOVED, tag.life, tag.place, seen))
            if kind == DELETED:
                self._add_tombstone(Tombstone(address, DELETED, _new_id()))

    def _delete(self, lives: Iterable[str]) -> None:
        """Mark each place where these have been, so that every history there is erased too."""
        for tombstone in [t for life in lives for t in self._index.of(life)]:
            self._add_tombstone(Tombstone(tombstone.address, DELETED, tombstone.life))

    def _add_tombstone(self, tombstone: Tombstone) -> None:
        self._new_tombstones.add(tombstone)
        self._index.add(tombstone)
        self._replica.tombstones.add(tombstone)


def in_repository(
    found: Found,
    versions: Mapping[Address, Version] | None,
    tombstones: frozenset[Tombstone],
    taken_out: Collection[Address],
) -> Side:
    """Return the repository's side, with the edits made there by hand, as on the host's site.

    `taken_out` are the memories that have a version in the manifest, but have left their file.
    """
    cells, index = {}, TombstoneIndex(tombstones)
    for address, (entry, archived) in found.items():
        if versions is None:
            version = _of_format_1(address, index)
        else:
            version = (
                versions.get(address)
                or _first_version([Tag(_new_id())], fingerprint(entry, archived)).version
            )
        shelf = (version.shelf or ARCHIVED) if archived else ACTIVE
        cells[address] = Cell(entry, version._replace(shelf=shelf))
    removed = (
        Tombstone(address, REMOVED, tag.life)
        for address in taken_out
        for tag in (versions or {})[address].tags
    )
    return Side(cells, tombstones.union(removed))


def from_format_1(state: State, theirs: Side, names: Collection[str]) -> Replica:
    """Build a replica from the state of format 1: the synced texts and the marks of deletion.

    `names` are the repository's files. What those lack of ours was removed, unless it went back.
    """
    synced = set(map(slot_of, state.bases))
    unsure = {slot_of(name) for name, text in state.bases.items() if text and name not in names}
    unsure.update(map(slot_of, state.stale))
    marks, index = (
        frozenset(map(manifest.from_mark, state.applied)),
        TombstoneIndex(theirs.tombstones),
    )
    replica = Replica(tombstones=set(marks), met=synced)
    for name, text in state.bases.items():
        replica.synced(name, state.paths.get(name, ()), prose.extended((), text, name), text)
    last_synced = in_repository(memories_in(state.bases, synced), None, marks, ())
    for address, cell in last_synced.cells.items():
        replica.known[address] = Known.of(cell)
        [tag], is_gone = cell.version.tags, address not in theirs.cells
        if DELETED in index.endings(address, tag):  # So that it follows a move made here.
            replica.tombstones.add(Tombstone(address, DELETED if is_gone else REMOVED, tag.life))
        elif is_gone and address.slot not in unsure and not index.of(tag.life):
            replica.tombstones.add(Tombstone(address, REMOVED, tag.life))
    return replica


def version_in(slot: str, old: str, version: Version) -> Version:
    """Return the version for a memory's copy in `slot`, which comes from the slot `old`."""
    return manifest.version_from(_renumbered(manifest.version_text(version), old, slot))


def tombstones_in(slot: str, old: str, tombstones: Iterable[Tombstone]) -> set[Tombstone]:
    """Return copies for `slot` of the tombstones in the slot `old`."""
    return {
        manifest.tombstone_from(
            Address(slot, t.address.key), _renumbered(manifest.tombstone_text(t), old, slot)
        )
        for t in tombstones
        if t.address.slot == old
    }


def read(project: Project) -> Replica | None:
    def known(text: str) -> Known:
        found, version = text.split(" ", 1)
        fields_of(found)  # This raises if it is damaged.
        return Known(manifest.version_from(version), found)

    def replica(data: dict[str, Any]) -> Replica:
        return Replica(
            {address: known(text) for address, text in manifest.rows(data["known"])},
            {manifest.tombstone_from(*row) for row in manifest.rows(data["tombstones"])},
            {a: known(text) if text else None for a, text in manifest.rows(data["arriving"])},
            [Away(*away) for away in data["away"]],
            dict(data["files"]),
            set(data["forked"]),
            set(data["met"]),
            set(data["regrouped"]),
            set(data["remade"]),
            {name: dict(lineage) for name, lineage in data["prose"].items()},
            list(data["replayed"]),
        )

    return sync_state.load(sync_state.folder(project) / sync_state.REPLICA, replica)


def write(project: Project, replica: Replica) -> None:
    """Store the replica. The caller holds the lock of the sync folder."""

    def texts(versions: Mapping[Address, Known | None]) -> dict[str, list[str]]:
        return manifest.by_slot(
            (
                address,
                f"{known.fingerprint} {manifest.version_text(known.version)}" if known else "",
            )
            for address, known in versions.items()
        )

    tombstones = ((t.address, manifest.tombstone_text(t)) for t in replica.tombstones)
    data = vars(replica) | {
        "known": texts(replica.known),
        "tombstones": manifest.by_slot(tombstones),
        "arriving": texts(replica.arriving),
    }
    data |= {name: sorted(data[name]) for name in ("forked", "met", "regrouped", "remade")}
    sync_state.save(sync_state.folder(project) / sync_state.REPLICA, data)


def _by_address(event: Event, slots: Mapping[str, str]) -> dict[Address, Step]:
    """Return one step for each memory, though the event may touch its copies in two clones."""
    steps: dict[Address, Step] = {}
    for step in (step for step in event.steps if step.place in slots):
        twin = steps.get(address := Address(slots[step.place], step.key), step)
        steps[address] = step._replace(
            before=step.before or twin.before, after=step.after or twin.after
        )
    return steps


def _first_version(tags: Iterable[Tag], labels: str) -> Known:
    shelf = fields_of(labels)["archived"] and ARCHIVED
    return Known(Version(frozenset(tags), frozenset([f"{BORN}:{_new_id()}"]), shelf), labels)


def _created(fingerprint: str) -> str:
    return fields_of(fingerprint)["created"]


def _new_id() -> str:
    return os.urandom(ID_DIGITS // 2).hex()


def _of_format_1(address: Address, index: TombstoneIndex) -> Version:
    """Return a version on which all machines agree, for a memory that format 1 gave none."""
    marks = tuple(sorted(t.life for t in index.at(address) if t.address.key == address.id))
    life = id_for(*address, *marks)
    return Version(
        frozenset([Tag(life, rank=PREEXISTING, seen=marks)]), frozenset([f"{BORN}:{life}"])
    )


def _renumbered(text: str, old: str, new: str) -> str:
    """Give a slot's copy other ids, so that a removal in one project ends nothing in the other.

    With XOR, every machine gets the same ids, and a file that returns gets its old ones back.
    """
    mask = int(id_for(old), 16) ^ int(id_for(new), 16)
    return re.sub(f"[0-9a-f]{{{ID_DIGITS}}}", lambda id: f"{int(id[0], 16) ^ mask:012x}", text)
