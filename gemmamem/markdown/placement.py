"""Finds where new memories go in a document: under their own headings, and under no others."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from gemmamem.markdown.document import Document, Section, bullet_of, is_fence
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.escapes import disarm
from gemmamem.markdown.headings import Heading, Under, headings_key
from gemmamem.markdown.lines import is_blank
from gemmamem.markdown.markers import PRETTIER_IGNORE, closes, is_marker
from gemmamem.markdown.parser import Block, ends_in_colon
from gemmamem.phrases import HEADING, with_labels

_MAX_LEVEL = 6


class Spot(NamedTuple):
    """A place for new items: before `line`, and after the `lead` lines, which are added too.

    `last` is the item whose list they continue, or which they precede.
    """

    line: int
    lead: Sequence[str] = ()
    last: range | None = None


class Insertion(NamedTuple):
    spot: Spot
    entries: list[Entry]


def insertions(document: Document, entries: Sequence[Entry]) -> list[Insertion]:
    """Return where `entries` go, in the order of the document. A missing heading is made."""
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(headings_key(entry.under), []).append(entry)
    plain = groups.pop("", [])
    found = [Insertion(plain_spot(document), plain)] if plain else []
    places = _places(document) if groups else {}
    without_heading = []
    for key, group in groups.items():
        spots = (_spot_at(document, block) for block in places.get(key, ()))
        if spot := next(filter(None, spots), None):
            found.append(Insertion(spot, group))
        else:
            without_heading.append(group)
    if without_heading:
        found += _with_new_headings(document, without_heading, has_section=bool(plain))
    return sorted(found, key=lambda insertion: insertion.spot.line)


def in_sorted_places(document: Document, at_ends: Sequence[Insertion]) -> list[Insertion]:
    """Move each entry up its list, to below the item that precedes it alphabetically, or first."""
    found = []
    for spot, entries in at_ends:
        entries = sorted(entries, key=_alphabetical)
        lists = (b.items for b in document.outline.blocks if spot.last and spot.last in b.items)
        items = sorted(document.items_in(next(lists, ())), key=lambda i: _alphabetical(i.entry))
        if not items:
            found.append(Insertion(spot, entries))
            continue
        first = min((item.lines for item in items), key=lambda lines: lines.start)
        keys = [_alphabetical(item.entry) for item in items]
        groups: dict[int, list[Entry]] = {}
        for entry in entries:
            groups.setdefault(bisect_right(keys, _alphabetical(entry)), []).append(entry)
        for number, group in groups.items():
            above = items[number - 1].lines if number else None
            place = Spot(above.stop, (), above) if above else Spot(first.start, (), first)
            found.append(Insertion(spot if above == spot.last else place, group))
    return sorted(found, key=lambda insertion: insertion.spot.line)


def _alphabetical(entry: Entry) -> str:
    return entry.text.casefold()


def plain_spot(document: Document) -> Spot:
    """Return the place for a memory that stands under no heading."""
    if section := _main_section(document):
        return spot_under(document, section.heading.lines.start)
    lines = document.lines
    gap = [""] if lines and not is_blank(lines[-1]) else []
    return Spot(len(lines), [*gap, HEADING, ""])


def spot_under(document: Document, heading: int) -> Spot:
    """Return the end of the list directly under the heading that starts at this line."""
    below = [block for block in document.outline.blocks if block.lines.stop > heading]
    if not below:
        return Spot(heading + 1)
    own = document.under(below[0])
    direct = list(takewhile(lambda b: not b.level and document.under(b) == own, below[1:]))
    first = next((n for n, block in enumerate(direct) if block.items), None)
    if first is not None and (spot := _after_list(document, below[0], direct[first:])):
        return spot
    intro = list(
        takewhile(lambda b: b.kind == "paragraph" and not _marker_in(document, b.lines), direct)
    )
    if intro and _marker_in(document, range(below[0].lines.stop, intro[-1].lines.start)):
        intro = []
    while intro and _would_lead_in(document, intro[-1]):
        intro.pop()
    line = [below[0], *intro][-1].lines.stop
    if intro or line == len(document.lines):
        return Spot(line, [""])
    return Spot(line + is_blank(document.lines[line]))


def next_bullet(document: Document, last: range | None) -> tuple[str, int]:
    """Return the bullet of the item at `last`, and by how much its list's numbers rise."""
    if last is None:
        return "- ", 0
    bullet = bullet_of(document.visible[last.start])
    if not bullet.strip()[0].isdigit():
        return bullet, 0
    items = next(b.items for b in document.outline.blocks if last.start in b.lines)
    return bullet, not (len(items) > 1 and bullet_of(document.visible[items[-2].start]) == bullet)


def _would_lead_in(document: Document, paragraph: Block) -> bool:
    """Tell whether a list right below `paragraph` would have it as its heading."""
    text = "\n".join(["", *document.visible[paragraph.lines.start : paragraph.lines.stop], "- x"])
    return any(entry.under for entry in Document(text, document.name, whole=True).entries)


def _main_section(document: Document) -> Section | None:
    sections = document.sections
    return next((s for s in sections if s.heading.level > 1), sections[0] if sections else None)


def _places(document: Document) -> dict[str, list[Block]]:
    """Return the lists, and then the headings, by what a memory there would stand under."""
    blocks = document.outline.blocks
    places: dict[str, list[Block]] = {}
    for block in (*(b for b in blocks if b.items), *(b for b in blocks if b.level)):
        if under := document.under(block):
            places.setdefault(headings_key(under), []).append(block)
    return places


def _spot_at(document: Document, block: Block) -> Spot | None:
    if block.level:
        return spot_under(document, block.lines.start)
    blocks = document.outline.blocks
    number = blocks.index(block)
    heading = next((b for b in reversed(blocks[:number]) if b.level), blocks[0])
    return _after_list(document, heading, blocks[number:])


def _after_list(document: Document, heading: Block, blocks: Sequence[Block]) -> Spot | None:
    """Return the end of the list that `blocks` begin with, unless it is another program's."""
    last = blocks[0].items[-1]
    stop = last.stop
    # A list ends at a marker. It does not end at the code of a memory that was saved raw.
    for block in blocks[1:]:
        if _marker_in(document, range(stop, block.lines.start)):
            break
        if block.items and document.under(block) == document.under(blocks[0]):
            last = block.items[-1]
        elif stop != last.stop or not _is_code_of(document, last, block):
            break
        stop = block.lines.stop
    if _is_marked_off(document, range(heading.lines.stop, blocks[0].lines.start), stop):
        return None
    return Spot(stop, (), last)


def _is_code_of(document: Document, item: range, block: Block) -> bool:
    lines, unclosed = document.visible, document.outline.unclosed
    if block.kind != "other" or not is_fence(lines[block.lines.start]):
        return False
    if unclosed and unclosed.line == block.lines.start:
        return False
    if document.item_at(item).entry.stamp.created:
        return False
    return block.lines.start == item.stop or ends_in_colon(lines[item[-1]])


def _is_marked_off(document: Document, above: range, end: int) -> bool:
    """Tell whether a marker in `above` opens a block that is closed only after line `end`."""
    opener = _marker_in(document, reversed(above))
    if not opener:
        return False
    closer = _marker_in(document, range(end, len(document.visible)))
    return bool(closer) and closes(closer, opener)


def _marker_in(document: Document, numbers: Iterable[int]) -> str:
    lines = (document.visible[number] for number in numbers)
    return next(
        (line for line in lines if line and line != PRETTIER_IGNORE and is_marker(line)), ""
    )


def _with_new_headings(
    document: Document, groups: Sequence[list[Entry]], *, has_section: bool
) -> list[Insertion]:
    """Return an insertion for each group, with the headings that it needs.

    New headings go last in the section, so that none of its text comes to stand under one.
    """
    open_headings: list[Heading] = []
    if section := _main_section(document):
        last = _last_own_block(document, section)
        line, level, lead = last.lines.stop, section.heading.level, [""]
        open_headings = [
            h for h in document.headings[last.lines.start] if level < h.level <= _MAX_LEVEL
        ]
    else:
        line, level = len(document.lines), HEADING.count("#")
        lead = [""] if has_section else list(plain_spot(document).lead)
    found = []
    for group in groups:
        if level in (1, _MAX_LEVEL):  # Any further heading would end the section.
            lead += [f"**{disarm(_joined(group[0].under))}**", ""]
        else:
            wanted = _as_headings(group[0].under, level)
            shared = takewhile(
                lambda pair: pair[0] == pair[1], zip(wanted, open_headings, strict=False)
            )
            for heading in wanted[min(len(list(shared)), len(wanted) - 1) :]:
                lead += [_heading_line(heading), ""]
            open_headings = wanted
        found.append(Insertion(Spot(line, lead), group))
        lead = [""]
    return found


def _last_own_block(document: Document, section: Section) -> Block:
    """Return the section's last block, short of a rule or a marker that opens what follows."""
    blocks = list(section.blocks)
    markers = ["" if b.items else _marker_in(document, b.lines[-1:]) for b in blocks]
    while blocks and (marker := markers.pop()):
        is_rule = blocks[-1].kind == "other"
        if not is_rule and any(closes(marker, opener) for opener in markers if opener):
            break
        blocks.pop()
    return [section.heading, *blocks][-1]


def _as_headings(under: Under, level: int) -> list[Heading]:
    """Return `under` as headings below `level`. If the levels run out, the last takes the rest."""
    room = _MAX_LEVEL - level - 1
    texts = [*under[:room], _joined(under[room:])] if under[room:] else under
    return [Heading(level + number, text) for number, text in enumerate(texts, 1)]


def _joined(under: Under) -> str:
    return with_labels(under[-1], under[:-1])


def _heading_line(heading: Heading) -> str:
    closer = " #" if heading.text.endswith(" #") else ""  # Or Markdown drops the text's own.
    return f"{'#' * heading.level} {disarm(heading.text)}{closer}"
