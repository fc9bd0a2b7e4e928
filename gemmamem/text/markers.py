"""The lines with which other programs mark a part of a Markdown file as theirs."""

import re

_MARKER = r"""
      <(?!(?:a|b|i|em|strong|code|kbd)\b[^>]*+>[^<])/?[A-Za-z][\w.:-]*+(?:\s.*|/?(?:>.*)?)>
    | <!--.* | <[%?].* | <<+[^<].*>> | \{[{%#:].*\} | \{/\*.* | /\*.*\*/
    | (?: ::: | %% | @@ | !!!\s | //\s | -+8<-+ | \#(?:end)?region\b ).*
    | \[[^\]]++\]:\s*+(?:\#.*|<>.*|\S++(?:\s+["'(].*)?)  # A link definition, or a comment as one.
    | \[\[?(?:_?TOC_?|/[\w:-]++)\]\]? | @\S+\.md
    | ([=+~*_#/-])\1\1(?:.*\1\1\1)?                       # A rule, with or without a title.
    | \W*+(?:[A-Z][A-Z\d]*+[ _:-]){0,4}(?:BEGIN|START|END)(?:[\W_].*)?
    | (?i: [-=#/;\[{<%~]++\s*+(?:[\w.-]++[ :]+){0,4}(?:begin|start|end)\b.*
         | [\w.-]++:(?:begin|start|end) | (?:begin|start|end):[\w.-]++ )
"""
_CLOSING = (
    r"(?i)[<\[{]/(?!/|\*)|\s/\w|<<<|:::$|(?<![a-z])(?:end(?:if|for|raw|region)?|stop)(?![a-z])"
)
_LONGEST = 500
#: It keeps Prettier off the block below it, and opens nothing.
PRETTIER_IGNORE = "<!-- prettier-ignore -->"


def is_marker(line: str) -> bool:
    line = line.strip()
    return len(line) <= _LONGEST and bool(re.fullmatch(_MARKER, line, re.VERBOSE))


def closes(marker: str, opener: str) -> bool:
    """Tell whether `marker` looks like the end of a block that `opener` may have begun."""
    return marker.strip() == opener.strip() or bool(re.search(_CLOSING, marker.strip()))
