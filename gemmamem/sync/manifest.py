"""Reads and writes `gemmamem.json`, the manifest of the sync repository.

It says whose files the repository holds, and has the versions and tombstones of their memories. The
replica stores versions and tombstones in the same notation.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from gemmamem.errors import RefusedError
from gemmamem.sync.merge import (
    DELETED,
    EVICTED,
    KINDS,
    YIELDS_TO,
    Address,
    Tag,
    Tombstone,
    Version,
)
from gemmamem.sync.regrouping import Owner, new_token, owners_from

NAME, FORMAT = "gemmamem.json", 2
TAG_DIGITS = 12
_SLOT = re.compile(r"projects/[a-z0-9-]{1,80}")
_PUSH = re.compile(r"[0-9]{10}-[0-9a-f]+")


class Manifest(NamedTuple):
    id: str
    squashes: int
    pushes: dict[str, str]  # For each machine, the token of its last push. Later ones sort later.
    projects: dict[str, Owner]
    memories: dict[Address, Version] | None  # Format 1 has none.
    tombstones: frozenset[Tombstone]
    prose: dict[str, list[str]]  # The ids of the last versions of each file's prose.
    overruled: frozenset[str]  # A digest of each line of prose that lost a conflict.

    def text(self) -> str:
        data = self._asdict() | {
            "projects": {slot: owner.as_json() for slot, owner in sorted(self.projects.items())},
            "memories": by_slot((a, version_text(v)) for a, v in (self.memories or {}).items()),
            "tombstones": by_slot((t.address, tombstone_text(t)) for t in self.tombstones),
            "prose": {name: " ".join(ids) for name, ids in sorted(self.prose.items())},
        }
        return json.dumps({"format": FORMAT} | data, indent=1, default=sorted) + "\n"


def parse(data: bytes | None, names: list[str], address: str) -> Manifest:
    """Return the manifest in `data`, or a new one if the repository has no files (`names`)."""
    if not names:
        return Manifest(new_token(), 0, {}, {}, {}, frozenset(), {}, frozenset())
    if data is None:
        raise RefusedError(
            f"{address} holds something else. Sync needs an empty repository of its own."
        )
    try:
        loaded = json.loads(data)
        if loaded["format"] > FORMAT:
            raise RefusedError(f"{address} has format {loaded['format']}. Upgrade gemmamem.")
        projects, pushes = owners_from(loaded["projects"]), dict(loaded["pushes"])
        slots_are_valid = all(map(_SLOT.fullmatch, projects))
        if not (slots_are_valid and all(map(_PUSH.fullmatch, pushes.values()))):
            raise ValueError
        if "deleted" in loaded:  # Format 1.
            memories, tombstones = None, frozenset(map(from_mark, loaded["deleted"]))
        else:
            memories = {a: version_from(text) for a, text in rows(loaded["memories"])}
            tombstones = frozenset(tombstone_from(*row) for row in rows(loaded["tombstones"]))
        prose = {name: ids.split() for name, ids in loaded.get("prose", {}).items()}
        overruled = frozenset(map(str, loaded.get("overruled", ())))
        id, squashes = str(loaded["id"]), int(loaded["squashes"])
        return Manifest(id, squashes, pushes, projects, memories, tombstones, prose, overruled)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise RefusedError(
            f"{NAME} in {address} is damaged. Revert it to an earlier commit."
        ) from None


def token_after(*earlier: str) -> str:
    """Return the token for a machine's next push."""
    return f"{int(max(earlier)[:10] or 0) + 1:010}-{new_token()}"


def id_for(*parts: object) -> str:
    """Return an id on which all machines agree."""
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:TAG_DIGITS]


def from_mark(mark: str) -> Tombstone:
    """Return the tombstone for a deletion of format 1: a slot, a memory's id and a time."""
    slot, id, _ = mark.split()
    return Tombstone(Address(slot, id), DELETED, id_for(mark))


def by_slot(texts: Iterable[tuple[Address, str]]) -> dict[str, list[str]]:
    """Return the stored form of the texts: sorted lines of `KEY TEXT` for each slot."""
    slots: dict[str, list[str]] = {}
    for (slot, key), text in sorted(texts):
        slots.setdefault(slot, []).append(f"{key} {text}")
    return slots


def rows(slots: dict[str, Any]) -> Iterable[tuple[Address, str]]:
    """Yield each address and its text from the form that `by_slot` gives."""
    for slot, lines in slots.items():
        for line in lines:
            key, text = line.split(" ", 1)
            yield Address(slot, key), text


def version_text(version: Version) -> str:
    """Spell a version as words: its tags, its writes and its shelf."""
    tags = (
        "/".join([tag.life, tag.place, ",".join(tag.past), tag.rank, ",".join(tag.seen)]).rstrip(
            "/"
        )
        for tag in version.tags
    )
    return " ".join(filter(None, [*sorted(tags), *sorted(version.writes), version.shelf]))


def version_from(text: str) -> Version:
    tags, writes, shelf = set(), set(), ""
    for word in text.split():
        if word in ("archived", EVICTED):
            shelf = word
        elif ":" in word:
            writes.add(word)
        else:
            life, place, past, rank, seen, *_ = f"{word}////".split("/")
            if rank not in YIELDS_TO:
                raise ValueError(rank)
            tags.add(Tag(life, place, _ids(past), rank, _ids(seen)))
    if not tags:
        raise ValueError(text)
    return Version(frozenset(tags), frozenset(writes), shelf)


def _ids(text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split(",")))


def tombstone_text(tombstone: Tombstone) -> str:
    _, kind, life, place, seen = tombstone
    return " ".join([kind, f"{life}/{place}".rstrip("/"), *sorted(seen)])


def tombstone_from(address: Address, text: str) -> Tombstone:
    kind, tag, *seen = text.split()
    if kind not in KINDS:
        raise ValueError(kind)
    life, _, place = tag.partition("/")
    return Tombstone(address, kind, life, place, frozenset(seen))
