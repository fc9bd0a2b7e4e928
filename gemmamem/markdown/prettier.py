"""Marks the lists in which Prettier would change a fact, as `__init__.py` to `**init**.py`.

A backslash in the fact would do it too, but agents read the file raw and would copy that.
"""

import re
from itertools import pairwise

from gemmamem.markdown.document import Document, differing_items
from gemmamem.markdown.lines import line_ending
from gemmamem.markdown.markers import PRETTIER_IGNORE
from gemmamem.markdown.parser import Block

#: What Prettier leaves as it is: a simple code span, and an underscore inside a word.
_UNCHANGED = r"(?<![`\\])`[^`\s](?:[^`]*[^`\s])?`(?!`)|(?<=[^\W_])_(?=[^\W_])"
#: Markup, more lines, and the scripts that older releases put spaces or line breaks into.
_AT_RISK = r"[*_`\\<\[&~${|\n\t\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]|  "


def blocks_at_risk(before: Document, after: Document) -> list[Block]:
    """Return the new headings, and the changed lists, that Prettier would rewrite."""
    blocks, lines = after.outline.blocks, after.visible
    old_headings = {block.title for block in before.outline.blocks if block.level}
    new = {item.lines for item in differing_items(before, after)[1]}
    gaps = _misnumbered(before, before.outline.blocks)

    def is_at_risk(block: Block) -> bool:
        if block.level:
            return block.title not in old_headings and _is_fragile(block.title)
        if _misnumbered(after, [block]) - gaps:
            return True
        items = [] if new.isdisjoint(block.items) else after.items_in(block.items)
        ours = (item for item in items if item.lines in new or item.entry.stamp.created)
        return any(_is_fragile(item.entry.body) for item in ours)

    return [b for b in blocks if is_at_risk(b) and lines[b.lines.start - 1] != PRETTIER_IGNORE]


def with_ignored(document: Document, blocks: list[Block]) -> Document:
    """Return the document with `prettier-ignore` above each block, unless that changes a memory."""
    lines = list(document.lines)
    for block in reversed(blocks):
        lines.insert(block.lines.start, PRETTIER_IGNORE + line_ending(lines))
    result = document.revised(document.bom + "".join(lines))
    return result if result.signatures == document.signatures else document


def _is_fragile(markdown: str) -> bool:
    return bool(re.search(_AT_RISK, re.sub(_UNCHANGED, "", markdown)))


def _misnumbered(document: Document, blocks: list[Block]) -> set[tuple[int, int]]:
    """Return the neighbouring numbers of memories between which one is missing."""
    gaps = set()
    for block in (b for b in blocks if b.items and b.lines.start in document.headings):
        if document.visible[block.lines.start].lstrip()[0].isdigit():
            numbers = (
                re.findall("[0-9]+", document.visible[span.start])[0] for span in block.items
            )
            gaps |= {(low, high) for low, high in pairwise(map(int, numbers)) if high > low + 1}
    return gaps
