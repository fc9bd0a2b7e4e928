"""Gives each project here a slot, also when the files that shared one have become two projects.

A slot must not hand one project's memories to another. So it follows its project to a new remote,
unless another machine still uses it, and it is closed when its files here part.
"""

import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.project.identity import Identity, WideIdentity
from gemmamem.project.private import slugify


class Owner(NamedTuple):
    """The project whose private file a slot holds.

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


@dataclass(eq=False)
class Group:
    """The private folders that one project has on this machine, for one of its folders."""

    identity: Identity
    inner: str
    top: Path  # One of its checkouts.
    remotes: set[str]  # All remotes of all of them.
    slugs: list[str] = field(default_factory=list)  # Empty if it has no private folder yet.
    is_synced: bool = True

    @property
    def owner(self) -> Owner:
        return Owner(self.identity.portable, self.inner)

    def fits(self, owner: Owner) -> bool:
        """Tell whether the slot of `owner` is this project's, or under format 1 may have been."""
        if owner.inner != self.inner:
            return False
        if owner.formerly:
            return owner.formerly.may_be(self.identity)
        return owner.identity.matches(self.identity)


class Split(NamedTuple):
    """A new slot that starts as a copy of an old one, less what only `others` hold."""

    old: str
    new: str
    group: Group
    others: list[Group]


class Regrouping:
    """Assigns slots to `groups`, with the outcome in its public attributes.

    `members` has the groups whose files each slot was last synced with, and `last_seen` each
    slot's owner at that time. `has_news` tells whether another machine has changed a slot since.
    """

    def __init__(
        self,
        groups: Sequence[Group],
        owners: Mapping[str, Owner],
        members: Mapping[str, list[Group]],
        last_seen: Mapping[str, Owner],
        has_news: Callable[[str], bool],
    ) -> None:
        self.owners = dict(owners)
        self.splits: list[Split] = []
        self.warnings: list[str] = []
        self._has_news = has_news
        groups = [group for group in groups if group.is_synced]
        used = [slot for slot in owners if any(g.is_synced for g in members.get(slot, ()))]
        for slot in used:
            self._reconsider(slot, members[slot], last_seen.get(slot, owners[slot]))
        for slot, owner in owners.items():
            if owner.formerly and not members.get(slot):
                candidates = [g for g in groups if g.fits(owner) and not self._slot_for(g)]
                self._share_out(slot, candidates)
        for group in groups:
            if group.slugs and not self._slot_for(group):
                self._open(group, _digest(group.owner.as_json()))
        self.slots = {name: group for group in groups if (name := self._slot_for(group))}
        #: The slots that files here were synced with, and no longer are.
        self.left = [slot for slot in used if self.slots.get(slot) not in members[slot]]

    def _slot_for(self, group: Group) -> str | None:
        wanted = group.owner
        return next((slot for slot, owner in self.owners.items() if owner == wanted), None)

    def _open(self, group: Group, suffix: str) -> str:
        """Make a slot for `group`, and return its name."""
        name = slugify(Path(group.slugs[0]) if group.slugs else group.top)[:60]
        slot = f"projects/{name}-{suffix}"
        if slot in self.owners:  # It was this project's before, and is closed or another's now.
            return self._open(group, _digest(slot))
        self.owners[slot] = group.owner
        return slot

    def _close(self, slot: str) -> None:
        self.owners[slot] = Owner(Identity(), self.owners[slot].inner)

    def _split(self, slot: str, group: Group, others: list[Group]) -> None:
        # Its base is saved before the push, so no other machine may come upon the same name.
        self.splits.append(Split(slot, self._open(group, new_token()[:8]), group, others))

    def _reconsider(self, slot: str, members: list[Group], then: Owner) -> None:
        """Decide what becomes of a slot that files here were synced with."""
        owner, [first, *rest] = self.owners[slot], members
        strangers = _unknown_remotes(then, members)
        if rest and (owner == then or any(group.fits(owner) for group in members)):
            self._close(slot)
            for group in members:
                if group.is_synced and group.fits(owner) and not self._slot_for(group):
                    self._split(slot, group, [other for other in members if other is not group])
        elif owner.formerly:
            self._hand_over(slot, first)
        elif owner.identity and not first.fits(owner):
            if owner == then and not self._has_news(slot):
                self._hand_over(slot, first)
            else:
                strangers.add(owner.identity.remote or slot)
        self._warn(members, strangers)

    def _hand_over(self, slot: str, group: Group) -> None:
        """Give a slot to `group`, or close it if that has one already."""
        if self._slot_for(group):
            self._close(slot)
        else:
            self.owners[slot] = group.owner

    def _share_out(self, slot: str, groups: list[Group]) -> None:
        """Give a slot of format 1, which this machine never synced, to those it may be of."""
        if not groups:
            return
        owner = self.owners[slot]
        strangers = _unknown_remotes(owner, groups)
        self._warn(groups, strangers)
        if len(groups) == 1 and not strangers:
            self._hand_over(slot, groups[0])
            return
        for group in groups:
            self._split(slot, group, [])
        if strangers:
            rest = owner.formerly._replace(remotes=frozenset(strangers))
            self.owners[slot] = owner._replace(formerly=rest)
        else:
            self._close(slot)

    def _warn(self, groups: list[Group], strangers: set[str]) -> None:
        names = [group.identity.remote or str(group.top) for group in groups]
        *others, last = dict.fromkeys([*names, *sorted(strangers)])
        if others:
            self.warnings.append(
                f"Sync took {', '.join(others)} and {last} for one project, and now keeps their "
                "private memories apart. What it has already mixed is kept, so look through them."
            )


def owners_from(data: dict[str, Any]) -> dict[str, Owner]:
    return {slot: Owner.from_json(owner) for slot, owner in data.items()}


def new_token() -> str:
    return os.urandom(8).hex()


def _unknown_remotes(owner: Owner, groups: list[Group]) -> set[str]:
    """Return the remotes that format 1 recorded for a slot, and that none of `groups` has."""
    return set(owner.formerly.remotes).difference(*(group.remotes for group in groups))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]
