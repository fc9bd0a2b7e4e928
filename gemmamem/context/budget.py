"""Fits a document into a number of tokens by dropping whole memories."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.context.parts import Part
from gemmamem.context.render import Place, Section, render, repeats, section
from gemmamem.text.entries import oldest_first
from gemmamem.text.stamps import Stamp
from gemmamem.text.tokens import estimate_tokens


class Fitted(NamedTuple):
    text: str
    left_out: list[Place]


def fit(
    parts: Sequence[Part],
    root: Path,
    budget: int | None = None,
    today: str = "",
    section: Section = section,
) -> Fitted:
    """Drop as few memories as will do. Rules and pinned memories stay, even over the budget.

    What has expired by `today` is dropped anyway. A snapshot gives none, so no date affects it.
    """
    gone = expired(parts, today)
    repeated = repeats(parts, gone)
    if budget is None:
        return Fitted(render(parts, root, [*gone, *repeated], section), [])
    order = [place for place in _drop_order(parts, repeated) if place not in gone]

    def without(count: int) -> str:
        return render(parts, root, [*gone, *repeated, *order[:count]], section)

    count = bisect_left(
        range(len(order)), True, key=lambda n: estimate_tokens(without(n)) <= budget
    )
    return Fitted(without(count), order[:count])


def expired(parts: Sequence[Part], today: str) -> set[Place]:
    return {
        (number, position)
        for number, part in enumerate(parts)
        for position, day in part.loaded.summary.last_days.items()
        if today and Stamp(until=day).has_expired(today)
    }


def by_worth(parts: Sequence[Part], repeated: dict[Place, Place]) -> list[Place]:
    """Return the memories that repeat no other: pinned ones, then the nearest and newest."""
    pinned = [
        repeated.get((number, position), (number, position))
        for number, part in enumerate(parts)
        for position, item in enumerate(part.loaded.document.items)
        if item.entry.stamp.pinned
    ]
    return list(dict.fromkeys(reversed([*_drop_order(parts, repeated), *pinned])))


def _drop_order(parts: Sequence[Part], repeated: dict[Place, Place]) -> list[Place]:
    """The most distant file first. A repeated memory goes when its last copy would."""
    order: dict[Place, None] = {}
    pinned = set()
    for number, part in enumerate(parts):
        entries = part.loaded.document.entries
        places = {id(e): repeated.get((number, n), (number, n)) for n, e in enumerate(entries)}
        pinned |= {places[id(entry)] for entry in entries if entry.stamp.pinned}
        for entry in oldest_first(entries):
            order.pop(places[id(entry)], None)
            order[places[id(entry)]] = None
    return [place for place in order if place not in pinned]
