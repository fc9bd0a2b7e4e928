"""Applies a change to a document: splice the lines, parse the result, and verify it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from gemmamem.errors import FileError
from gemmamem.text.blocks import Block
from gemmamem.text.document import Document, Item, bullet_of, differing, is_fence
from gemmamem.text.entries import Entry, Splice
from gemmamem.text.escapes import disarm_code
from gemmamem.text.imports import gemini_imports
from gemmamem.text.lines import bare, is_blank, line_ending
from gemmamem.text.markers import closes, is_marker
from gemmamem.text.stamps import split_stamp
from gemmamem.text.wording import HEADING


class Spot(NamedTuple):
    """Where new memories go: before `line`, after the `lead` lines, following `bullet`."""

    line: int
    lead: list[str]
    bullet: str | None


def apply(document: Document, change: Splice) -> Document:
    """Return the document after `change`, or raise if no splice has exactly that effect."""
    if document.conflict:
        raise document.conflict
    spot = insertion_spot(document)
    fates = _fates(document, change)
    touched = [spot.line, *(item.lines.start for item in fates)]
    headings = titles(document)
    if change.append and HEADING in spot.lead:
        headings.append(HEADING[3:])
    # Blank lines are added only where the neighbours would otherwise run together.
    for padded in (False, True):
        text = _splice(document, fates, change.append, spot, padded)
        result = _hide_exposed_imports(document.revised(text), change)
        old, new = differing(document, result, touched)
        expected = (
            *(fates.get(i, i.entry) for i in old if i.lines.start < spot.line),
            *change.append,
            *(fates.get(i, i.entry) for i in old if i.lines.start >= spot.line),
        )
        found = [(item.entry.text, item.entry.stamp) for item in new]
        if found == [(e.text, e.stamp) for e in expected if e] and titles(result) == headings:
            return _trimmed(result, *change.trim) if change.trim else result
    raise _refusal(document, min(touched))


def insertion_spot(document: Document) -> Spot:
    lines, sections = document.lines, document.sections
    if not sections:
        gap = [""] if lines and not is_blank(lines[-1]) else []
        return Spot(len(lines), [*gap, HEADING], None)
    section = next((s for s in sections if s.heading.level > 1), sections[0])
    return spot_under(document, section.heading.lines.start)


def spot_under(document: Document, heading: int) -> Spot:
    """Return the end of the list directly under the heading that starts at this line."""
    below = [block for block in document.outline.blocks if block.lines.stop > heading]
    direct = list(takewhile(lambda block: not block.level, below[1:]))
    first = next((n for n, block in enumerate(direct) if block.items), None)
    if first is not None:
        spot = _end_of_list(document, direct[first:])
        above = range(below[0].lines.stop, direct[first].lines.start)
        if not _is_marked_off(document, above, spot.line):
            return spot
    intro = list(
        takewhile(lambda b: b.kind == "paragraph" and not _marker_in(document, b.lines), direct)
    )
    if intro and _marker_in(document, range(below[0].lines.stop, intro[-1].lines.start)):
        intro = []
    if intro:
        return Spot(intro[-1].lines.stop, [""], None)
    return Spot(below[0].lines.stop if below else heading + 1, [], None)


def _end_of_list(document: Document, blocks: Sequence[Block]) -> Spot:
    """A list ends at a marker. It does not end at the code of a memory that was saved raw."""
    last = blocks[0].items[-1]
    stop = last.stop
    for block in blocks[1:]:
        if _marker_in(document, range(stop, block.lines.start)):
            break
        if block.items:
            last = block.items[-1]
        elif stop != last.stop or not _is_code_of(document, last, block):
            break
        stop = block.lines.stop
    return Spot(stop, [], bullet_of(document.visible[last.start]))


def _is_code_of(document: Document, item: range, block: Block) -> bool:
    lines, unclosed = document.visible, document.outline.unclosed
    if block.kind != "other" or not is_fence(lines[block.lines.start]):
        return False
    if (unclosed and unclosed.line == block.lines.start) or split_stamp(lines[item.start])[
        1
    ].created:
        return False
    return block.lines.start == item.stop or lines[item[-1]].rstrip().endswith(":")


def _is_marked_off(document: Document, above: range, end: int) -> bool:
    """Tell whether a marker in `above` opens a block that is closed only after line `end`."""
    opener = _marker_in(document, reversed(above))
    if not opener:
        return False
    closer = _marker_in(document, range(end, len(document.visible)))
    return bool(closer) and closes(closer, opener)


def _marker_in(document: Document, numbers: Iterable[int]) -> str:
    lines = (document.visible[number] for number in numbers)
    return next((line for line in lines if line and is_marker(line)), "")


def item_lines(entry: Entry, bullet: str) -> list[str]:
    """Return the lines of a list item, without their endings."""
    first, *rest = entry.body.split("\n")
    bullet += "" if bullet[-1] in " \t" else " "
    indent = " " * len(bullet.expandtabs(4))
    head = bullet + " ".join(filter(None, [first, entry.comment]))
    return [head, *(line and indent + line for line in rest)]


def _trimmed(document: Document, size: int, lead: str) -> Document:
    return document.revised(document.text[:size]) if document.text[size:] == lead else document


def _fates(document: Document, change: Splice) -> dict[Item, Entry | None]:
    """Return what becomes of each item that changes. Of equal items, the very one is preferred."""
    wanted: dict[Entry, list[Entry | None]] = {}
    for old, new in [*change.replace, *((entry, None) for entry in change.remove)]:
        wanted.setdefault(old, []).append(new)
    named = {id(old) for old in (*change.remove, *(old for old, _ in change.replace))}
    items = sorted(document.items, key=lambda item: id(item.entry) not in named) if wanted else []
    fates = {item: wanted[item.entry].pop(0) for item in items if wanted.get(item.entry)}
    if any(wanted.values()):
        raise FileError(document.name, "was edited by another program meanwhile. Try again.")
    return fates


def _splice(
    document: Document,
    fates: dict[Item, Entry | None],
    append: Sequence[Entry],
    spot: Spot,
    padded: bool,
) -> str:
    lines = list(document.lines)
    ending = line_ending(reversed(lines[: spot.line]))
    for item, entry in fates.items():
        old = lines[item.lines.start : item.lines.stop]
        bullet = bullet_of(document.visible[item.lines.start])
        new = (
            _rewritten(old, bullet, item.entry, entry, ending)
            if entry
            else ending
            if padded
            else ""
        )
        lines[item.lines.start : item.lines.stop] = [new] + [""] * (len(old) - 1)
    before, after = "".join(lines[: spot.line]), "".join(lines[spot.line :])
    added = []
    if append:
        unended = before and before == bare(before)
        added = ["", *spot.lead] if unended else [*spot.lead]
        for entry, bullet in zip(append, _bullets_after(spot.bullet), strict=False):
            added += item_lines(entry, bullet)
        if after and not is_blank(document.lines[spot.line]) and (padded or not spot.bullet):
            added.append("")
    return document.bom + before + "".join(line + ending for line in added) + after


def _rewritten(old: list[str], bullet: str, was: Entry, entry: Entry, ending: str) -> str:
    first, *rest = item_lines(entry, bullet)
    if was.body.partition("\n")[2] == entry.body.partition("\n")[2]:
        return first + old[0][len(bare(old[0])) :] + "".join(old[1:])
    return ending.join([first, *rest]) + old[-1][len(bare(old[-1])) :]


def _bullets_after(bullet: str | None) -> Iterator[str]:
    bullet = bullet or "- "
    while True:
        bullet = re.sub("[0-9]+", lambda number: str(int(number[0]) + 1), bullet)
        yield bullet


def _hide_exposed_imports(document: Document, change: Splice) -> Document:
    """Escape each new `@word` in a code span that Gemini CLI would not take for code."""
    written = [*change.append, *(new for _, new in change.replace)]
    at_risk = {e.body for e in written if "\n" not in e.body and disarm_code(e.body) != e.body}
    if not at_risk:
        return document
    exposed = {mention.line for mention in gemini_imports(document.text)}
    lines = list(document.lines)
    for item in document.items:
        if item.entry.body in at_risk and item.lines.start in exposed:
            body = item.entry.body
            lines[item.lines.start] = lines[item.lines.start].replace(body, disarm_code(body), 1)
    return document.revised(document.bom + "".join(lines))


def titles(document: Document) -> list[str]:
    return [block.title for block in document.outline.blocks if block.level]


def _refusal(document: Document, line: int) -> FileError:
    unclosed = document.outline.unclosed
    if unclosed and unclosed.line < line:
        cause = (
            f"opens {unclosed.what} that never closes, so a memory added below it would be "
            "hidden. Close it and try again."
        )
        return FileError(document.name, cause, unclosed.line + 1)
    cause = (
        "cannot be changed safely: the text around this line would join a memory or change its "
        "meaning. Check the indentation there and try again."
    )
    return FileError(document.name, cause, line + 1)
