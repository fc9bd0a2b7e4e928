"""When one copy of a fact adds nothing to another."""

from collections.abc import Iterable, Sequence

from gemmamem.text.entries import NEWEST, Entry
from gemmamem.text.stamps import Stamp


def lasts_as_long(one: Entry, other: Entry) -> bool:
    return (one.stamp.until or NEWEST) >= (other.stamp.until or NEWEST)


def adds_nothing(copy: Entry, keeper: Entry) -> bool:
    """A copy is needed if it alone is pinned, outlasts the other, or has a cue of its own."""
    mine, other = copy.stamp, keeper.stamp
    lasts = lasts_as_long(keeper, copy)
    return lasts and other.pinned >= mine.pinned and set(other.cues) >= set(mine.cues)


def joined_stamp(held: Entry, arriving: Entry) -> Stamp:
    """When two copies become one, it has the pin and the cues of both, and lasts as the longer."""
    old, new = held.stamp, arriving.stamp
    stamp = new if arriving.comment else old
    cues = tuple(dict.fromkeys((*new.cues, *old.cues)))
    return stamp._replace(
        created=stamp.created or (old.created if cues else None),  # Cues count only after a date.
        category=new.category or old.category,
        pinned=new.pinned or old.pinned,
        until=new.until and old.until and max(new.until, old.until),
        cues=cues,
    )


def joined(entries: Iterable[Entry]) -> list[Entry]:
    """Return the first copy of each memory, with what the others' stamps add."""
    found: dict[str, Entry] = {}
    for entry in entries:
        first = found.setdefault(entry.key, entry)
        if first is not entry:
            found[entry.key] = first.restamped(joined_stamp(entry, first))
    return list(found.values())


def extra_copies(copies: Sequence[Entry], today: str) -> list[int]:
    """Given one file's copies of a fact, return the positions of those that can go."""
    kept: list[int] = []
    live = [n for n, copy in enumerate(copies) if not copy.stamp.has_expired(today)]
    for number in live or range(len(copies)):
        if not any(adds_nothing(copies[number], copies[n]) for n in kept):
            kept = [n for n in kept if not adds_nothing(copies[n], copies[number])] + [number]
    return [number for number in range(len(copies)) if number not in kept]
