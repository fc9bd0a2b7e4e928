"""Turns anyone's Markdown or plain text into facts that stand alone. Lines count from zero."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gemmamem.model import LeftOut
from gemmamem.text.document import BULLET, Document
from gemmamem.text.entries import Entry
from gemmamem.text.escapes import disarm, escape, unescape
from gemmamem.text.facts import one_line
from gemmamem.text.qualifiers import is_plain_title
from gemmamem.text.wording import as_label
from gemmamem.transfer.lead_ins import in_context, with_lead_ins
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
    pieces = with_lead_ins(list(pieces_of(document)))
    wanted = {"bullet", "prose"} if prose or not document.items else {"bullet"}
    facts = []
    used: set[range] = set()
    own = document if is_private else Document(document.text, name) if document.sections else None
    memories = {item.lines: item.entry for item in own.items} if own else {}
    starts = [block.lines.start for block in document.outline.blocks]
    carried: set[str] = set()
    for piece, context in in_context(pieces):
        if not (piece.entry and piece.kind in wanted):
            continue
        if piece.lines in memories:
            entry = prefixed(piece.entry, ()).with_under(memories[piece.lines].under)
        else:
            block = document.outline.blocks[bisect_right(starts, piece.lines.start) - 1]
            said = {part.text for part in (*context, piece)}
            under = [h for h in document.under(block) if h not in said and not is_plain_title(h)]
            entry = prefixed(piece.entry, _labels(context)).with_under(under)
        facts.append(Note(piece.lines.start, entry))
        used.update(part.lines for part in (piece, *context))
        carried.update(entry.under)
    unused = [
        p for p in pieces if p.lines not in used and p.text not in carried and not _says_nothing(p)
    ]
    return Notes(facts, _located([*unused, *_hidden(original)]))


def read_passages(text: str, name: str) -> tuple[list[Passage], list[LeftOut]]:
    """Return all that a model would read, in order. Every heading but a plain title governs."""
    original = _parsed(text, name)
    document = with_plain_bullets(original)
    pieces = list(pieces_of(document))
    code = {p.lines: _fenced(document, p.lines) for p in pieces if p.kind == "code"}
    for number, piece in enumerate(pieces):
        if piece.kind in ("code", "table", "quote", "HTML") and piece.text:
            said = one_line(code.get(piece.lines, piece.text))
            pieces[number] = piece._replace(kind="prose", text=said, block=piece.lines.start)
    pieces = with_lead_ins(pieces)
    found: dict[range, Passage] = {}
    for piece, context in in_context(pieces, every_heading=True):
        for above in context:
            found[above.lines] = Passage(above.lines, as_label(above.text), governs=True)
        said = piece.entry.text if piece.entry else piece.text
        said = f"- {said}" if piece.kind == "bullet" else said
        fenced = code.get(piece.lines, "")
        found[piece.lines] = Passage(piece.lines, said, _labels(context), piece.entry, fenced)
    unused = [p for p in pieces if p.lines not in found and not _says_nothing(p)]
    hidden = [piece for piece in _hidden(original) if piece.kind != "generated text"]
    return sorted(found.values(), key=lambda p: p.lines.start), _located([*unused, *hidden])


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


def prefixed(entry: Entry, labels: Sequence[str]) -> Entry:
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
    return entry._replace(comment=entry.stamp.comment())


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


def _located(pieces: Sequence[Piece]) -> list[LeftOut]:
    """Join neighbouring lines of one kind."""
    found: list[LeftOut] = []
    ordered = sorted(pieces, key=lambda piece: piece.lines.start)
    for kind, run in groupby(ordered, lambda p: "prose" if p.kind == "lead-in" else p.kind):
        for piece in run:
            first = piece.lines.start + 1
            if found and found[-1].kind == kind and found[-1].last_line == first - 1:
                first = found.pop().line
            found.append(LeftOut(kind=kind, line=first, last_line=piece.lines.stop))
    return found
