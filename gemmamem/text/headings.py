"""The headings and lead-ins, such as "Never:", that a memory stands under."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gemmamem.text.escapes import unescape
from gemmamem.text.facts import one_line
from gemmamem.text.markers import is_marker
from gemmamem.text.wording import COLONS, STOPS

if TYPE_CHECKING:
    from gemmamem.text.blocks import Block

#: Outermost first.
Under = tuple[str, ...]

BOLD_LEVEL = 7  # A bold line serves as a heading below all real ones.
_LEAD_IN_LEVEL = 8
_EMPHASISED = r"(\*\*|__|\*|_)([^*_]+)\1([:：]?)"
_DECORATION = r"\*\*|</?(?:h[1-6]|p|b|i|u|em|strong|details|summary)>|^[> ]+"


class Heading(NamedTuple):
    level: int
    text: str  # Empty for one that does not count, and then none above it does.


def with_headings(
    blocks: Sequence["Block"], lines: Sequence[str], is_title: Callable[["Block"], bool]
) -> Iterator[tuple["Block", list[Heading]]]:
    """Yield each block with the headings and the lead-in that are open there, itself included."""
    open_: list[Heading] = []
    for block, following in zip(blocks, _following(blocks, lines), strict=True):
        if block.level:
            level, text = block.level, "" if is_title(block) else undecorated(block.title)
        else:
            level, text = _as_heading(block, lines, following)
        if level:
            open_ = [heading for heading in open_ if heading.level < level]
            open_ += [Heading(level, text)] if text or (block.level and is_title(block)) else []
        yield block, open_


def under_of(open_: Sequence[Heading]) -> Under:
    start = max((n + 1 for n, heading in enumerate(open_) if not heading.text), default=0)
    return tuple(heading.text for heading in open_[start:])


def _following(blocks: Sequence["Block"], lines: Sequence[str]) -> list[str]:
    """Return, for each block, the kind of the next one that is no comment."""
    kinds, following = [], ""
    for block in reversed(blocks):
        kinds.append(following)
        following = following if is_comment(block, lines) else block.kind
    return kinds[::-1]


def is_comment(block: "Block", lines: Sequence[str]) -> bool:
    return block.kind == "html" and lines[block.lines.start].lstrip().startswith("<!--")


def _as_heading(block: "Block", lines: Sequence[str], following: str) -> tuple[int, str]:
    """Return the level from which `block` closes what is open, and the text that it opens."""
    if block.items or is_comment(block, lines):
        return 0, ""
    first = lines[block.lines.start].strip()
    if block.kind != "paragraph" and not first.startswith(">"):
        is_rule = block.kind == "other" and not first.strip("-*_ \t")
        return BOLD_LEVEL if is_rule else _LEAD_IN_LEVEL, ""
    own = [lines[number].lstrip("> \t") for number in block.lines]
    if len(own) == 1 and is_bold_title(own[0]):
        return BOLD_LEVEL, undecorated(own[0])
    if following != "list":
        return _LEAD_IN_LEVEL, ""
    own = [line for line in own if not is_marker(line) or is_bold_title(line)]
    text = undecorated(" ".join(own))
    leads_in = text and (is_bold_title(own[-1]) or _leads_in(text))
    return _LEAD_IN_LEVEL, text if leads_in else ""


def _leads_in(text: str) -> bool:
    if ends_in_colon(text) or text.endswith(COLONS):
        return True
    if len(text) > 80:
        return False
    from gemmamem.text.qualifiers import points_ahead, qualifies

    is_label = len(text) <= 40 and not text.endswith(STOPS)
    return (is_label or points_ahead(text)) and qualifies(text)


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def is_bold_title(line: str) -> bool:
    is_bold = line.lstrip().startswith(("*", "_")) and re.fullmatch(_EMPHASISED, line.strip())
    return bool(is_bold) and not undecorated(line).endswith(STOPS + COLONS)


def undecorated(text: str) -> str:
    """Return a heading or a lead-in without its emphasis."""
    text = one_line(text)
    if found := re.fullmatch(_EMPHASISED, text):
        text = found[2] + found[3]
    return unescape(re.sub(_DECORATION, "", text).strip())


def comparable(under: Sequence[str]) -> str:
    """Return what is equal for `## Never` and `NEVER:`, and empty for no heading."""
    return " ".join(f"{text.casefold().rstrip(':：.… ')}:" for text in under)
