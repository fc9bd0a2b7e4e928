"""Applies a change to a document: splice the lines, parse the result, and verify it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from gemmamem.errors import FileError
from gemmamem.markdown.document import BULLET, Document, Item, bullet_of, differing_items
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.escapes import disarm_code
from gemmamem.markdown.headings import BOLD_LEVEL, Under
from gemmamem.markdown.imports import gemini_imports
from gemmamem.markdown.lines import bare, is_blank, line_ending
from gemmamem.markdown.markers import PRETTIER_IGNORE
from gemmamem.markdown.parser import is_bold_title
from gemmamem.markdown.placement import Insertion, in_sorted_places, insertions, next_bullet
from gemmamem.markdown.stamps import Stamp, restamped_item, split_stamp

_Replacements = dict[Item, Entry | None]  # None removes the item.
#: What takes a removed item's place. The later ones are for neighbours that would run together.
_GAPS = ("", "\n", "\n---\n\n")


def apply(document: Document, change: Splice) -> Document:
    """Return the document after `change`, or raise if no splice has exactly that effect."""
    if document.conflict:
        raise document.conflict
    replacements, new = _replacements(document, change), insertions(document, change.append)
    if change.sorts:
        with suppress(FileError):  # Where the sorted place is not safe, the end of the list may be.
            return _applied(document, change, replacements, in_sorted_places(document, new))
    return _applied(document, change, replacements, new)


def _applied(
    document: Document, change: Splice, replacements: _Replacements, new: Sequence[Insertion]
) -> Document:
    touched = [*(spot.line for spot, _ in new), *(item.lines.start for item in replacements)]
    new_headings = sum(line.startswith("#") for spot, _ in new for line in spot.lead)
    for gap in _GAPS:
        text = _spliced(document, replacements, new, gap)
        result = _hide_exposed_imports(document.revised(text), change)
        before, after = differing_items(document, result, touched)
        found = [_meaning(item.entry) for item in after]
        expected = [_meaning(entry) for entry in _expected(before, replacements, new)]
        if found == expected and keeps_headings(document, result, new_headings):
            result = _pruned(result, change.remove, change.prune) if change.prune else result
            return _trimmed(result, *change.trim) if change.trim else result
    raise _refusal(document, min(touched))


def item_lines(entry: Entry, bullet: str) -> list[str]:
    """Return the lines of a list item, without their endings."""
    first, *rest = entry.body.split("\n")
    bullet += "" if bullet[-1] in " \t" else " "
    indent = " " * len(bullet.expandtabs(4))
    head = bullet + " ".join(filter(None, [first, entry.comment]))
    return [head, *(line and indent + line for line in rest)]


def keeps_headings(before: Document, after: Document, made: int) -> bool:
    """Tell whether `after` has the headings of `before`, and `made` more."""
    old = Counter(block.title for block in before.outline.blocks if block.level)
    new = Counter(block.title for block in after.outline.blocks if block.level)
    return old <= new and new.total() == old.total() + made


def _replacements(document: Document, change: Splice) -> _Replacements:
    """Return the new entry, or None, for each item that changes.

    Of several equal items, the one whose entry object `change` names is preferred.
    """
    wanted: dict[Entry, list[Entry | None]] = {}
    for old, new in [*change.replace, *((entry, None) for entry in change.remove)]:
        wanted.setdefault(old, []).append(new and new.with_under(old.under))
    named = set(map(id, change.leaving))
    items = sorted(document.items, key=lambda item: id(item.entry) not in named) if wanted else []
    replacements = {item: wanted[item.entry].pop(0) for item in items if wanted.get(item.entry)}
    if any(wanted.values()):
        raise FileError(document.name, "was edited by another program meanwhile. Try again.")
    return replacements


def _meaning(entry: Entry) -> tuple[str, Stamp, str]:
    return entry.text, entry.stamp, entry.key


def _expected(
    old: Sequence[Item], replacements: _Replacements, new: Sequence[Insertion]
) -> list[Entry]:
    """Return the entries, in order, that the `old` items should have become."""
    placed = [(spot.line, entry) for spot, entries in new for entry in entries]
    placed += [
        (item.lines.start, current)
        for item in old
        if (current := replacements.get(item, item.entry))
    ]
    return [entry for _, entry in sorted(placed, key=lambda pair: pair[0])]


def _spliced(
    document: Document, replacements: _Replacements, new: Sequence[Insertion], gap: str
) -> str:
    lines = [*document.lines, ""]  # What is taken out becomes empty, so no line changes its number.
    ending = line_ending(reversed(lines[: new[0].spot.line] if new else lines))
    for item, entry in replacements.items():
        span = slice(item.lines.start, item.lines.stop)
        if entry:
            text = _rewritten(lines[span], document.visible[span.start], item.entry, entry, ending)
        else:
            text = gap.replace("\n", ending)
        lines[span] = [text] + [""] * (len(item.lines) - 1)
    added = _added(document, new, padded=bool(gap))
    if not gap:
        gone = [item.lines for item, entry in replacements.items() if entry is None]
        _close_gaps(lines, sorted(gone, key=lambda span: span.start), set(added))
    pieces, done = [], 0
    for number, inserted in added.items():
        above = "".join(lines[done:number])
        pieces += [above, ending if above and above == bare(above) else ""]
        pieces += [line + ending for line in inserted]
        done = number
    return document.bom + "".join([*pieces, *lines[done:]])


def _added(document: Document, new: Sequence[Insertion], *, padded: bool) -> dict[int, list[str]]:
    """Return the new lines, by the line before which they go."""
    added: dict[int, list[str]] = {}
    begins_list = set()
    for (number, lead, last), entries in new:
        lines = added.setdefault(number, [])
        lines += lead
        above = document.visible[last.start : last.stop] if last else []
        is_first = last is not None and number == last.start
        bullet, step = next_bullet(document, last)
        above, bullets = ([], _bullets(bullet, 0)) if is_first else (above, _bullets(bullet, step))
        for entry, bullet in zip(entries, bullets, strict=False):
            lines += [""] if any(map(is_blank, above)) else []  # As Prettier would.
            lines += (above := item_lines(entry, bullet))
        if (padded and not is_first) or not last:
            begins_list.add(number)
    for number in begins_list:
        if number < len(document.lines) and not is_blank(document.lines[number]):
            added[number].append("")
    return added


def _bullets(bullet: str, step: int) -> Iterator[str]:
    while True:
        yield (bullet := re.sub("[0-9]+", lambda number: str(int(number[0]) + step), bullet))


def _close_gaps(lines: list[str], gone: Sequence[range], inserted_at: set[int]) -> None:
    """Remove the doubled or final blank lines, and the Prettier marks, that a removal leaves."""
    last = next((n for n in reversed(range(len(lines))) if not is_blank(lines[n])), -1)
    done = 0
    for span in gone:
        if span.start < done:  # It is in the same gap as the one before.
            continue
        above = next((n for n in reversed(range(span.start)) if lines[n]), -1)
        below = done = next((n for n in range(span.stop, len(lines)) if lines[n]), len(lines))
        if above < 0 or not inserted_at.isdisjoint(range(above + 1, below + 1)):
            continue
        if below < len(lines) and not is_blank(lines[below]):
            continue
        if bare(lines[above]) == PRETTIER_IGNORE:
            if _list_goes_on(lines, below):
                lines[below] = ""
            else:
                lines[above], above = "", above - 1
        stays_at_end = below > last and lines[-2] != "" and is_blank(lines[-2])
        if above >= 0 and is_blank(lines[above]) and not stays_at_end:
            lines[above] = ""


def _list_goes_on(lines: Sequence[str], start: int) -> bool:
    following = next((line for line in lines[start:] if not is_blank(line)), "")
    return bool(BULLET.match(following))


def _rewritten(lines: list[str], old_first: str, old: Entry, new: Entry, ending: str) -> str:
    """Return an item's new text. Those of its `lines` that need no change stay byte for byte."""
    new_first, *new_rest = item_lines(new, bullet_of(old_first))
    is_wrapped = old.comment and not split_stamp(old_first)[2]
    if is_wrapped and old.body == new.body:
        return restamped_item("".join(lines), new.comment)
    if not is_wrapped and old.body.partition("\n")[2] == new.body.partition("\n")[2]:
        return new_first + lines[0][len(bare(lines[0])) :] + "".join(lines[1:])
    return ending.join([new_first, *new_rest]) + lines[-1][len(bare(lines[-1])) :]


def _pruned(
    document: Document, removed: Sequence[Entry], may_go: Callable[[Under], bool]
) -> Document:
    """Remove the headings that have nothing below them now that the `removed` entries are gone."""
    emptied = {entry.under[: n + 1] for entry in removed for n in range(len(entry.under))}
    gone: list[range] = []
    next_level = 0  # Of the heading below; more than any if other text comes first.
    for block in reversed(document.outline.blocks) if emptied else ():
        is_bold = block.kind == "paragraph" and is_bold_title(document.visible[block.lines.start])
        level = block.level or (BOLD_LEVEL if is_bold else BOLD_LEVEL + 1)
        under = document.under(block)
        if next_level <= level <= BOLD_LEVEL and under in emptied and may_go(under):
            is_marked = document.visible[block.lines.start - 1] == PRETTIER_IGNORE
            gone.insert(0, range(block.lines.start - is_marked, block.lines.stop))
        elif document.visible[block.lines.start] != PRETTIER_IGNORE:
            next_level = level
    if not gone:
        return document
    lines = [*document.lines, ""]
    for span in gone:
        lines[span.start : span.stop] = [""] * len(span)
    _close_gaps(lines, gone, set())
    result = document.revised(document.bom + "".join(lines))
    return result if result.signatures == document.signatures else document


def _trimmed(document: Document, size: int, lead: str) -> Document:
    """Cut the text at offset `size` if all that follows is `lead`."""
    rest = document.text[size:]
    is_just_lead = lead.startswith(rest) and rest.strip() == lead.strip()
    return document.revised(document.text[:size]) if is_just_lead else document


def _hide_exposed_imports(document: Document, change: Splice) -> Document:
    """Escape each new `@word` in a code span that Gemini CLI would not take for code."""
    written = [*change.append, *(new for _, new in change.replace)]
    bodies = (entry.body for entry in written)
    at_risk = {body for body in bodies if "\n" not in body and disarm_code(body) != body}
    if not at_risk:
        return document
    exposed = {mention.line for mention in gemini_imports(document.text)}
    lines = list(document.lines)
    for item in document.items:
        if item.entry.body in at_risk and item.lines.start in exposed:
            body = item.entry.body
            lines[item.lines.start] = lines[item.lines.start].replace(body, disarm_code(body), 1)
    return document.revised(document.bom + "".join(lines))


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
