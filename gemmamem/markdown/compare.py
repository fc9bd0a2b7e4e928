"""Compares two versions of a document, and copies the changed memories for history and undo."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from gemmamem.credentials import find_credentials
from gemmamem.language.similarity import likeness, topic
from gemmamem.markdown.document import Document, Item, differing_items, entry_of
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.headings import headings_key
from gemmamem.markdown.markers import PRETTIER_IGNORE
from gemmamem.markdown.redaction import without_credentials


class Difference(NamedTuple):
    removed: list[Item]
    added: list[Item]


class Revision:
    """A document before and after a change."""

    def __init__(self, before: Document, after: Document) -> None:
        self.before, self.after = before, after

    @cached_property
    def difference(self) -> Difference:
        """The memories that were removed and added. One that only moved is in neither."""
        before, after = self.before, self.after
        removed, added = differing_items(before, after)
        # If memories only came, and none of them was there before, the others need not be read.
        if removed or before.duplicates_of([item.entry for item in added]):
            had, has = Counter(before.entries), Counter(after.entries)
            removed = _surplus(before.items, after.entries, had - has)
            added = _surplus(after.items, before.entries, has - had)
        return Difference(removed, added)


class Anchor(NamedTuple):
    """A line near a memory, by which an undo finds its old place.

    Only a checksum of the line is stored, so that history holds no other text.
    """

    side: str  # "above", "below" or "heading".
    checksum: int
    nth: int  # Which of the lines with that text, from zero.
    blanks: int = 0  # Between it and the memory.


class Copy(NamedTuple):
    """A memory as it stood in a file."""

    id: str
    lines: str  # Its exact text, but for credentials.
    line: int
    equals: int  # How many items just like it the file had before the change.
    has_twin: bool = False  # A duplicate stayed when it left.
    became: str = ""  # The id of the wording that replaced it.
    anchors: Sequence[Anchor] = ()  # Empty where that wording took its place.
    under: Sequence[str] | None = None  # None where it is not known, as in format 1.

    @property
    def entry(self) -> Entry:
        return entry_of(self.lines).with_under(self.under or ())

    def is_under(self, under: Sequence[str] | None) -> bool:
        """Tell whether the memory stood under these headings. Unknown headings match any."""
        return (
            self.under is None or under is None or headings_key(self.under) == headings_key(under)
        )


def changed_copies(
    revision: Revision, became: Mapping[str, str] | None
) -> tuple[list[Copy], list[Copy]]:
    """Return history's copies of the memories that left, and of those that came.

    `became` maps the id of each reworded memory to its new one. With None, that is guessed.
    """
    before, after, difference = revision.before, revision.after, revision.difference
    left = _unless_in(difference.removed, difference.added)
    came = _unless_in(difference.added, difference.removed)
    changed = [item.entry for item in (*left, *came)]
    counts_before = Counter(item.entry for item in before.duplicates_of(changed))
    if became is None:
        became = rewordings([item.entry for item in left], [item.entry for item in came])
    unmatched = {item.entry.id: item for item in came}
    successors = {
        item.lines.start: _lines(after, unmatched.pop(became[item.entry.id]))
        for item in left
        if became.get(item.entry.id) in unmatched
    }
    anchors = _anchors(before, left, successors) if left else {}
    after_twins = after.duplicates_of([item.entry for item in left]) if left else []
    staying = {item.entry.key for item in after_twins if counts_before[item.entry]}

    def copy(document: Document, item: Item) -> Copy:
        lines = without_credentials("".join(_lines(document, item)))
        under = None if find_credentials(" ".join(item.entry.under)) else item.entry.under
        return Copy(
            item.entry.id, lines, item.lines.start + 1, counts_before[item.entry], under=under
        )

    removed = [
        copy(before, item)._replace(
            has_twin=item.entry.key in staying,
            became=became.get(item.entry.id, ""),
            anchors=anchors.get(item.lines.start, ()),
        )
        for item in left
    ]
    return removed, [copy(after, item) for item in came]


def rewordings(left: Sequence[Entry], came: Sequence[Entry]) -> dict[str, str]:
    """Guess which added memory is the new wording of each removed one, and map their ids.

    An edit by hand keeps the id, or most words, or the stamp and some words.
    """
    became = {id: id for id in {entry.id for entry in left} & {entry.id for entry in came}}
    old_topics, new_topics = (
        [(entry, topic(entry.text)) for entry in entries if entry.id not in became][:200]
        for entries in (left, came)
    )
    for old, words in old_topics:
        scores = {
            new.id: likeness(words, other) * (3 if new.comment == old.comment != "" else 1)
            for new, other in new_topics
            if new.id not in became.values()
        }
        best = max(scores, key=scores.__getitem__, default="")
        if best and scores[best] > 0.6:
            became[old.id] = best
    return became


def checksum(line: str) -> int:
    return zlib.crc32(line.strip().encode(errors="replace")) & 0xFFFFFF


def _lines(document: Document, item: Item) -> list[str]:
    return document.lines[item.lines.start : item.lines.stop]


def _unless_in(items: Sequence[Item], others: Sequence[Item]) -> list[Item]:
    """Return the `items` that `others` lack, whatever headings they stand under.

    A memory whose heading was changed is neither removed nor added.
    """
    twins = Counter((item.entry.body, item.entry.comment) for item in others)
    found = []
    for item in items:
        twins[item.entry.body, item.entry.comment] -= 1
        if twins[item.entry.body, item.entry.comment] < 0:
            found.append(item)
    return found


def _surplus(items: Sequence[Item], others: Sequence[Entry], extra: Counter[Entry]) -> list[Item]:
    """Return the `extra` items. Of equal ones, those that break the order of `others`."""
    keys = {entry.key for entry in extra}
    found = [item for item in items if item.entry.key in keys and item.entry in extra]
    if len(found) == extra.total():
        return found
    remaining = Counter(item.entry for item in items)
    shared = [entry for entry in reversed(others) if entry in remaining]
    found = []
    for item in items:
        entry = item.entry
        if shared[-1:] == [entry] and remaining[entry] > extra[entry]:
            shared.pop()
        elif extra[entry]:
            extra[entry] -= 1
            found.append(item)
        remaining[entry] -= 1
    return found


def _anchors(
    document: Document, left: Sequence[Item], successors: Mapping[int, list[str]]
) -> dict[int, list[Anchor]]:
    """Return, by each item's first line, the lines around it that outlast the change."""
    lines = [[line] for line in document.lines]
    for _, span in left:
        lines[span.start : span.stop] = [successors.get(span.start, []), *([] for _ in span[1:])]
    anchors: dict[int, list[Anchor]] = {item.lines.start: [] for item in left}
    headings = {block.lines.start for block in document.outline.blocks if block.level}
    seen: Counter[str] = Counter()
    above, blanks = "", 0
    heading: list[Anchor] = []
    waiting: list[int] = []

    def anchor(side: str, text: str, gap: int = 0) -> Anchor:
        return Anchor(side, checksum(text), seen[text] - 1, gap)

    for number, group in enumerate(lines):
        if number in anchors and not group:
            anchors[number] = [anchor("above", above, blanks), *heading]
            waiting.append(number)
        for text in map(str.strip, group):
            if not text:
                blanks += 1
            if text in ("", PRETTIER_IGNORE):  # That mark comes and goes with its list.
                continue
            seen[text] += 1
            for start in waiting:
                anchors[start].insert(1, anchor("below", text, blanks - anchors[start][0].blanks))
            above, blanks, waiting = text, 0, []
            if number in headings:
                heading = [anchor("heading", text)]
    return anchors
