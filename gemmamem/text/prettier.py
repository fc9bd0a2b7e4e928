"""Keeps Prettier off the lists in which it would change a fact, as `__init__.py` to `**init**.py`.

A backslash in the fact would do it too, but agents read the file raw and would copy that.
"""

import re
from bisect import bisect_right
from itertools import pairwise

from gemmamem.text.blocks import Block
from gemmamem.text.document import Document, differing
from gemmamem.text.lines import line_ending
from gemmamem.text.markers import PRETTIER_IGNORE

#: What Prettier leaves as it is: a simple code span, and an underscore inside a word.
_KEPT = r"(?<![`\\])`[^`\s](?:[^`]*[^`\s])?`(?!`)|(?<=[^\W_])_(?=[^\W_])"
#: Markup, more lines, and the scripts that older releases put spaces or line breaks into.
_AT_RISK = r"[*_`\\<\[&~${|\n\t\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]|  "


def lists_at_risk(before: Document, after: Document) -> list[Block]:
    """Return the lists that a change has left such that Prettier would rewrite them."""
    lists = [block for block in after.outline.blocks if block.items]
    left, came = differing(before, after)
    old = {item.entry.body for item in left}
    risky = {
        bisect_right(lists, item.lines.start, key=lambda block: block.lines.start) - 1
        for item in came
        if item.entry.body not in old and re.search(_AT_RISK, re.sub(_KEPT, "", item.entry.body))
    }
    if left and _misnumbered(after, lists) - _misnumbered(before, before.outline.blocks):
        risky |= {n for n, block in enumerate(lists) if _misnumbered(after, [block])}
    found = (lists[number] for number in sorted(risky))
    return [b for b in found if after.visible[b.lines.start - 1] != PRETTIER_IGNORE]


def _misnumbered(document: Document, blocks: list[Block]) -> set[tuple[int, int]]:
    """Return the neighbouring numbers of memories between which one is missing."""
    gaps = set()
    for block in (b for b in blocks if b.items and b.lines.start in document.headings):
        if document.visible[block.lines.start].lstrip()[0].isdigit():
            numbers = (re.findall("[0-9]+", document.visible[s.start])[0] for s in block.items)
            gaps |= {(a, b) for a, b in pairwise(map(int, numbers)) if b > a + 1}
    return gaps


def with_ignored(document: Document, lists: list[Block]) -> Document:
    lines = list(document.lines)
    for block in reversed(lists):
        lines.insert(block.lines.start, PRETTIER_IGNORE + line_ending(lines))
    result = document.revised(document.bom + "".join(lines))
    return result if result.signatures == document.signatures else document
