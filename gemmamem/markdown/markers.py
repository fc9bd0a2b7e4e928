"""Recognises marker lines: git's conflict markers, and those of other programs' blocks."""

import re
from collections.abc import Sequence

_MARKER = r"""
    # A tag, other than an inline one with text: <rules>
      <(?!(?:a|b|i|em|strong|code|kbd)\b[^>]*+>[^<])/?[A-Za-z][\w.:-]*+(?:\s.*|/?(?:>.*)?)>
    # A comment or a template tag: <!-- x -->, {% if %}, /* x */
    | <!--.* | <[%?].* | <<+[^<].*>> | \{[{%#:].*\} | \{/\*.* | /\*.*\*/
    # A directive: ::: note, #region
    | (?: ::: | %% | @@ | !!!\s | //\s | -+8<-+ | \#(?:end)?region\b ).*
    | \[[^\]]++\]:\s*+(?:\#.*|<>.*|\S++(?:\s+["'(].*)?)  # A link definition, or a comment as one.
    # A table of contents, a closing [/tag], or an import.
    | \[\[?(?:_?TOC_?|/[\w:-]++)\]\]? | @\S+\.md
    | ([=+~*_#/-])\1\1(?:.*\1\1\1)?                       # A rule, with or without a title.
    # The start or end of a block: BEGIN RULES, -- start rules, tool:end
    | \W*+(?:[A-Z][A-Z\d]*+[ _:-]){0,4}(?:BEGIN|START|END)(?:[\W_].*)?
    | (?i: [-=#/;\[{<%~]++\s*+(?:[\w.-]++[ :]+){0,4}(?:begin|start|end)\b.*
         | [\w.-]++:(?:begin|start|end) | (?:begin|start|end):[\w.-]++ )
"""
_CLOSING = (
    r"(?i)[<\[{]/(?!/|\*)|\s/\w|<<<|:::$|(?<![a-z])(?:end(?:if|for|raw|region)?|stop)(?![a-z])"
)
_MAX_MARKER_LENGTH = 500
#: Makes Prettier skip the block below it. Unlike other markers, it has no closing one.
PRETTIER_IGNORE = "<!-- prettier-ignore -->"

CONFLICT_MARKER = re.compile(r"(?:<{7,}|\|{7,}|>{7,})(?: .*)?|={7,}")
CONFLICT_CAUSE = "holds git conflict markers. Resolve the conflict and try again."

#: These enclose the block that we generate in a live document or a snapshot.
BEGIN = "<!-- gemmamem:begin (generated; edit the GEMINI.md files) -->"
END = "<!-- gemmamem:end -->"


def is_marker(line: str) -> bool:
    line = line.strip()
    return len(line) <= _MAX_MARKER_LENGTH and bool(re.fullmatch(_MARKER, line, re.VERBOSE))


def closes(marker: str, opener: str) -> bool:
    """Tell whether `marker` looks like the end of a block that `opener` may have begun."""
    return marker.strip() == opener.strip() or bool(re.search(_CLOSING, marker.strip()))


def conflict_lines(lines: Sequence[str]) -> list[int]:
    """Return the marker lines of every conflict. A lone `=======` underlines a heading."""
    found: list[int] = []
    opened: list[int] = []
    for number, line in enumerate(lines):
        if (opened or line.startswith("<")) and CONFLICT_MARKER.fullmatch(line):
            opened.append(number)
            if line.startswith(">"):
                found += opened
                opened = []
    return found + opened[:1]  # An unclosed conflict counts only by its opening line.
