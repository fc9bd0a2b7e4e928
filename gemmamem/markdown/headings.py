"""Finds the headings and lead-ins, such as "Never:", that a memory stands under.

A label is a block that serves as a heading without being one: a bold line, an HTML heading, or a
lead-in to a list.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gemmamem.language.qualifiers import points_ahead, qualifies
from gemmamem.markdown.markers import is_marker
from gemmamem.markdown.parser import Block, ends_in_colon, is_bold_title, undecorated
from gemmamem.phrases import COLONS, STOPS

#: The texts of the headings above a memory, outermost first.
Under = tuple[str, ...]

#: Labels serve as headings below all real ones, each kind at a level of its own.
_HTML_LEVEL, BOLD_LEVEL, _ITALIC_LEVEL, _LEAD_IN_LEVEL = 7, 8, 9, 10
_HTML_HEADING = r"(?is)<(h[1-6]|summary)\b[^<>]*>(.{1,500}?)</\1>"


class Heading(NamedTuple):
    level: int
    text: str  # Empty for a title. Neither that nor any heading above it applies to a memory.


def with_headings(
    blocks: Sequence[Block], lines: Sequence[str], is_title: Callable[[Block], bool]
) -> Iterator[tuple[Block, list[Heading]]]:
    """Yield each block with the headings and labels that are open there, itself included."""
    open_headings: list[Heading] = []
    follows_label = False
    for block, label in zip(blocks, _labels(blocks, lines), strict=True):
        if block.level:
            text = "" if is_title(block) else undecorated(block.title)
            open_headings = [heading for heading in open_headings if heading.level < block.level]
            if text or is_title(block):
                open_headings.append(Heading(block.level, text))
        elif label:
            open_headings = _after_label(open_headings, label, follows_label)
        if label or block.level or block.items:
            follows_label = bool(label and label.text)
        yield block, open_headings


def under_of(open_headings: Sequence[Heading]) -> Under:
    """Return the texts of the open headings that count, outermost first."""
    start = 0
    for number, heading in enumerate(open_headings, 1):
        if not heading.text:
            start = number
    return tuple(heading.text for heading in open_headings[start:])


def headings_key(under: Sequence[str]) -> str:
    """Return the headings in a form in which `## Never` and `NEVER:` are equal; "" for none."""
    return " ".join(f"{text.casefold().rstrip(':：.… ')}:" for text in under)


def is_comment(block: Block, lines: Sequence[str]) -> bool:
    return block.kind == "html" and lines[block.lines.start].lstrip().startswith("<!--")


def _after_label(
    open_headings: list[Heading], label: Heading, follows_label: bool
) -> list[Heading]:
    """Return the headings that are open after `label`.

    A label takes the place of one of its kind. Right below another kind, it narrows that.
    """
    levels, stop = [heading.level for heading in open_headings], len(open_headings)
    if label.text and label.level in levels:
        stop = levels.index(label.level)
    elif not (label.text and follows_label):
        while stop and levels[stop - 1] >= label.level:
            stop -= 1
    return [*open_headings[:stop], label] if label.text else open_headings[:stop]


def _labels(blocks: Sequence[Block], lines: Sequence[str]) -> list[Heading | None]:
    """Return the label that each block is. One with no text only closes those of its level."""
    labels: list[Heading | None] = []
    leads_on = False  # Whether a list or another label comes next.
    for block in reversed(blocks):
        label = None if block.items or block.level else _label(block, lines, leads_on)
        labels.append(label)
        if label or not (is_comment(block, lines) or lines[block.lines.start].lstrip()[:1] == ">"):
            leads_on = bool(block.items or (label and label.text))
    return labels[::-1]


def _label(block: Block, lines: Sequence[str], leads_on: bool) -> Heading | None:
    texts = [lines[number].strip() for number in block.lines]
    if block.kind == "html" and not is_comment(block, lines):
        if titles := re.findall(_HTML_HEADING, " ".join(texts)):
            return Heading(_HTML_LEVEL, undecorated(titles[-1][1]))
        return Heading(_HTML_LEVEL, "") if "</details>" in texts[-1] else None
    is_quote = texts[0].startswith(">")
    if block.kind != "paragraph" and not is_quote:
        return (
            None if texts[0].strip("-*_ \t") else Heading(_HTML_LEVEL, "")
        )  # A rule ends them all.
    texts = [line.lstrip("> \t") for line in texts]
    if is_bold_title(whole := " ".join(texts)):
        is_bold = whole.startswith(("**", "__"))
        return Heading(BOLD_LEVEL if is_bold else _ITALIC_LEVEL, undecorated(whole))
    if leads_on:
        texts = [line for line in texts if not is_marker(line) or is_bold_title(line)]
        text = undecorated(" ".join(texts))
        if text and (is_bold_title(texts[-1]) or _leads_in(text)):
            return Heading(_LEAD_IN_LEVEL, text)
    return None if is_quote else Heading(_LEAD_IN_LEVEL, "")


def _leads_in(text: str) -> bool:
    if ends_in_colon(text) or text.endswith(COLONS):
        return True
    if len(text) > 200:
        return False
    is_label = len(text) <= 40 and not text.endswith(STOPS)
    return (is_label or points_ahead(text)) and qualifies(text)
