"""The block structure of Markdown, from markdown-it-py's tokens. Lines count from zero."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from gemmamem import limits
from gemmamem.errors import FileError
from gemmamem.text.lines import is_blank

if TYPE_CHECKING:
    from markdown_it.token import Token

    from gemmamem.text.block_parser import Parsing

_KINDS = {
    "heading_open": "heading",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "paragraph_open": "paragraph",
    "html_block": "html",
}
#: A bullet whose text cannot open a block of its own. `1.` is left out: it may begin a list
#: in the middle of a paragraph, which the numbers around it cannot.
_PLAIN_TEXT = r"""\ (?=
    [^-+*_\#>`~<\[0-9\s] | `(?!``) | ~(?!~~) | [-+*_]{1,2}[^-+*_\s] | \#++\S
    | [0-9]++(?![.)]\s) | \[(?!.*\]:)(?=[^\\\n]*\]) ).*+\n"""
_NUMBER = r"(?:(?!0*1[.)])[0-9]{1,9}(?=[.)])|(?=[-+*]))"  # Nothing, before a sign.
#: Three or more such bullets of one kind.
_RUN = re.compile(rf"\n(?={_NUMBER}(.))(?:{_NUMBER}\1{_PLAIN_TEXT}){{3,}}+", re.VERBOSE)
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


def outline(lines: Sequence[str], name: str, shown: Sequence[int] | None = None) -> Outline:
    """Parse `lines`, which have no line endings. `name` is for messages.

    Memory files are mostly runs of plain bullets, and the parser takes its time over each. A
    bullet between two others like it is an item of their list, or else a line of their fence,
    so it is not given to the parser. A run that turns out to be HTML or text is parsed in full.
    `shown` is `outside_runs(lines)`, for a caller who has it.
    """
    from gemmamem.text.block_parser import Parsing

    shown = shown or outside_runs(lines)
    parsing = Parsing(name)
    while True:
        found, doubtful = _outline(lines, shown, parsing, name)
        if not doubtful:
            return found
        shown = sorted({*shown, *doubtful})


def outside_runs(lines: Sequence[str], start: int = 0) -> list[int]:
    """Return the line numbers from `start` on, less those inside a run of plain bullets."""
    text = "\n".join(["", *lines[start:], ""])
    shown: list[int] = []
    offset, number = 0, start  # The line end at `offset` comes before line `number`.
    while run := _RUN.search(text, offset):
        first = number + text.count("\n", offset, run.start())
        shown += range(number, first + 1)
        offset = run.end() - 1
        number = first + text.count("\n", run.start(), offset)
        shown.append(number - 1)
    return [*shown, *range(number, len(lines))]


def _outline(
    lines: Sequence[str], shown: Sequence[int], parsing: "Parsing", name: str
) -> tuple[Outline, list[int]]:
    """Parse only the `shown` lines. Also return those that must be shown for a sure result."""
    from gemmamem.text.block_parser import MAX_LEVEL

    each_line = cache(_each_line)  # The lines of a run are its items, and their paragraphs too.
    doubtful: list[int] = []
    blocks: list[Block] = []
    code, paragraphs, unclosed = [], [], None
    numbers = [*shown, len(lines)]
    for token in parsing.tokens("".join(f"{lines[number]}\n" for number in shown)):
        if token.map is None:
            continue
        start, end = numbers[token.map[0]], numbers[token.map[1]]
        spared = end - start > token.map[1] - token.map[0]
        if token.level > MAX_LEVEL and token.type != "inline":
            cause = f"nests lists or quotes deeper than the limit of {limits.LIST_DEPTH}."
            raise FileError(name, cause, start + 1)
        while end > start + 1 and is_blank(lines[end - 1]):
            end -= 1
        span = range(start, end)
        if token.level == 0:
            if spared and not token.type.endswith(("list_open", "fence")):
                doubtful += span
            kind = _KINDS.get(token.type, "other")
            blocks.append(Block(kind, span, int(token.tag[1]) if kind == "heading" else 0, "", []))
            unclosed = _unclosed(token, span, lines)
        if token.type == "inline":
            paragraphs += each_line(span) if spared else [span]
            if blocks[-1].kind == "heading":
                blocks[-1] = blocks[-1]._replace(title=token.content)
        elif token.type == "list_item_open" and token.level == 1:
            blocks[-1].items.extend(each_line(span) if spared else [span])
        elif token.type in ("fence", "code_block"):
            code.append(span)
    return Outline(blocks, code, paragraphs, unclosed), doubtful


def _each_line(span: range) -> list[range]:
    return list(map(range, span, range(span.start + 1, span.stop + 1)))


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
