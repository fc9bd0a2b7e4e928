"""Parses Markdown into blocks with markdown-it-py. Lines count from zero.

Our own rules limit the work, and keep markers and lead-ins, such as "Never:", out of the list item
above them. The tests for what is a lead-in are here too.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from gemmamem import limits
from gemmamem.errors import FileError
from gemmamem.markdown.escapes import unescape
from gemmamem.markdown.lines import is_blank, one_line
from gemmamem.markdown.markers import is_marker
from gemmamem.phrases import COLONS, STOPS

if TYPE_CHECKING:  # The library is slow to import, and the prompt hook seldom parses.
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token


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
_BULLET = rf"{_NUMBER}\1{_PLAIN_TEXT}"
#: Three or more such bullets of one kind, with or without blank lines between them.
_RUN = rf"(?x)\n(?={_NUMBER}(.)){_BULLET}(?:(?:[\ \t]*+\n)*+{_BULLET}){{2,}}+"
_HTML_ENDS = {"<!--": "-->", "<?": "?>", "<![cdata[": "]]>", "<!": ">"}
_HTML_START = r"(?i)<(?:(script|pre|style|textarea)(?=[\s>]|$)|!--|\?|!\[CDATA\[|!)"

_MAX_LEVEL = 2 * limits.LIST_DEPTH  # A list and its item are a level each.
_BLOCK_STEPS = 3  # Opening a block takes about as long as looking at three lines.
_PASSED_PER_STEP = 4  # Lines that are only passed over, and the `>` of quotes, cost less.
_INTERRUPTED = ["paragraph", "reference", "blockquote", "list"]
_RULE_CHARACTERS = {"-": r"[- \t]*+\n", "*": r"[* \t]*+\n", "_": r"[_ \t]*+\n"}
_TAG = r"<(/?)([A-Za-z][\w.:-]*+)(?:\s[^<>]*+|/)?>\s*"

_EMPHASISED = r"(\*\*|__|\*|_)([^*_]+)\1([:：]?)"
_DECORATION = r"\*\*|</?(?:h[1-6]|p|b|i|u|em|strong|details|summary)>|^[> ]+"


class Block(NamedTuple):
    """A top-level block, without the blank lines that follow it."""

    kind: str
    lines: range
    level: int  # Of a heading; 0 for any other block.
    title: str  # Of a heading.
    items: list[range]  # Of a list.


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


class Parsing:
    """The parsing of one file. All its passes share one allowance of work."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._steps = limits.BLOCKS * _BLOCK_STEPS
        self._text, self._line, self.has_underline = "", 0, False

    def tokens(self, text: str) -> list[Token]:
        self._text, self._line = text, 0
        self.has_underline = bool(re.search(r"\n[ \t>]*+[-=]++[ \t]*+(?:\n|$)", text))
        self.spend(text.count(">") // _PASSED_PER_STEP, 0)
        return _parser().parse(text, {"parsing": self})

    def spend(self, steps: int, line: int) -> None:
        """Count `steps` of work, and the lines passed on the way to `line`. Raise at the limit."""
        self._steps -= steps + max(line - self._line, 0) // _PASSED_PER_STEP
        self._line = line
        if self._steps < 0:
            cause = (
                f"has more Markdown structure than the limit of about {limits.BLOCKS:,} "
                "headings, paragraphs, quotes and nested items. Split it."
            )
            raise FileError(self._name, cause)

    @cached_property
    def closing_tags(self) -> set[str]:
        return set(re.findall(r"</[\w.:-]++>", self._text))


def outline(lines: Sequence[str], name: str) -> Outline:
    """Parse `lines`, which have no line endings. `name` is for messages.

    Memory files are mostly runs of plain bullets, and the parser takes its time over each. A
    bullet between two others like it is an item of their list, or else a line of their fence,
    so it is not given to the parser. A run that turns out to be HTML or text is parsed in full.
    """
    shown = _outside_runs(lines)
    parsing = Parsing(name)
    while True:
        found, doubtful = _outline(lines, shown, parsing, name)
        if not doubtful:
            return found
        shown = sorted({*shown, *doubtful})


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def is_bold_title(line: str) -> bool:
    """Tell whether the whole line is bold or italic, and does not end as a sentence does."""
    is_bold = line.lstrip().startswith(("*", "_")) and re.fullmatch(_EMPHASISED, line.strip())
    return bool(is_bold) and not undecorated(line).endswith(STOPS + COLONS)


def undecorated(text: str) -> str:
    """Return a heading or a lead-in without its emphasis."""
    text = one_line(text)
    if found := re.fullmatch(_EMPHASISED, text):
        text = found[2] + found[3]
    return unescape(re.sub(_DECORATION, "", text).strip())


def _outside_runs(lines: Sequence[str]) -> list[int]:
    """Return the line numbers, less those inside a run of plain bullets."""
    text = "\n".join(["", *lines, ""])
    shown: list[int] = []
    offset, number = 0, 0  # The line end at `offset` comes before line `number`.
    while run := re.compile(_RUN).search(text, offset):
        first = number + text.count("\n", offset, run.start())
        shown += range(number, first + 1)
        offset = run.end() - 1
        number = first + text.count("\n", run.start(), offset)
        shown.append(number - 1)
    return [*shown, *range(number, len(lines))]


def _outline(
    lines: Sequence[str], shown: Sequence[int], parsing: Parsing, name: str
) -> tuple[Outline, list[int]]:
    """Parse only the `shown` lines. Also return those that must be shown for a sure result."""
    # The lines of a run are its items, and their paragraphs too.
    each_line = cache(partial(_each_line, lines))
    doubtful: list[int] = []
    blocks: list[Block] = []
    code, paragraphs, unclosed = [], [], None
    numbers = [*shown, len(lines)]
    for token in parsing.tokens("".join(f"{lines[number]}\n" for number in shown)):
        if token.map is None:
            continue
        start, end = numbers[token.map[0]], numbers[token.map[1]]
        has_skipped_lines = end - start > token.map[1] - token.map[0]
        if token.level > _MAX_LEVEL and token.type != "inline":
            cause = f"nests lists or quotes deeper than the limit of {limits.LIST_DEPTH}."
            raise FileError(name, cause, start + 1)
        while end > start + 1 and is_blank(lines[end - 1]):
            end -= 1
        span = range(start, end)
        if token.level == 0:
            if has_skipped_lines and not token.type.endswith(("list_open", "fence")):
                doubtful += span
            kind = _KINDS.get(token.type, "other")
            blocks.append(Block(kind, span, int(token.tag[1]) if kind == "heading" else 0, "", []))
            unclosed = _unclosed(token, span, lines)
        if token.type == "inline":
            paragraphs += each_line(span) if has_skipped_lines else [span]
            if blocks[-1].kind == "heading":
                blocks[-1] = blocks[-1]._replace(title=token.content)
        elif token.type == "list_item_open" and token.level == 1:
            blocks[-1].items.extend(each_line(span) if has_skipped_lines else [span])
        elif token.type in ("fence", "code_block"):
            code.append(span)
    return Outline(blocks, code, paragraphs, unclosed), doubtful


def _each_line(lines: Sequence[str], span: range) -> list[range]:
    """Return a range for each line of `span` that is not blank."""
    ranges = map(range, span, range(span.start + 1, span.stop + 1))
    return list(compress(ranges, map(str.strip, lines[span.start : span.stop])))


def _unclosed(token: Token, span: range, lines: Sequence[str]) -> Unclosed | None:
    if token.type == "fence":
        closing = rf" {{0,3}}{token.markup}{token.markup[0]}*[ \t]*"
        if len(span) == 1 or not re.fullmatch(closing, lines[span[-1]]):
            return Unclosed(span.start, "a code fence", token.markup)
    elif token.type == "html_block" and (start := re.match(_HTML_START, token.content.lstrip())):
        closer = f"</{start[1].lower()}>" if start[1] else _HTML_ENDS[start[0].lower()]
        if closer not in token.content.lower():
            what = "a comment" if closer == "-->" else "an HTML block"
            return Unclosed(span.start, what, closer)
    return None


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_LEVEL + 2})
    rules = parser.block.ruler
    rules.before("code", "count", _count_work, {"alt": _INTERRUPTED})
    rules.at("hr", _thematic_break, {"alt": _INTERRUPTED})
    rules.at("lheading", _underlined_heading)
    rules.before("html_block", "marker", _marker, {"alt": ["paragraph", "blockquote"]})
    return parser.disable(["inline", "text_join"])


def _count_work(state: StateBlock, line: int, _end: int, only_asking: bool) -> bool:
    """A rule that matches nothing, and only counts the work done."""
    state.env["parsing"].spend(1 if only_asking else _BLOCK_STEPS, line)
    return False


def _thematic_break(state: StateBlock, line: int, end: int, only_asking: bool) -> bool:
    """Run the library's `hr` rule, but only on a line that can be a thematic break.

    The library's rule walks the whole of `- - - - x` in Python, again at each depth.
    """
    start = state.bMarks[line] + state.tShift[line]
    pattern = _RULE_CHARACTERS.get(state.src[start : start + 1])
    if not pattern or not re.compile(pattern).match(state.src, start):
        return False
    from markdown_it.rules_block import hr

    return hr(state, line, end, only_asking)


def _underlined_heading(state: StateBlock, line: int, end: int, only_asking: bool) -> bool:
    """Run the library's `lheading` rule, but only in a file that has an underline.

    That rule reads every paragraph to its end, and few files need it.
    """
    if not state.env["parsing"].has_underline:
        return False
    from markdown_it.rules_block import lheading

    return lheading(state, line, end, only_asking)


def _marker(state: StateBlock, line: int, end: int, only_asking: bool) -> bool:
    """A rule that lets an unindented marker or lead-in end the list item above it.

    Markdown would take it for more of that item.
    """
    if not only_asking:
        return state.level == 0 and _tagged_block(state, line, end)
    if state.sCount[line] < state.blkIndent:
        return state.sCount[line] >= 0 and (
            is_marker(_text(state, line)) or _is_lead_in(state, line, end)
        )
    # A numbered list goes on below a marker, though only `1.` may interrupt a paragraph.
    return (
        state.level == 0
        and state.src[state.bMarks[line]].isdigit()
        and bool(re.match(r"[0-9]{1,9}[.)] ", _text(state, line)))
        and is_marker(_text(state, line - 1))
    )


def _is_lead_in(state: StateBlock, line: int, end: int) -> bool:
    text = _text(state, line)
    if state.sCount[line] or not (ends_in_colon(text) or is_bold_title(text)):
        return False
    following = state.skipEmptyLines(line + 1)
    return following < end and bool(re.match(r"(?:[-+*]|1[.)])[ \t]", _text(state, following)))


def _tagged_block(state: StateBlock, line: int, end: int) -> bool:
    """End a lone tag's HTML at its closing tag, so that it hides no memory below that."""
    from markdown_it.rules_block import html_block

    text = _text(state, line)
    tag = re.fullmatch(_TAG, text) if text.startswith("<") else None
    if not tag or html_block(state, line, end, True):
        return False  # HTML that may interrupt a list never became part of a memory.
    closer, stop = f"</{tag[2]}>", line + 1
    if not tag[1] and closer in state.env["parsing"].closing_tags:
        while stop < end and not state.isEmpty(stop) and closer not in _text(state, stop - 1):
            stop += 1
    state.push("html_block", "", 0).map = [line, stop]
    state.line = stop
    return True


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
