"""markdown-it-py's block parser, with a limit on its work and a rule for marker lines."""

import re
from functools import cache, cached_property

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from gemmamem import limits
from gemmamem.errors import FileError
from gemmamem.text.headings import ends_in_colon, is_bold_title
from gemmamem.text.markers import is_marker

MAX_LEVEL = 2 * limits.LIST_DEPTH  # A list and its item are a level each.
_BLOCK_STEPS = 3  # Opening a block takes about as long as looking at three lines.
_PASSED_PER_STEP = 4  # Lines that are only passed over, and the `>` of quotes, cost less.
_INTERRUPTED = ["paragraph", "reference", "blockquote", "list"]
_RULE_CHARACTERS = {"-": r"[- \t]*+\n", "*": r"[* \t]*+\n", "_": r"[_ \t]*+\n"}
_TAG = r"<(/?)([A-Za-z][\w.:-]*+)(?:\s[^<>]*+|/)?>\s*"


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


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_LEVEL + 2})
    rules = parser.block.ruler
    rules.before("code", "count", _count, {"alt": _INTERRUPTED})
    rules.at("hr", _thematic_break, {"alt": _INTERRUPTED})
    rules.at("lheading", _underlined_heading)
    rules.before("html_block", "marker", _marker, {"alt": ["paragraph", "blockquote"]})
    return parser.disable(["inline", "text_join"])


def _count(state: StateBlock, line: int, _end: int, only_asking: bool) -> bool:
    state.env["parsing"].spend(1 if only_asking else _BLOCK_STEPS, line)
    return False


def _thematic_break(state: StateBlock, line: int, end: int, only_asking: bool) -> bool:
    """The library's rule walks the whole of `- - - - x` in Python, again at each depth."""
    start = state.bMarks[line] + state.tShift[line]
    pattern = _RULE_CHARACTERS.get(state.src[start : start + 1])
    if not pattern or not re.compile(pattern).match(state.src, start):
        return False
    return rules_block.hr(state, line, end, only_asking)


def _underlined_heading(state: StateBlock, line: int, end: int, only_asking: bool) -> bool:
    """The library's rule reads every paragraph to its end, and few files have an underline."""
    if not state.env["parsing"].has_underline:
        return False
    return rules_block.lheading(state, line, end, only_asking)


def _marker(state: StateBlock, line: int, end: int, only_asking: bool) -> bool:
    """Markdown would take an unindented marker or lead-in for more of the list item above it."""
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
    text = _text(state, line)
    tag = re.fullmatch(_TAG, text) if text.startswith("<") else None
    if not tag or rules_block.html_block(state, line, end, True):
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
