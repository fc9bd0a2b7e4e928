"""Cuts anyone's Markdown or plain text into headings, bullets, prose and other blocks."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gemmamem.language.qualifiers import only_qualifies
from gemmamem.markdown.document import BULLET, Document, entry_of
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.escapes import escape, unescape
from gemmamem.markdown.headings import BOLD_LEVEL
from gemmamem.markdown.lines import one_line
from gemmamem.markdown.parser import Block, ends_in_colon, is_bold_title, undecorated
from gemmamem.markdown.stamps import split_stamp
from gemmamem.phrases import COLONS, STOPS

_OTHER_BULLET = re.compile(
    r"^(\s*)(?:[•◦‣⁃∙●○▪▫■□◆◇❖▸▹►➤➢・\uf0a7\uf0b7]\s*|[·–—−→▶－＊]\s+"
    r"|\d{1,3}(?:[、）]|．(?!\d))\s*|\(\d{1,3}\)\s+|（\d{1,3}）\s*)(?=\S)"
)
_RULE = re.compile(r"[-*_ \t]+")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+")


class Piece(NamedTuple):
    """A heading, a bullet, a run of prose or another block, with its plain text."""

    kind: str
    lines: range
    text: str = ""
    level: int = 0  # Of a heading.
    entry: Entry | None = None
    block: int = -1  # The first line of the paragraph that it is part of.
    indent: int | None = None  # Of a bullet, which may itself be a lead-in.


def with_plain_bullets(document: Document) -> Document:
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


def pieces_of(document: Document) -> Iterator[Piece]:
    """Yield the pieces of `document`, in order."""
    ours = {section.heading.lines for section in document.sections}
    entries = {item.lines: item.entry for item in document.items}
    for block in document.outline.blocks:
        lines = document.visible[block.lines.start : block.lines.stop]
        if block.kind == "heading":
            kind = "section" if block.lines in ours else "heading"
            yield Piece(kind, block.lines, undecorated(block.title), block.level)
        elif block.kind == "list":
            for span in filter(entries.__contains__, block.items):
                yield from _item(document.visible, span, entries[span])
        elif block.kind == "paragraph" and not any(map(_TABLE_RULE.fullmatch, lines)):
            yield from _paragraph(lines, block.lines.start)
        else:
            yield Piece(_kind(block, lines[0]), block.lines, undecorated(" ".join(lines)))


def _kind(block: Block, first: str) -> str:
    if block.kind == "paragraph":
        return "table"
    if block.kind == "html":
        return "comment" if first.lstrip().startswith("<!--") else "HTML"
    if _RULE.fullmatch(first):
        return "rule"
    return "quote" if first.lstrip(" ").startswith(">") else "code"


def _item(lines: Sequence[str], span: range, entry: Entry) -> Iterator[Piece]:
    """Yield a list item as a bullet, a lead-in or both.

    Markdown counts a lead-in between two bullets as the end of the first. People do not.
    """
    first, last = lines[span.start], lines[span[-1]]
    indent = len(first) - len(first.lstrip())
    followed = span.stop < len(lines) and BULLET.match(lines[span.stop])
    if len(span) > 1 and not last[0].isspace() and _introduces(last):
        entry = entry_of("\n".join(lines[span.start : span[-1]]))
        if entry.text:
            yield Piece("bullet", span[:-1], entry=entry, indent=indent)
        yield Piece("lead-in", span[-1:], undecorated(last))
    elif len(span) == 1 and followed and not entry.comment and ends_in_colon(entry.text):
        yield Piece("lead-in", span, undecorated(entry.text), indent=indent)
    else:
        yield Piece("bullet", span, entry=entry, indent=indent)


def _introduces(line: str) -> bool:
    label = undecorated(line)
    return ends_in_colon(label) or is_bold_title(line) or only_qualifies(label)


def _paragraph(lines: Sequence[str], start: int) -> Iterator[Piece]:
    """Yield each line of a plain list, or the whole of a wrapped paragraph."""
    lines = [line.strip() for line in lines]
    begin = 0
    for end in range(1, len(lines) + 1):
        if end < len(lines) and _runs_on(lines, begin, end):
            continue
        span = range(start + begin, start + end)
        text, stamp, comment = split_stamp(one_line(" ".join(lines[begin:end])))
        if is_bold_title(text):
            yield Piece("heading", span, undecorated(text), BOLD_LEVEL)
        elif text:
            entry = Entry.from_markdown(escape(unescape(text)), stamp, comment)
            yield Piece("prose", span, undecorated(text), entry=entry, block=start)
        begin = end


def _runs_on(lines: Sequence[str], begin: int, end: int) -> bool:
    """Say whether the line at `end` continues the text that starts at `begin`."""
    above, below = lines[end - 1], lines[end]
    if _introduces(above) or above.endswith("-->"):
        return False
    full = len(above.encode()) >= 60
    if above.endswith(STOPS):
        return full and end - begin > 1
    if above.endswith((",", "，", "、")) or (full and lines[-1].endswith(STOPS + COLONS)):
        return True
    lower = below[:1].islower() and (full or not lines[begin][:1].islower())
    return lower and (len(above) >= 30 or below.endswith(STOPS))
