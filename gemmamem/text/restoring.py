"""Puts memories back into a document as it is now: their own lines, in their old places."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from gemmamem.text import splices
from gemmamem.text.differences import Anchor, checksum
from gemmamem.text.document import Document
from gemmamem.text.entries import Returning, Splice
from gemmamem.text.lines import bare, is_blank, line_ending, split_lines
from gemmamem.text.wording import HEADING


def put_back(document: Document, returning: Sequence[Returning]) -> Document:
    """Where a memory's old place or its own bullet no longer fits, it joins the end of the list."""
    plain = splices.apply(
        document,
        Splice(
            append=[r.copy.entry for r in returning if not r.instead_of],
            replace=[(r.instead_of, r.copy.entry) for r in returning if r.instead_of],
        ),
    )
    expected = Counter((entry.text, entry.stamp) for entry in plain.entries)
    for anchored in (True, False):
        result = document.revised(_spliced(document, returning, anchored))
        titles = splices.titles(result)
        if Counter((entry.text, entry.stamp) for entry in result.entries) == expected and (
            titles in (splices.titles(document), [*splices.titles(document), HEADING[3:]])
        ):
            return result
    return plain


def _spliced(document: Document, returning: Sequence[Returning], anchored: bool) -> str:
    lines, places = [*document.lines, ""], _Places(document)
    ending, spot = line_ending(lines), splices.insertion_spot(document)
    endings = {line_ending([line]) for line in document.lines}
    spans = {item.entry: item.lines for item in document.items}
    inserts: dict[int, list[str]] = {}
    homeless: list[str] = []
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
            homeless += own
    if homeless:
        inserts.setdefault(spot.line, []).extend([*(x + ending for x in spot.lead), *homeless])
    result = [line for n, old in enumerate(lines) for line in (*inserts.get(n, ()), old) if line]
    ended = (line + ending if line == bare(line) else line for line in result[:-1])
    return document.bom + "".join(ended) + result[-1]


class _Places:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._numbers: dict[int, list[int]] = {checksum(""): [-1]}  # That is the file's start.
        for number, line in enumerate(document.lines):
            if line.strip():
                self._numbers.setdefault(checksum(line), []).append(number)
        self._items = {line: item.lines for item in document.items for line in item.lines}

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
        lines = (found[0] for c in checksums if len(found := self._numbers.get(c, [])) == 1)
        return [self._items[line] for line in lines if line in self._items]

    def _beside(self, anchor: Anchor) -> int | None:
        lines, numbers = self._document.lines, self._numbers.get(anchor.checksum)
        if not numbers:
            return None
        number = numbers[min(anchor.nth, len(numbers) - 1)]
        if anchor.side == "heading":
            return splices.spot_under(self._document, number).line
        span = self._items.get(number, range(number, number + 1))
        if anchor.side == "above":
            gap = lines[span.stop : span.stop + anchor.blanks]
            return span.stop + _leading_blanks(gap)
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
