"""Merges the memories of two sides: which of them exist afterwards, and with which labels.

Nothing here reads a clock or a file. Each saving of a memory has a random id, its "life", and a
tombstone names a life that its maker had seen. So a removal ends what it saw, and nothing else.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

from gemmamem.markdown.entry import ID_DIGITS, Entry
from gemmamem.markdown.stamps import Stamp
from gemmamem.state.sync_journal import FIELDS, values

#: The kinds of tombstone.
MOVED, EXPIRED, REMOVED, DELETED = KINDS = ("moved", "expired", "removed", "deleted")
#: The ranks of a tag that no `add` made: there before a first sync or brought back by undo, and
#: imported or extracted.
PREEXISTING, IMPORTED = "held", "imported"
#: The shelves: in the memory file, archived on request, and evicted by the limit.
ACTIVE, ARCHIVED, EVICTED = "", "archived", "evicted"
BORN = "born"  # A write of every field.
#: The tombstones at its address that end a tag of each rank, though they had not seen it.
YIELDS_TO = {"": (), PREEXISTING: (DELETED,), IMPORTED: (REMOVED, DELETED)}


class Address(NamedTuple):
    """Where a memory is in the repository."""

    slot: str
    key: str  # In a tombstone it may be a memory's id, which stands for every heading.

    @property
    def id(self) -> str:
        return self.key[:ID_DIGITS]


class Tag(NamedTuple):
    """One saving of a memory. A move gives it a new `place`, and a rewording a new `life`."""

    life: str
    place: str = ""
    past: tuple[str, ...] = ()  # The lives of its earlier wordings.
    rank: str = ""
    seen: tuple[str, ...] = ()  # With a rank: the lives that it knew to have ended there.

    @property
    def lives(self) -> tuple[str, ...]:
        return (*self.past, self.life)


class Version(NamedTuple):
    """What sync knows of a memory besides its text: its savings and changes of labels."""

    tags: frozenset[Tag]
    writes: frozenset[str]  # `FIELD:ID` for each change of a label that it has seen.
    shelf: str = ACTIVE

    def writes_of(self, *fields: str) -> frozenset[str]:
        return frozenset(write for write in self.writes if write.partition(":")[0] in fields)


class Tombstone(NamedTuple):
    """The record that a life has ended. That of a move ends only one `place` of it."""

    address: Address
    kind: str
    life: str
    place: str = ""
    seen: frozenset[str] = frozenset()  # The writes of the pin and the last day that it knew of.


class Cell(NamedTuple):
    """A memory with its version."""

    entry: Entry
    version: Version


class Side(NamedTuple):
    """All memories and tombstones of this machine, or of the repository."""

    cells: Mapping[Address, Cell]
    tombstones: frozenset[Tombstone]


def merge(ours: Side, theirs: Side) -> Side:
    """Return what both sides are to have. `ours` is of the machine that syncs second."""
    index = TombstoneIndex(tombstones := ours.tombstones | theirs.tombstones)
    copies = [
        _Copy(address, cell, side is ours, index.survivors(address, cell.version))
        for side in (theirs, ours)
        for address, cell in side.cells.items()
    ]
    living = {tag.life for copy in copies for tag in copy.tags}
    at_address: dict[Address, list[_Copy]] = defaultdict(list)
    superseded: dict[str, list[_Copy]] = defaultdict(list)
    for copy in copies:
        if tags := copy.tags or index.spared_by_renewal(copy.address, copy.cell, living):
            at_address[copy.address].append(copy._replace(tags=tags))
        else:
            for tag in copy.cell.version.tags:
                superseded[tag.life].append(copy)
    cells = {}
    for address, alive in at_address.items():
        tags = frozenset().union(*(copy.tags for copy in alive))
        # Labels follow a move or a rewording, so the copies that those left behind have a say.
        left = [copy for tag in sorted(tags) for life in tag.lives for copy in superseded[life]]
        labelled = [copy.as_labels_of(alive[0].cell.entry) for copy in left]
        cell = reduce(
            _merge_labels, [c.cell for c in sorted(alive + labelled, key=lambda c: c.is_ours)]
        )
        if tags := frozenset(tag for tag in tags if not index.has_expired(tag, cell)):
            cells[address] = cell._replace(version=cell.version._replace(tags=tags))
    return Side(cells, tombstones)


class _Copy(NamedTuple):
    """One side's copy of a memory."""

    address: Address
    cell: Cell
    is_ours: bool
    tags: frozenset[Tag]  # Those that have not ended.

    def as_labels_of(self, entry: Entry) -> "_Copy":
        return self._replace(cell=self.cell._replace(entry=entry.restamped(self.cell.entry.stamp)))


class TombstoneIndex:
    """Tombstones, indexed by life and by address, to tell which tags have ended."""

    def __init__(self, tombstones: Iterable[Tombstone]) -> None:
        self._of_life: dict[str, set[Tombstone]] = defaultdict(set)
        self._at: dict[Address, set[Tombstone]] = defaultdict(set)
        for tombstone in tombstones:
            self.add(tombstone)

    def add(self, tombstone: Tombstone) -> None:
        self._of_life[tombstone.life].add(tombstone)
        self._at[tombstone.address].add(tombstone)

    def at(self, address: Address) -> list[Tombstone]:
        return [*self._at.get(address, ()), *self._at.get(Address(address.slot, address.id), ())]

    def of(self, life: str, *kinds: str) -> list[Tombstone]:
        return [t for t in self._of_life.get(life, ()) if t.kind in (kinds or KINDS)]

    def endings(self, address: Address, tag: Tag) -> set[str]:
        """Return the kinds of the tombstones that are meant for `tag`."""
        own = [t for t in self.of(tag.life) if t.kind != MOVED or t.place == tag.place]
        unseen = [t for t in self.at(address) if t.life not in tag.seen] if tag.rank else []
        return {t.kind for t in own} | {t.kind for t in unseen if t.kind in YIELDS_TO[tag.rank]}

    def survivors(self, address: Address, version: Version) -> frozenset[Tag]:
        """Return the tags that have not ended. Expiry depends on the merged labels, so it waits."""
        return frozenset(tag for tag in version.tags if self.endings(address, tag) <= {EXPIRED})

    def has_expired(self, tag: Tag, cell: Cell) -> bool:
        return any(not _is_renewed(cell, t.seen) for t in self.of(tag.life, EXPIRED))

    def spared_by_renewal(self, address: Address, cell: Cell, living: set[str]) -> frozenset[Tag]:
        """Return the tags that stay because the memory was renewed.

        A renewed memory stays where it was, if its old copy was moved and has then expired.
        """
        return frozenset(
            tag
            for tag in cell.version.tags
            if tag.life not in living
            and self.endings(address, tag) == {MOVED, EXPIRED}
            and all(_is_renewed(cell, t.seen) for t in self.of(tag.life))
        )


def _is_renewed(cell: Cell, seen: frozenset[str]) -> bool:
    """Tell whether the memory has a pin or a last day that is not among the `seen` writes."""
    fields = ("until", "pinned") if cell.entry.stamp.pinned else ("until",)
    return not cell.version.writes_of(*fields) <= seen


def _merge_labels(theirs: Cell, ours: Cell) -> Cell:
    """Take each label from the side that has seen all that the other did to it."""
    if ours == theirs:
        return ours
    mine, other = (
        dict(zip(FIELDS, values(cell.entry, cell.version.shelf), strict=True))
        for cell in (ours, theirs)
    )
    chosen = dict(other)
    for field in FIELDS:
        my_writes, other_writes = (c.version.writes_of(BORN, field) for c in (ours, theirs))
        if my_writes > other_writes:
            chosen[field] = mine[field]
        elif not my_writes <= other_writes:
            was_set = not ours.version.writes_of(field) <= other_writes
            chosen[field] = _resolve_conflict(field, mine[field], other[field], was_set=was_set)
    shelf, body = chosen.pop("archived"), chosen.pop("body")
    for one, evicting in ((ours, theirs), (theirs, ours)):
        is_wanted = one.version.shelf == ACTIVE and _is_renewed(one, evicting.version.writes)
        if shelf == EVICTED and is_wanted:
            shelf = ACTIVE
    entry = (theirs if body == theirs.entry.body else ours).entry.restamped(Stamp(**chosen))
    return Cell(entry, Version(frozenset(), ours.version.writes | theirs.version.writes, shelf))


def _resolve_conflict(field: str, mine: Any, other: Any, *, was_set: bool) -> Any:
    """Choose between two values of a label that both sides changed.

    The one that leaves the memory in use wins; else ours, unless we never had that label.
    """
    if field == "pinned":
        return mine or other
    if field == "until":
        return mine and other and max(mine, other)
    if field in ("archived", "auto"):
        return min(mine, other)
    return mine if mine or was_set else other


def new_wording_conflicts(before: Side, after: Side) -> list[list[Address]]:
    """Return the groups of wordings that come from one memory, and have not met before."""
    known = _rivals(before)
    return [sorted(group) for group in _rivals(after) if not any(group <= old for old in known)]


def _rivals(side: Side) -> list[frozenset[Address]]:
    families: dict[str, set[Address]] = defaultdict(set)
    for address, cell in side.cells.items():
        for tag in cell.version.tags:
            families[tag.lives[0]].add(address)
    groups = (frozenset(group) for group in families.values() if len({a.id for a in group}) > 1)
    return sorted(set(groups), key=sorted)


def reworded_though_deleted(side: Side) -> set[Address]:
    """Return the rewordings of memories that another machine deleted without having seen them."""
    deleted = {t.life for t in side.tombstones if t.kind == DELETED}
    return {
        address
        for address, cell in side.cells.items()
        if any(deleted.intersection(tag.past) for tag in cell.version.tags)
    }
