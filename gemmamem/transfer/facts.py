"""Turns anyone's Markdown or plain text into facts that stand alone. Lines count from zero."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gemmamem.language.qualifiers import is_plain_title, only_qualifies, points_ahead, qualifies
from gemmamem.markdown.document import BULLET, Document
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.escapes import disarm, escape, unescape
from gemmamem.markdown.headings import BOLD_LEVEL
from gemmamem.markdown.lines import one_line
from gemmamem.markdown.parser import ends_in_colon
from gemmamem.model.reports import LeftOut
from gemmamem.phrases import COLONS, STOPS, as_label
from gemmamem.transfer.pieces import Piece, pieces_of, with_plain_bullets
from gemmamem.transfer.readers.interface import Note, Notes

_FENCE = re.compile(r" {0,3}(?:```|~~~)")


class Passage(NamedTuple):
    """A bullet, a paragraph or another block, with the headings and lead-ins above it."""

    lines: range
    text: str
    labels: Sequence[str] = ()
    entry: Entry | None = None  # Of a bullet or of prose.
    code: str = ""  # Of code: its lines, in a fence.
    governs: bool = False  # It is a heading or a lead-in, and among the labels of others.


def read_markdown(text: str, name: str, *, prose: bool = False, is_private: bool = False) -> Notes:
    """Return the bullets, or in a file with none (or with `prose`) the lines and paragraphs.

    Each begins with its lead-ins and the headings that forbid or limit, and stands under its other
    headings. Those of a memory file stay as they are there. Any other text is in `left_out`.
    """
    original = _parsed(text, name)
    document = with_plain_bullets(original)
    pieces = _with_lead_ins(list(pieces_of(document)))
    wanted = {"bullet", "prose"} if prose or not document.items else {"bullet"}
    facts = []
    used: set[range] = set()
    own = document if is_private else Document(document.text, name) if document.sections else None
    memories = {span: own.under_at(span) for span in own.spans} if own else {}
    starts = [block.lines.start for block in document.outline.blocks]
    carried: set[str] = set()
    for piece, context in _in_context(pieces):
        if not (piece.entry and piece.kind in wanted):
            continue
        if piece.lines in memories:
            entry = with_prefix(piece.entry, ()).with_under(memories[piece.lines])
        else:
            block = document.outline.blocks[bisect_right(starts, piece.lines.start) - 1]
            said = {part.text for part in (*context, piece)}
            under = [
                heading
                for heading in document.under(block)
                if heading not in said and not is_plain_title(heading)
            ]
            entry = with_prefix(piece.entry, _labels(context)).with_under(under)
        facts.append(Note(piece.lines.start, entry))
        used.update(part.lines for part in (piece, *context))
        carried.update(entry.under)
    unused = [
        piece
        for piece in pieces
        if piece.lines not in used and piece.text not in carried and not _says_nothing(piece)
    ]
    return Notes(facts, _as_left_out([*unused, *_hidden(original)]))


def read_passages(text: str, name: str) -> tuple[list[Passage], list[LeftOut]]:
    """Return all that a model would read, in order. Every heading but a plain title governs."""
    original = _parsed(text, name)
    document = with_plain_bullets(original)
    pieces = list(pieces_of(document))
    code = {piece.lines: _fenced(document, piece.lines) for piece in pieces if piece.kind == "code"}
    for number, piece in enumerate(pieces):
        if piece.kind in ("code", "table", "quote", "HTML") and piece.text:
            said = one_line(code.get(piece.lines, piece.text))
            pieces[number] = piece._replace(kind="prose", text=said, block=piece.lines.start)
    pieces = _with_lead_ins(pieces)
    found: dict[range, Passage] = {}
    for piece, context in _in_context(pieces, every_heading=True):
        for above in context:
            found[above.lines] = Passage(above.lines, as_label(above.text), governs=True)
        said = piece.entry.text if piece.entry else piece.text
        said = f"- {said}" if piece.kind == "bullet" else said
        fenced = code.get(piece.lines, "")
        found[piece.lines] = Passage(piece.lines, said, _labels(context), piece.entry, fenced)
    unused = [piece for piece in pieces if piece.lines not in found and not _says_nothing(piece)]
    hidden = [piece for piece in _hidden(original) if piece.kind != "generated text"]
    return sorted(found.values(), key=lambda passage: passage.lines.start), _as_left_out(
        [*unused, *hidden]
    )


def with_prefix(entry: Entry, labels: Sequence[str]) -> Entry:
    """Return `entry` with `labels` before its text, and under no heading."""
    entry = entry.with_under(())
    body = disarm(entry.body)
    if labels:
        first, newline, rest = body.partition("\n")
        if _FENCE.match(first) or BULLET.match(first):
            body = f"{escape(' '.join(labels))}\n{body}"
        else:
            body = escape(" ".join([*labels, unescape(first)])) + newline + rest
    if body != entry.body:
        entry = Entry.from_markdown(body, entry.stamp)
    comment = entry.stamp.comment()
    return entry if comment == entry.comment else entry._replace(comment=comment)


def _parsed(text: str, name: str) -> Document:
    document = Document(text, name, whole=True)
    if document.conflict:
        raise document.conflict
    return document


def _says_nothing(piece: Piece) -> bool:
    return piece.kind in ("section", "rule") or (
        piece.kind == "heading" and is_plain_title(piece.text)
    )


def _fenced(document: Document, span: range) -> str:
    code = textwrap.dedent("\n".join(document.visible[span.start : span.stop])).strip("\n")
    unclosed = document.outline.unclosed
    if _FENCE.match(document.visible[span.start]) and not (unclosed and unclosed.line in span):
        return code
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _labels(context: Sequence[Piece]) -> list[str]:
    return [as_label(piece.text) for piece in context]


def _hidden(document: Document) -> Iterator[Piece]:
    """Yield the lines that belong to no block."""
    shown = {number for block in document.outline.blocks for number in block.lines}
    generated = {number for block in document.generated for number in block}
    for number, line in enumerate(document.lines):
        if number in generated:
            yield Piece("generated text", range(number, number + 1))
        elif number not in shown and line.strip():
            kind = "link definition" if document.visible[number] else "front matter"
            yield Piece(kind, range(number, number + 1))


def _as_left_out(pieces: Sequence[Piece]) -> list[LeftOut]:
    """Report `pieces` as left out, with neighbouring lines of one kind joined."""
    found: list[LeftOut] = []
    ordered = sorted(pieces, key=lambda piece: piece.lines.start)
    for kind, run in groupby(
        ordered, lambda piece: "prose" if piece.kind == "lead-in" else piece.kind
    ):
        for piece in run:
            first = piece.lines.start + 1
            if found and found[-1].kind == kind and found[-1].last_line == first - 1:
                first = found.pop().line
            found.append(LeftOut(kind=kind, line=first, last_line=piece.lines.stop))
    return found


def _with_lead_ins(pieces: list[Piece]) -> list[Piece]:
    """Mark the text that introduces what follows it."""
    following = ""
    for number in reversed(range(len(pieces))):
        piece = pieces[number]
        if _leads(piece, following):
            pieces[number] = piece._replace(kind="lead-in")
        if piece.kind != "comment":
            following = pieces[number].kind
    return pieces


def _leads(piece: Piece, following: str) -> bool:
    text = piece.text
    if piece.level == BOLD_LEVEL:
        return following == "bullet" and qualifies(text)
    if piece.kind not in ("prose", "quote", "HTML"):
        return False
    if following not in ("bullet", "prose", "lead-in"):
        return False
    if ends_in_colon(text) or only_qualifies(text):
        return True
    if following == "prose":
        return False
    if following == "bullet" and (text.endswith(COLONS) or not text.endswith(STOPS)):
        return qualifies(text)
    return points_ahead(text) and qualifies(text)


def _in_context(
    pieces: Sequence[Piece], *, every_heading: bool = False
) -> Iterator[tuple[Piece, list[Piece]]]:
    """Yield each bullet and piece of prose, with the headings and lead-ins that govern it."""
    headings: list[Piece] = []
    lead_ins: list[Piece] = []
    previous = Piece("rule", range(0))
    for piece in pieces:
        if piece.level:
            headings = [heading for heading in headings if heading.level < piece.level]
        if piece.kind in ("heading", "section"):
            # Below a heading that is carried, one such as "Allowed" may take it back.
            if piece.kind == "section":
                headings = []
            elif headings or _governs(piece.text, every_heading):
                headings.append(piece)
            lead_ins = []
        elif piece.kind == "lead-in":
            lead_ins = [*_outer(lead_ins, previous, piece), piece]
        elif piece.kind == "rule" or (lead_ins and _ends_lead_in(lead_ins[-1], previous, piece)):
            lead_ins = []
        if piece.kind in ("bullet", "prose"):
            yield piece, [*headings, *lead_ins]
        if piece.level or piece.kind in ("bullet", "prose", "lead-in"):
            previous = piece


def _governs(heading: str, every_heading: bool) -> bool:
    if heading.endswith(COLONS) or qualifies(heading):
        return True
    return every_heading and not is_plain_title(heading)


def _outer(lead_ins: list[Piece], previous: Piece, new: Piece) -> list[Piece]:
    """Return the lead-ins that still hold, as "Never:" does above "In CI:" and "At home:"."""
    if previous.kind == "lead-in":
        return lead_ins[-2:]
    return lead_ins[:-1] if qualifies(new.text) else []


def _ends_lead_in(lead_in: Piece, previous: Piece, piece: Piece) -> bool:
    if piece.kind not in ("bullet", "prose") or previous is lead_in:
        return False
    if piece.kind != previous.kind:
        return True
    if lead_in.indent is not None and piece.entry:
        has_own = ends_in_colon(piece.entry.body.partition("\n")[0])
        return has_own or (piece.indent or 0) <= lead_in.indent < (previous.indent or 0)
    if piece.block == previous.block:
        return False
    # A list may be typed with a blank line after the lead-in and after each of its lines.
    return previous.block != previous.lines.start or previous.text.endswith(STOPS)
