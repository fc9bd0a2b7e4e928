"""Turns anyone's Markdown or plain text into facts that stand alone. Lines count from zero."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gemmamem.model import LeftOut
from gemmamem.text.blocks import Block
from gemmamem.text.document import BULLET, Document, entry_of
from gemmamem.text.entries import Entry
from gemmamem.text.escapes import disarm, escape, unescape
from gemmamem.text.facts import one_line
from gemmamem.text.stamps import split_stamp
from gemmamem.transfer.qualifiers import is_plain_title, only_qualifies, points_ahead, qualifies

_OTHER_BULLET = re.compile(
    r"^(\s*)(?:[•◦‣⁃∙●○▪▫■□◆◇❖▸▹►➤➢・\uf0a7\uf0b7]\s*|[·–—−→▶－＊]\s+"
    r"|\d{1,3}(?:[、）]|．(?!\d))\s*|\(\d{1,3}\)\s+|（\d{1,3}）\s*)(?=\S)"
)
_FENCE = re.compile(r" {0,3}(?:```|~~~)")
_RULE = re.compile(r"[-*_ \t]+")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+")
_EMPHASISED = re.compile(r"(\*\*|__|\*|_)([^*_]+)\1([:：]?)")
_DECORATION = re.compile(r"\*\*|</?(?:h[1-6]|p|b|i|u|em|strong|details|summary)>|^[> ]+")
_COLONS = (":", "：", "...", "…")
_STOPS = tuple(".!?。！？।؟")
_BOLD_LEVEL = 7  # A bold line serves as a heading below all real ones.


class Fact(NamedTuple):
    line: int
    entry: Entry


class Reading(NamedTuple):
    facts: list[Fact]
    left_out: list[LeftOut]


class Passage(NamedTuple):
    """A bullet, a paragraph or another block, with the headings and lead-ins above it."""

    lines: range
    text: str
    labels: Sequence[str] = ()
    entry: Entry | None = None  # Of a bullet or of prose.
    code: str = ""  # Of code: its lines, in a fence.
    governs: bool = False  # It is a heading or a lead-in, and among the labels of others.


class _Piece(NamedTuple):
    kind: str
    lines: range
    text: str = ""
    level: int = 0  # Of a heading.
    entry: Entry | None = None
    block: int = -1  # The first line of the paragraph that it is part of.
    indent: int | None = None  # Of a bullet, which may itself be a lead-in.


def read_markdown(text: str, name: str, *, prose: bool = False) -> Reading:
    """Return the bullets, or in a file with none (or with `prose`) the lines and paragraphs.

    Each begins with the headings and lead-ins that govern it. Any other text is in `left_out`.
    """
    original = Document(text, name, whole=True)
    if original.conflict:
        raise original.conflict
    document = _with_plain_bullets(original)
    pieces = _with_lead_ins(list(_pieces(document)))
    wanted = {"bullet", "prose"} if prose or not document.items else {"bullet"}
    facts = []
    used: set[range] = set()
    for piece, context in _in_context(pieces):
        if piece.entry and piece.kind in wanted:
            facts.append(Fact(piece.lines.start, prefixed(piece.entry, _labels(context))))
            used.update(part.lines for part in (piece, *context))
    unused = [p for p in pieces if p.lines not in used and not _says_nothing(p)]
    return Reading(facts, _located([*unused, *_hidden(original)]))


def read_passages(text: str, name: str) -> tuple[list[Passage], list[LeftOut]]:
    """Return all that a model would read, in order. Every heading but a plain title governs."""
    original = Document(text, name, whole=True)
    if original.conflict:
        raise original.conflict
    document = _with_plain_bullets(original)
    pieces = list(_pieces(document))
    code = {p.lines: _fenced(document, p.lines) for p in pieces if p.kind == "code"}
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
    unused = [p for p in pieces if p.lines not in found and not _says_nothing(p)]
    hidden = [piece for piece in _hidden(original) if piece.kind != "generated text"]
    return sorted(found.values(), key=lambda p: p.lines.start), _located([*unused, *hidden])


def _says_nothing(piece: _Piece) -> bool:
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


def _with_plain_bullets(document: Document) -> Document:
    """Respell `•` and its kin, and outdent the lists that Markdown would take for other text."""
    lines = list(document.visible)
    code = {number for span in document.outline.code for number in span}
    for block in document.outline.blocks:
        if block.kind == "list":
            for number in set(block.lines) - code:
                lines[number] = _respelled(lines[number])
        elif block.kind == "paragraph" or _OTHER_BULLET.match(lines[block.lines.start]):
            margin = None
            for number in block.lines:
                line = _respelled(lines[number])
                if margin is None and BULLET.match(line.lstrip()):
                    margin = line[: -len(line.lstrip())]
                lines[number] = line.removeprefix(margin or "")
    return document if lines == document.visible else document.revised("\n".join(lines))


def _respelled(line: str) -> str:
    # A hollow bullet is a word processor's second level, and loses its indent when pasted.
    return _OTHER_BULLET.sub(r"  - " if line.startswith(("◦", "○")) else r"\1- ", line)


def _pieces(document: Document) -> Iterator[_Piece]:
    ours = {section.heading.lines for section in document.sections}
    entries = {item.lines: item.entry for item in document.items}
    for block in document.outline.blocks:
        lines = document.visible[block.lines.start : block.lines.stop]
        if block.kind == "heading":
            kind = "section" if block.lines in ours else "heading"
            yield _Piece(kind, block.lines, _label(block.title), block.level)
        elif block.kind == "list":
            for span in filter(entries.__contains__, block.items):
                yield from _item(document.visible, span, entries[span])
        elif block.kind == "paragraph" and not any(map(_TABLE_RULE.fullmatch, lines)):
            yield from _paragraph(lines, block.lines.start)
        else:
            yield _Piece(_kind(block, lines[0]), block.lines, _label(" ".join(lines)))


def _kind(block: Block, first: str) -> str:
    if block.kind == "paragraph":
        return "table"
    if block.kind == "html":
        return "comment" if first.lstrip().startswith("<!--") else "HTML"
    if _RULE.fullmatch(first):
        return "rule"
    return "quote" if first.lstrip(" ").startswith(">") else "code"


def _item(lines: Sequence[str], span: range, entry: Entry) -> Iterator[_Piece]:
    """Markdown counts a lead-in between two bullets as the end of the first. People do not."""
    first, last = lines[span.start], lines[span[-1]]
    indent = len(first) - len(first.lstrip())
    followed = span.stop < len(lines) and BULLET.match(lines[span.stop])
    if len(span) > 1 and not last[0].isspace() and _introduces(last):
        entry = entry_of("\n".join(lines[span.start : span[-1]]))
        if entry.text:
            yield _Piece("bullet", span[:-1], entry=entry, indent=indent)
        yield _Piece("lead-in", span[-1:], _label(last))
    elif len(span) == 1 and followed and not entry.comment and _ends_in_colon(entry.text):
        yield _Piece("lead-in", span, _label(entry.text), indent=indent)
    else:
        yield _Piece("bullet", span, entry=entry, indent=indent)


def _ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def _introduces(line: str) -> bool:
    label = _label(line)
    return _ends_in_colon(label) or _is_bold_title(line) or only_qualifies(label)


def _is_bold_title(line: str) -> bool:
    return bool(_EMPHASISED.fullmatch(line.strip())) and not _label(line).endswith(_STOPS + _COLONS)


def _paragraph(lines: Sequence[str], start: int) -> Iterator[_Piece]:
    """Yield each line of a plain list, or the whole of a wrapped paragraph."""
    lines = [line.strip() for line in lines]
    begin = 0
    for end in range(1, len(lines) + 1):
        if end < len(lines) and _runs_on(lines, begin, end):
            continue
        span = range(start + begin, start + end)
        text, stamp, comment = split_stamp(one_line(" ".join(lines[begin:end])))
        if _is_bold_title(text):
            yield _Piece("heading", span, _label(text), _BOLD_LEVEL)
        elif text:
            entry = Entry.from_markdown(escape(unescape(text)), stamp, comment)
            yield _Piece("prose", span, _label(text), entry=entry, block=start)
        begin = end


def _runs_on(lines: Sequence[str], begin: int, end: int) -> bool:
    """Say whether the line at `end` continues the text that starts at `begin`."""
    above, below = lines[end - 1], lines[end]
    if _introduces(above) or above.endswith("-->"):
        return False
    full = len(above.encode()) >= 60
    if above.endswith(_STOPS):
        return full and end - begin > 1
    if above.endswith((",", "，", "、")) or (full and lines[-1].endswith(_STOPS + _COLONS)):
        return True
    lower = below[:1].islower() and (full or not lines[begin][:1].islower())
    return lower and (len(above) >= 30 or below.endswith(_STOPS))


def _with_lead_ins(pieces: list[_Piece]) -> list[_Piece]:
    """Mark the text that introduces what follows it."""
    following = ""
    for number in reversed(range(len(pieces))):
        piece = pieces[number]
        if _leads(piece, following):
            pieces[number] = piece._replace(kind="lead-in")
        if piece.kind != "comment":
            following = pieces[number].kind
    return pieces


def _leads(piece: _Piece, following: str) -> bool:
    text = piece.text
    if piece.level == _BOLD_LEVEL:
        return following == "bullet" and qualifies(text)
    if piece.kind not in ("prose", "quote", "HTML"):
        return False
    if following not in ("bullet", "prose", "lead-in"):
        return False
    if _ends_in_colon(text) or only_qualifies(text):
        return True
    if following == "prose":
        return False
    if following == "bullet" and (text.endswith(_COLONS) or not text.endswith(_STOPS)):
        return qualifies(text)
    return points_ahead(text) and qualifies(text)


def _in_context(
    pieces: Sequence[_Piece], *, every_heading: bool = False
) -> Iterator[tuple[_Piece, list[_Piece]]]:
    """Yield each bullet and piece of prose, with the headings and lead-ins that govern it."""
    headings: list[_Piece] = []
    lead_ins: list[_Piece] = []
    previous = _Piece("rule", range(0))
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
    if heading.endswith(_COLONS) or qualifies(heading):
        return True
    return every_heading and not is_plain_title(heading)


def _outer(lead_ins: list[_Piece], previous: _Piece, new: _Piece) -> list[_Piece]:
    """Return the lead-ins that still hold, as "Never:" does above "In CI:" and "At home:"."""
    if previous.kind == "lead-in":
        return lead_ins[-2:]
    return lead_ins[:-1] if qualifies(new.text) else []


def _ends_lead_in(lead_in: _Piece, previous: _Piece, piece: _Piece) -> bool:
    if piece.kind not in ("bullet", "prose") or previous is lead_in:
        return False
    if piece.kind != previous.kind:
        return True
    if lead_in.indent is not None and piece.entry:
        has_own = _ends_in_colon(piece.entry.body.partition("\n")[0])
        return has_own or (piece.indent or 0) <= lead_in.indent < (previous.indent or 0)
    if piece.block == previous.block:
        return False
    # A list may be typed with a blank line after the lead-in and after each of its lines.
    return previous.block != previous.lines.start or previous.text.endswith(_STOPS)


def _label(text: str) -> str:
    """Return a heading or a lead-in without its emphasis."""
    text = one_line(text)
    if found := _EMPHASISED.fullmatch(text):
        text = found[2] + found[3]
    return unescape(_DECORATION.sub("", text).strip())


def as_label(text: str) -> str:
    return text if text.endswith(_COLONS + _STOPS) else f"{text}:"


def _labels(context: Sequence[_Piece]) -> list[str]:
    return [as_label(piece.text) for piece in context]


def prefixed(entry: Entry, labels: Sequence[str]) -> Entry:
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


def _hidden(document: Document) -> Iterator[_Piece]:
    """Yield the lines that belong to no block."""
    shown = {number for block in document.outline.blocks for number in block.lines}
    generated = {number for block in document.generated for number in block}
    for number, line in enumerate(document.lines):
        if number in generated:
            yield _Piece("generated text", range(number, number + 1))
        elif number not in shown and line.strip():
            kind = "link definition" if document.visible[number] else "front matter"
            yield _Piece(kind, range(number, number + 1))


def _located(pieces: Sequence[_Piece]) -> list[LeftOut]:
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
