"""Merges the memories of three versions as sets."""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial

from gemmamem.language.similarity import likeness, topic
from gemmamem.markdown.edit import item_lines
from gemmamem.markdown.lines import bare, split_lines
from gemmamem.merging.skeletons import Bullet, Key, Version

#: Writes the two sides of a conflict.
Clash = Callable[[str, str], str]


def merge_sets(
    base: Version, ours: Version, theirs: Version, clash: Clash, ending: str
) -> dict[str, str]:
    """Return the text of each list, by its name."""
    kept: dict[Key, Bullet] = {}
    for key in {**ours.bullets, **theirs.bullets}:
        was, mine, other = (version.bullets.get(key) for version in (base, ours, theirs))
        if was and mine and other:
            kept[key] = max(mine, other, key=partial(_distance, was))
        elif not was:
            kept[key] = max(filter(None, (mine, other)), key=_labels)
    our_edits, their_edits = _edits(base, ours), _edits(base, theirs)
    for key in our_edits.keys() & their_edits.keys():
        mine, other = our_edits[key], their_edits[key]
        if _content(mine) != _content(other):
            kept.pop(other.key, None)
            kept[mine.key] = mine._replace(text=clash(mine.text, other.text), marker="")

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
        lists[name] = "".join(_joined(bullets, ending))
    return lists


def _distance(was: Bullet, now: Bullet) -> tuple[bool, bool]:
    """A change of words or stamp outweighs one of layout."""
    return _content(now) != _content(was), now.text != was.text


def _labels(bullet: Bullet) -> tuple[bool, bool]:
    return bullet.entry.stamp.pinned, bool(bullet.entry.stamp.category)


def _joined(bullets: list[Bullet], ending: str) -> Iterator[str]:
    """Bullets from two sides may differ in line ending, or in an indent that would nest one."""
    outermost = next((bullet.marker for bullet in bullets if bullet.marker), "")
    for number, bullet in enumerate(bullets):
        lines = [bare(line) for line in split_lines(bullet.text)]
        if _indent(bullet.marker) >= len(outermost) > 0:
            lines = item_lines(bullet.entry, outermost)
        if number > 0:
            yield ending * len(split_lines(bullet.gap))
        yield from (line + ending for line in lines)
        outermost = (
            bullet.marker
            if _indent(bullet.marker) < _indent(outermost) and bullet.marker
            else outermost
        )


def _indent(marker: str) -> int:
    return len(marker) - len(marker.lstrip())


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
            if kind == "replace":
                edits |= _paired([base.bullets[key] for key in gone], new)
    return edits


def _paired(gone: list[Bullet], new: list[Bullet]) -> dict[Key, Bullet]:
    """Pair each removed bullet with the most similar new one that has the same stamp."""
    topics = {bullet.key: topic(bullet.entry.text) for bullet in (*gone, *new)}
    pairs = [(g, n) for g in gone[:200] for n in new[:200] if g.entry.stamp == n.entry.stamp]
    pairs.sort(key=lambda pair: -likeness(topics[pair[0].key], topics[pair[1].key]))
    found: dict[Key, Bullet] = {}
    for old, bullet in pairs:
        if old.key not in found and bullet not in found.values():
            found[old.key] = bullet
    return found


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
