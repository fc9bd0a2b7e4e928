"""The replica: the versions of this machine's memories, and every tombstone that it knows.

It is stored here, made from the repository's memories, and converted from format 1.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.markdown.entry import Entry
from gemmamem.project.project import Project
from gemmamem.state import sync_state
from gemmamem.state.sync_journal import fields_of, fingerprint
from gemmamem.state.sync_state import State, place_of
from gemmamem.sync import manifest, prose
from gemmamem.sync.local_files import LocalFile
from gemmamem.sync.manifest import TAG_DIGITS, id_for
from gemmamem.sync.merge import (
    ACTIVE,
    ARCHIVED,
    BORN,
    DELETED,
    PREEXISTING,
    REMOVED,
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
                or first_version([Tag(new_id())], fingerprint(entry, archived)).version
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


def first_version(tags: Iterable[Tag], labels: str) -> Known:
    shelf = fields_of(labels)["archived"] and ARCHIVED
    return Known(Version(frozenset(tags), frozenset([f"{BORN}:{new_id()}"]), shelf), labels)


def new_id() -> str:
    return os.urandom(TAG_DIGITS // 2).hex()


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
    return re.sub(
        f"[0-9a-f]{{{TAG_DIGITS}}}", lambda id: f"{int(id[0], 16) ^ mask:0{TAG_DIGITS}x}", text
    )
