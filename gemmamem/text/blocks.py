"""The block structure of Markdown, from markdown-it-py's tokens. Lines count from zero."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from gemmamem import limits
from gemmamem.errors import FileError
from gemmamem.text.lines import is_blank

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAX_LEVEL = 2 * limits.LIST_DEPTH  # A list and its item are a level each.
_KINDS = {
    "heading_open": "heading",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "paragraph_open": "paragraph",
    "html_block": "html",
}
_PLAIN_BULLET = re.compile(r"[-+*] (?:[^\W\d_]|[\\\"'(]|`(?!``)|\*\*\w)")
_HTML_ENDS = {"<!--": "-->", "<?": "?>", "<![cdata[": "]]>", "<!": ">"}
_HTML_START = re.compile(r"<(?:(script|pre|style|textarea)(?=[\s>]|$)|!--|\?|!\[CDATA\[|!)", re.I)


class Block(NamedTuple):
    """A top-level block, without the blank lines that follow it."""

    kind: str
    lines: range
    level: int
    title: str
    items: list[range]


class Unclosed(NamedTuple):
    """A block that runs to the end of the file and would swallow what is added there."""

    line: int
    what: str
    closer: str


class Outline(NamedTuple):
    blocks: list[Block]
    code: list[range]  # Fenced and indented code, at any depth.
    paragraphs: list[range]  # The text in which a code span may wrap, at any depth.
    unclosed: Unclosed | None


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_LEVEL + 2})
    return parser.disable(["inline", "text_join"])


def outline(lines: Sequence[str], name: str) -> Outline:
    """Parse `lines`, which have no line endings. `name` is for messages.

    Memory files are mostly runs of plain bullets, and the parser takes its time over each. A
    bullet between two others like it is an item of their list, or else a line of their fence,
    so it is not given to the parser. Only HTML can end in the middle of such a run.
    """
    bullets = ["", *(line[0] if _PLAIN_BULLET.match(line) else "" for line in lines), ""]
    shown = [
        number
        for number in range(len(lines))
        if not bullets[number] == bullets[number + 1] == bullets[number + 2] != ""
    ]
    found = _outline(lines, shown, name) or _outline(lines, range(len(lines)), name)
    assert found
    return found


def _outline(lines: Sequence[str], shown: Sequence[int], name: str) -> Outline | None:
    """Parse only the `shown` lines, or return None if the others may have mattered."""
    blocks: list[Block] = []
    code, paragraphs, unclosed = [], [], None
    numbers = [*shown, len(lines)]
    for token in _parser().parse("".join(f"{lines[number]}\n" for number in shown)):
        if token.map is None:
            continue
        start, end = numbers[token.map[0]], numbers[token.map[1]]
        spared = end - start > token.map[1] - token.map[0]
        if token.level > _MAX_LEVEL:
            cause = f"nests lists or quotes deeper than the limit of {limits.LIST_DEPTH}."
            raise FileError(name, cause, start + 1)
        while end > start + 1 and is_blank(lines[end - 1]):
            end -= 1
        span = range(start, end)
        if token.level == 0:
            if spared and token.type == "html_block":
                return None
            kind = _KINDS.get(token.type, "other")
            blocks.append(Block(kind, span, int(token.tag[1]) if kind == "heading" else 0, "", []))
            unclosed = _unclosed(token, span, lines)
        if token.type == "inline":
            paragraphs += _each_line(span) if spared else [span]
            if blocks[-1].kind == "heading":
                blocks[-1] = blocks[-1]._replace(title=token.content)
        elif token.type == "list_item_open" and token.level == 1:
            blocks[-1].items.extend(_each_line(span) if spared else [span])
        elif token.type in ("fence", "code_block"):
            code.append(span)
    return Outline(blocks, code, paragraphs, unclosed)


def _each_line(span: range) -> list[range]:
    return [range(number, number + 1) for number in span]


def _unclosed(token: "Token", span: range, lines: Sequence[str]) -> Unclosed | None:
    if token.type == "fence":
        closing = rf" {{0,3}}{token.markup}{token.markup[0]}*[ \t]*"
        if len(span) == 1 or not re.fullmatch(closing, lines[span[-1]]):
            return Unclosed(span.start, "a code fence", token.markup)
    elif token.type == "html_block" and (start := _HTML_START.match(token.content.lstrip())):
        closer = f"</{start[1].lower()}>" if start[1] else _HTML_ENDS[start[0].lower()]
        if closer not in token.content.lower():
            what = "a comment" if closer == "-->" else "an HTML block"
            return Unclosed(span.start, what, closer)
    return None
