"""Finds text below a memory that may be part of it, but stays when the memory is removed.

Gemini CLI's `save_memory` wrote a fact of several lines as it came, with no indent and no stamp.
Nothing tells its further paragraphs from the user's own, so they are never taken along.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile

from gemmamem.markdown.document import BULLET, Document, Item
from gemmamem.markdown.entry import Splice
from gemmamem.markdown.headings import Under
from gemmamem.markdown.lines import is_blank
from gemmamem.markdown.markers import is_marker
from gemmamem.markdown.parser import Block, ends_in_colon

_MAX_WARNINGS = 5


def warnings(before: Document, change: Splice, after: Document) -> Iterator[str]:
    """Yield a warning for each place where `change` leaves loose text behind.

    The text itself is not quoted: it may be secret.
    """
    gone = {*change.remove, *(old for old, new in change.replace if old.text != new.text)}
    undated = {entry for entry in gone if not entry.stamp.created}
    if not undated:
        return
    starts = {item.lines.start: item for item in before.items}
    headings = {block.lines.start for block in before.outline.blocks if block.level}
    found = (
        (item.entry.id, line)
        for item in before.items
        if item.entry in undated
        and (line := _text_below(before, item, starts, headings)) is not None
        and not (line in starts and starts[line].entry in gone)
    )
    for id, line in islice(found, _MAX_WARNINGS):
        yield (
            f"{after.name}:{_moved(line, before, after) + 1}: the text that stood below {id} "
            "stays in the file. If it was part of that memory, change or remove it by hand."
        )
    if more := sum(1 for _ in found):
        yield f"{after.name}: so does the text below {more:,} more memories."


def loose_paragraphs(document: Document) -> Iterator[tuple[Item, range]]:
    """Yield each undated memory that loose text follows, with the lines of that text."""
    for section in document.sections:
        for number, block in enumerate(section.blocks[:-1]):
            if block.items and not (item := document.item_at(block.items[-1])).entry.stamp.created:
                below = islice(section.blocks, number + 1, None)
                text = list(takewhile(partial(_is_text, document, document.under(block)), below))
                if text and item.entry.text:
                    yield item, range(text[0].lines.start, text[-1].lines.stop)


def likely_continued(document: Document) -> Iterator[tuple[Item, range]]:
    """Yield those of `loose_paragraphs` that a colon announces, or that interrupt the list."""
    for item, lines in loose_paragraphs(document):
        below = range(lines.stop, len(document.visible))
        following = next((n for n in below if not is_blank(document.visible[n])), None)
        if ends_in_colon(item.entry.text) or (
            following and BULLET.match(document.visible[following])
        ):
            yield item, lines


def _is_text(document: Document, under: Under, block: Block) -> bool:
    is_label = block.level or document.under(block) not in (under, under[:-1])
    return not (block.items or is_label or is_marker(document.visible[block.lines.start]))


def _text_below(
    document: Document, item: Item, starts: dict[int, Item], headings: set[int]
) -> int | None:
    """Return the first line of the loose text below `item`, if there is any."""
    lines, line = document.visible, item.lines.stop
    leads_in = ends_in_colon(item.entry.text)
    while line < len(lines):
        if is_blank(lines[line]):
            line += 1
        elif line in starts and starts[line].entry.stamp.created:
            line = starts[line].lines.stop  # It was added later, perhaps between the two.
        elif line in starts:
            is_other_list = lines[line][0] != lines[item.lines.start][0]
            return line if leads_in and is_other_list else None
        elif line in headings:
            return line if leads_in else None
        else:
            return None if is_marker(lines[line]) else line
    return None


def _moved(line: int, before: Document, after: Document) -> int:
    """Return the number that a line of `before` has in `after`."""
    text = before.visible[line]
    equals = [number for number, other in enumerate(after.visible) if other == text] or [line]
    return equals[min(before.visible[:line].count(text), len(equals) - 1)]
