"""Brings the replica up to date with this machine's files.

The journal says what our commands did. What else differs from the files was done by hand.
"""

from collections.abc import Collection, Iterable, Mapping

from gemmamem.markdown.compare import rewordings
from gemmamem.merging.skeletons import pair_moved
from gemmamem.state.sync_journal import FORGET, Event, Step, fields_of, fingerprint
from gemmamem.sync.merge import (
    ACTIVE,
    ARCHIVED,
    DELETED,
    EVICTED,
    EXPIRED,
    IMPORTED,
    MOVED,
    PREEXISTING,
    REMOVED,
    YIELDS_TO,
    Address,
    Side,
    Tag,
    Tombstone,
    TombstoneIndex,
    Version,
)
from gemmamem.sync.replica import (
    Away,
    Found,
    Known,
    Replica,
    first_version,
    new_id,
)

_RANKS = {"import": IMPORTED, "extract": IMPORTED, "undo": PREEXISTING}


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
                known = self._known.get(address) or first_version((), came[address].after)
                tags = known.version.tags | {Tag(away.life, new_id())}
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
            self._add_tombstone(Tombstone(address, DELETED, new_id()))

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
                new_id(), rank=IMPORTED if stale or fields_of(labels)["auto"] else PREEXISTING
            )
            self._known[address] = first_version(twin.version.tags if twin else [tag], labels)

    def _copy_in_repository(self, address: Address, labels: str) -> Known | None:
        """Return the repository's memory with the same words and time, if it has one.

        Then ours is a copy of it, as from dotfiles, and no new `add`.
        """
        twin = Known.of(self._theirs.cells[address]) if address in self._theirs.cells else None
        return twin if twin and _created(twin.fingerprint) == _created(labels) else None

    def _save(self, address: Address, labels: str, rank: str = "") -> None:
        """Record a new saving of the memory, which no earlier removal has seen."""
        seen = {t.life for t in self._index.at(address) if t.kind in YIELDS_TO[rank]}
        tag = Tag(new_id(), rank=rank, seen=tuple(sorted(seen)))
        if known := self._known.get(address):
            tags, writes, shelf = known.version
            if any(t.life in self._new_lives and not self._index.of(t.life) for t in tags):
                return  # No removal can have seen that one either.
            if shelf == ACTIVE:
                writes |= {f"archived:{tag.life}"}
            self._known[address] = known._replace(version=Version(tags | {tag}, writes, shelf))
        else:
            self._known[address] = first_version([tag], labels)
        if not rank:
            self._new_lives.add(tag.life)

    def _relabel(self, address: Address, labels: str, *, lapsed: bool = False) -> None:
        """Record a write for each label that has changed."""
        (tags, writes, shelf), before = self._known[address]
        if labels != before:
            old, new = fields_of(before), fields_of(labels)
            writes |= {f"{name}:{new_id()}" for name in new if new[name] != old[name]}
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
            Tag(tag.life, new_id(), tag.past) if is_move else Tag(new_id(), past=tag.lives)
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
                self._add_tombstone(Tombstone(address, DELETED, new_id()))

    def _delete(self, lives: Iterable[str]) -> None:
        """Mark each place where these have been, so that every history there is erased too."""
        for tombstone in [t for life in lives for t in self._index.of(life)]:
            self._add_tombstone(Tombstone(tombstone.address, DELETED, tombstone.life))

    def _add_tombstone(self, tombstone: Tombstone) -> None:
        self._new_tombstones.add(tombstone)
        self._index.add(tombstone)
        self._replica.tombstones.add(tombstone)


def _by_address(event: Event, slots: Mapping[str, str]) -> dict[Address, Step]:
    """Return one step for each memory, though the event may touch its copies in two clones."""
    steps: dict[Address, Step] = {}
    for step in (step for step in event.steps if step.place in slots):
        twin = steps.get(address := Address(slots[step.place], step.key), step)
        steps[address] = step._replace(
            before=step.before or twin.before, after=step.after or twin.after
        )
    return steps


def _created(fingerprint: str) -> str:
    return fields_of(fingerprint)["created"]
