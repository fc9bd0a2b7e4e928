"""Merges the memories of three versions as sets."""

from collections.abc import Callable
from difflib import SequenceMatcher

from gemmamem.merging.skeletons import Bullet, Key, Version

#: Writes the two sides of a conflict.
Clash = Callable[[str, str], str]


def merge_sets(base: Version, ours: Version, theirs: Version, clash: Clash) -> dict[str, str]:
    """Return the text of each list, by its name."""
    kept: dict[Key, Bullet] = {}
    for key in {**ours.bullets, **theirs.bullets}:
        was, mine, other = (version.bullets.get(key) for version in (base, ours, theirs))
        if was and mine and other:
            kept[key] = other if mine.text == was.text else mine
        elif not was and (added := mine or other):
            kept[key] = added
    our_edits, their_edits = _edits(base, ours), _edits(base, theirs)
    for key in our_edits.keys() & their_edits.keys():
        mine, other = our_edits[key], their_edits[key]
        if _content(mine) != _content(other):
            kept.pop(other.key, None)
            kept[mine.key] = mine._replace(text=clash(mine.text, other.text))

    def home(key: Key) -> str:
        moved = key in ours.homes and ours.homes[key] != base.homes.get(key)
        return ours.homes[key] if moved or key not in theirs.homes else theirs.homes[key]

    lists = {}
    for name in dict.fromkeys(run.name for run in (*ours.runs, *theirs.runs)):
        first, second = ours.keys(name), theirs.keys(name)
        if first == base.keys(name):
            first, second = second, first
        first, second = (
            [k for k in keys if k in kept and home(k) == name] for keys in (first, second)
        )
        bullets = [kept[key] for key in _interleave(first, second, set(base.bullets))]
        lists[name] = "".join(b.gap * bool(n) + b.text for n, b in enumerate(bullets))
    return lists


def _content(bullet: Bullet) -> object:
    return bullet.entry.body, bullet.entry.stamp


def _edits(base: Version, side: Version) -> dict[Key, Bullet]:
    """Return what each memory of the base was edited into.

    A bullet with other words is an edit if it takes a removed one's place and keeps its stamp.
    """
    edits = {
        key: bullet
        for key, bullet in side.bullets.items()
        if key in base.bullets and _content(bullet) != _content(base.bullets[key])
    }
    for run in base.runs:
        before, after = base.keys(run.name), side.keys(run.name)
        for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            new = [side.bullets[key] for key in after[c:d] if key not in base.bullets]
            gone = [key for key in before[a:b] if key not in side.bullets]
            for key in gone if kind == "replace" else ():
                if new and new[0].entry.stamp == base.bullets[key].entry.stamp:
                    edits[key] = new.pop(0)
    return edits


def _interleave(first: list[Key], second: list[Key], old: set[Key]) -> list[Key]:
    """Put what only `second` has before the old memory that follows it there, else at the end.

    Stamps play no part in the order, so a snapshot, which has none, merges to the same order.
    """
    present = set(first)
    before: dict[Key, list[Key]] = {}
    waiting: list[Key] = []
    for key in second:
        if key not in present:
            waiting.append(key)
        elif key in old:
            before[key], waiting = waiting, []
    return [member for key in first for member in (*before.get(key, ()), key)] + waiting
