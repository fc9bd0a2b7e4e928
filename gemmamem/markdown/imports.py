"""Finds `@path` imports: as Gemini CLI sees them, and as Markdown means them."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from gemmamem.markdown.document import Document
from gemmamem.markdown.escapes import code_spans
from gemmamem.markdown.lines import count_line_ends

_IMPORT = re.compile(r"@(?<![^ \t\r\n]@)([./A-Za-z][^ \t\r\n]*)")
_TICKS = re.compile("`+")


class ImportMention(NamedTuple):
    path: str
    line: int  # From zero.
    column: int
    offset: int


def gemini_imports(text: str) -> list[ImportMention]:
    """Return what Gemini CLI imports. It pairs backticks across the file and knows no `~~~`."""
    mentions = _mentions(text)
    return _outside(mentions, _backtick_regions(text)) if mentions else []


def markdown_imports(document: Document) -> list[ImportMention]:
    """Return the imports that stand outside all Markdown code."""
    lines = document.visible
    text = "\n".join(lines)
    mentions = _mentions(text)
    if not mentions:
        return []
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    code = [range(starts[span.start], starts[span.stop]) for span in document.outline.code]
    for paragraph in document.outline.paragraphs:
        start = starts[paragraph.start]
        spans = code_spans(text[start : starts[paragraph.stop]])
        code += [range(start + span.start, start + span.stop) for span in spans]
    return _outside(mentions, sorted(code, key=lambda span: span.start))


def _mentions(text: str) -> list[ImportMention]:
    mentions, line, start, done = [], 0, 0, 0
    for match in _IMPORT.finditer(text):
        between, done = text[done : match.start()], match.start()
        if ends := count_line_ends(between):
            line += ends
            start = done - len(between) + max(between.rfind("\n"), between.rfind("\r")) + 1
        mentions.append(ImportMention(match[1], line, done - start, done))
    return mentions


def _backtick_regions(text: str) -> list[range]:
    """Return the offsets that Gemini CLI takes for code.

    A region opens with as many of a run's backticks as occur again later.
    """
    regions: list[range] = []
    done = 0
    while run := _TICKS.search(text, done):
        start = run.start()
        # If some backticks occur again, so do fewer: the longest opener is found by bisection.
        size = bisect_right(
            range(1, len(run[0]) + 1), False, key=lambda n: text.find("`" * n, start + n) < 0
        )
        if not size:
            break
        done = text.find("`" * size, start + size) + size
        regions.append(range(start, done))
    return regions


def _outside(mentions: list[ImportMention], regions: Sequence[range]) -> list[ImportMention]:
    def covered(offset: int) -> bool:
        after = bisect_right(regions, offset, key=lambda region: region.start)
        return after > 0 and offset in regions[after - 1]

    return [mention for mention in mentions if not covered(mention.offset)]
