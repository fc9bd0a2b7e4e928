"""Puts memories back into a document as it is now: their own lines, in their old places."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gemmamem.markdown import placement, splicing
from gemmamem.markdown.compare import Anchor, Copy, checksum
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.lines import bare, is_blank, line_ending, split_lines
from gemmamem.markdown.markers import PRETTIER_IGNORE


class Returning(NamedTuple):
    """A memory that an undo brings back."""

    copy: Copy
    instead_of: Entry | None = None  # Its later wording, whose place it takes.
    behind: frozenset[int] = frozenset()  # The checksums of the items that it must follow,
    ahead_of: frozenset[int] = frozenset()  # and of those that it must precede.


class Restore(NamedTuple):
    """An edit that puts memories back."""

    memories: Sequence[Returning]


def put_back(document: Document, returning: Sequence[Returning]) -> Document:
    """Return the document with the memories back in their old places.

    Where a memory's old place or its own bullet no longer fits, it joins the end of its list.
    """
    plain = _appended(document, returning)
    expected = Counter((entry.text, entry.stamp) for entry in plain.entries)
    going = Counter(memory.instead_of.key for memory in returning if memory.instead_of)
    staying = Counter(entry.key for entry in document.entries) - going
    for anchored in (True, False):
        spaced = _Places(document).with_gaps(returning) if anchored else document
        result = document.revised(_spliced(spaced, returning, anchored))
        keys = Counter(entry.key for entry in result.entries)
        made = len(result.sections) - len(document.sections)
        if (
            Counter((entry.text, entry.stamp) for entry in result.entries) == expected
            and staying <= keys
            and splicing.keeps_headings(document, result, made)
        ):
            arrived = keys - staying
            misplaced = [memory for memory in returning if _is_misplaced(memory, arrived)]
            if not misplaced:
                return result
            rest = [memory for memory in returning if not _is_misplaced(memory, arrived)]
            return _appended(put_back(document, rest) if rest else document, misplaced)
    return plain


def _is_misplaced(memory: Returning, arrived: Counter[str]) -> bool:
    """Tell whether it has landed under other headings than it had."""
    is_known = memory.copy.under is not None and not memory.instead_of
    return is_known and not arrived[memory.copy.entry.key]


def _appended(document: Document, returning: Sequence[Returning]) -> Document:
    append = [memory.copy.entry for memory in returning if not memory.instead_of]
    replace = [(memory.instead_of, memory.copy.entry) for memory in returning if memory.instead_of]
    return splicing.apply(document, Splice(append=append, replace=replace))


def _spliced(document: Document, returning: Sequence[Returning], anchored: bool) -> str:
    lines, places = [*document.lines, ""], _Places(document)
    ending, spot = line_ending(lines), placement.plain_spot(document)
    endings = {line_ending([line]) for line in document.lines}
    spans = {item.entry: item.lines for item in document.items}
    inserts: dict[int, list[str]] = {}
    unplaced: list[str] = []
    for memory in returning:
        own = split_lines(memory.copy.lines)
        if endings and own[0] != bare(own[0]) and line_ending(own) not in endings:
            own = [bare(line) + ending for line in own]
        if memory.instead_of:
            span = spans[memory.instead_of]
            lines[span.start : span.stop] = [""] * len(span)
            inserts.setdefault(span.stop - 1, []).extend(own)
        elif anchored and (line := places.find(memory)) is not None:
            inserts.setdefault(line, []).extend(own)
        else:
            unplaced += own
    if unplaced:
        below = [ending] if not spot.last and lines[spot.line].strip() else []
        lead = (line + ending for line in spot.lead)
        inserts.setdefault(spot.line, []).extend([*lead, *unplaced, *below])
    result = [line for n, old in enumerate(lines) for line in (*inserts.get(n, ()), old) if line]
    ended = (line + ending if line == bare(line) else line for line in result[:-1])
    return document.bom + "".join(ended) + result[-1]


class _Places:
    """Finds the old places of memories in a document, by their anchors."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._numbers: dict[int, list[int]] = {checksum(""): [-1]}  # That is the file's start.
        for number, line in enumerate(document.lines):
            if line.strip():
                self._numbers.setdefault(checksum(line), []).append(number)
        self._items = {line: item.lines for item in document.items for line in item.lines}

    def with_gaps(self, returning: Sequence[Returning]) -> Document:
        """Return the document with the blank lines that went when these memories did."""
        lines = self._document.lines
        missing: dict[int, int] = {}
        for memory in returning:
            sides = {anchor.side: anchor for anchor in reversed(memory.copy.anchors)}
            above, below = sides.get("above"), sides.get("below")
            if not above or not above.blanks or (below and not below.blanks):
                continue
            if (start := self._beside(above._replace(blanks=0))) is not None:
                wanted = above.blanks + (below.blanks if below else 0)
                has = _leading_blanks(lines[start : start + wanted])
                stop = self._beside(below._replace(blanks=0)) if below else len(lines)
                if start + has == stop:
                    missing[start] = wanted - has
        if not any(missing.values()):
            return self._document
        ending = line_ending(lines)
        spaced = (ending * missing.get(n, 0) + line for n, line in enumerate([*lines, ""]))
        return self._document.revised(self._document.bom + "".join(spaced))

    def find(self, memory: Returning) -> int | None:
        """Return the line before which a memory goes, by the first anchor that still serves."""
        for anchor in memory.copy.anchors:
            line = self._beside(anchor)
            if line is not None and self._takes_memories(line):
                line = max([line, *(span.stop for span in self._spans(memory.behind))])
                return min([line, *(span.start for span in self._spans(memory.ahead_of))])
        return None

    def _spans(self, checksums: frozenset[int]) -> list[range]:
        """Return the items that these lines open, where they leave no doubt."""
        matches = (self._numbers.get(value, []) for value in checksums)
        lines = (numbers[0] for numbers in matches if len(numbers) == 1)
        return [self._items[line] for line in lines if line in self._items]

    def _beside(self, anchor: Anchor) -> int | None:
        lines, numbers = self._document.lines, self._numbers.get(anchor.checksum)
        if not numbers:
            return None
        number = numbers[min(anchor.nth, len(numbers) - 1)]
        if anchor.side == "heading":
            return placement.spot_under(self._document, number).line
        span = self._items.get(number, range(number, number + 1))
        if anchor.side == "above":
            gap = lines[span.stop : span.stop + anchor.blanks]
            line = span.stop + _leading_blanks(gap)
            return line + (self._document.visible[line : line + 1] == [PRETTIER_IGNORE])
        gap = lines[max(span.start - anchor.blanks, 0) : span.start]
        return span.start - _leading_blanks(gap[::-1])

    def _takes_memories(self, line: int) -> bool:
        """Tell whether the block above `line` belongs to a section."""
        blocks = self._document.outline.blocks
        count = bisect_right(blocks, line - 1, key=lambda block: block.lines.start)
        above = blocks[count - 1].lines.start if count else -1
        return self._document.whole or any(
            heading.lines.start <= above <= [heading, *below[-1:]][-1].lines.start
            for heading, below in self._document.sections
        )


def _leading_blanks(lines: Sequence[str]) -> int:
    return next((number for number, line in enumerate(lines) if not is_blank(line)), len(lines))
