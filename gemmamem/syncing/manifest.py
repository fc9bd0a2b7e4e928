"""`gemmamem.json`, which makes a repository a sync repository and says whose files it holds."""

import json
import os
import re
from typing import Any, NamedTuple

from gemmamem.errors import RefusedError
from gemmamem.places.discovery import archive_name
from gemmamem.places.identity import Identity, WideIdentity

NAME, FORMAT, GLOBAL = "gemmamem.json", 2, "global"
_SLOT = re.compile(r"projects/[a-z0-9-]{1,80}")
_PUSH = re.compile(r"[0-9]{10}-[0-9a-f]+")


class Owner(NamedTuple):
    """Whose private file a folder of the repository holds.

    With neither `identity` nor `formerly` the slot is closed: all of its files have left it.
    """

    identity: Identity
    inner: str  # The folder in that repository.
    #: Of a slot in which format 1 may have put several projects. No file is synced with it.
    formerly: WideIdentity = WideIdentity()

    @property
    def is_closed(self) -> bool:
        return not (self.identity or self.formerly)

    def as_json(self) -> dict[str, Any]:
        remote, first_commit, _ = self.identity
        data = {"remote": remote, "first_commit": first_commit, "folder": self.inner}
        return data | ({"formerly": self.formerly.as_json()} if self.formerly else {})

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Owner":
        inner = data["folder"]
        if inner != "." and re.search(r"(?i)(^|/)(\.{0,2}|\.git)(/|$)|[\\:\x00-\x1f]", inner):
            raise ValueError(inner)
        if "remotes" in data:  # Format 1.
            wide = WideIdentity.from_json(data)
            narrowed = wide.narrowed.portable
            return cls(narrowed, inner) if narrowed else cls(narrowed, inner, wide)
        identity = Identity(str(data["remote"]), str(data["first_commit"]))
        if "formerly" in data:
            return cls(identity, inner, WideIdentity.from_json(data["formerly"]))
        return cls(identity, inner)


class Mark(NamedTuple):
    """A memory that was deleted for good. It holds no text."""

    slot: str
    id: str
    time: float

    @property
    def key(self) -> str:
        return f"{self.slot} {self.id} {self.time}"

    @classmethod
    def from_key(cls, key: str) -> "Mark":
        slot, id, time = key.split()
        return cls(slot, id, float(time))


class Manifest(NamedTuple):
    id: str
    squashes: int
    pushes: dict[str, str]  # For each machine, the token of its last push. Later ones sort later.
    projects: dict[str, Owner]
    deleted: list[Mark]
    overruled: list[str]  # A digest of each line of prose that gave way in a conflict.

    def are_other_projects(self, slot: str, other: str) -> bool:
        """Tell whether the two slots are of two projects, between which no memory can move."""
        one, two = (self.projects.get(name) for name in (slot, other))
        if slot == other or not (one and two) or one.is_closed or two.is_closed:
            return False
        return not one.identity.matches(two.identity)

    def text(self) -> str:
        projects = {slot: owner.as_json() for slot, owner in sorted(self.projects.items())}
        deleted = [mark.key for mark in self.deleted]
        data = {"format": FORMAT} | self._asdict() | {"projects": projects, "deleted": deleted}
        return json.dumps(data, indent=1) + "\n"


def owners_from(data: dict[str, Any]) -> dict[str, Owner]:
    return {slot: Owner.from_json(owner) for slot, owner in data.items()}


def new_token() -> str:
    return os.urandom(8).hex()


def token_after(*earlier: str) -> str:
    """Return the token for a machine's next push."""
    return f"{int(max(earlier)[:10] or 0) + 1:010}-{new_token()}"


def parse(data: bytes | None, names: list[str], address: str) -> Manifest:
    if not names:
        return Manifest(new_token(), squashes=0, pushes={}, projects={}, deleted=[], overruled=[])
    if data is None:
        raise RefusedError(
            f"{address} holds something else. Sync needs an empty repository of its own."
        )
    try:
        loaded = json.loads(data)
        if loaded["format"] > FORMAT:
            raise RefusedError(f"{address} has format {loaded['format']}. Upgrade gemmamem.")
        projects = owners_from(loaded["projects"])
        if not all(map(_SLOT.fullmatch, projects)):
            raise ValueError
        marks = list(map(Mark.from_key, loaded["deleted"]))
        pushes = dict(loaded["pushes"])
        if not all(map(_PUSH.fullmatch, pushes.values())):
            raise ValueError
        overruled = list(map(str, loaded.get("overruled", ())))
        id, squashes = str(loaded["id"]), int(loaded["squashes"])
        return Manifest(id, squashes, pushes, projects, marks, overruled)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise RefusedError(
            f"{NAME} in {address} is damaged. Revert it to an earlier commit."
        ) from None


def slot_of(name: str) -> str:
    return name.rpartition("/")[0]


def file_names(slot: str) -> tuple[str, str]:
    """Return the names of a slot's memory file and archive. They are the same on any machine."""
    name = f"{slot}/GEMINI.md" if slot == GLOBAL else f"{slot}/MEMORY.md"
    return name, archive_name(name)
