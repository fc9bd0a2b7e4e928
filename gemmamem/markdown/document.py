"""Reads the memory sections of a Markdown file. Lines count from zero."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, count
from operator import ne
from typing import TYPE_CHECKING, NamedTuple

from gemmamem import limits
from gemmamem.errors import FileError
from gemmamem.markdown.entry import Entry, caseless, possible_duplicates
from gemmamem.markdown.front_matter import find_front_matter
from gemmamem.markdown.generated import find_blocks
from gemmamem.markdown.headings import Heading, Under, is_comment, under_of, with_headings
from gemmamem.markdown.lines import BOM, bare, count_line_ends, leading_bom, one_line, split_lines
from gemmamem.markdown.markers import CONFLICT_CAUSE, conflict_lines
from gemmamem.markdown.parser import Block, ends_in_colon, outline
from gemmamem.markdown.stamps import find_stamp, parse_stamp, split_stamp

if TYPE_CHECKING:
    from gemmamem.model.core import Scope

BULLET = re.compile(r" {0,3}(?:[-+*]|[0-9]{1,9}[.)])(?: {1,4}(?![ \t])|[ \t]|$)")
_SECTION_TITLE = re.compile(
    r"(?::[\w+-]+:|[\W\dℹ])*+(?:gemini|qwen)\s+added\s+memories", re.IGNORECASE
)
_HARD_SPACE = re.compile(r"^( {0,3}(?:#{1,6}|[-+*]|[0-9]{1,9}[.)]))\xa0")
_EMPHASIS = re.compile(r"[*_~`]|</?(?:b|i|em|strong)>")
_MAX_SEARCHES = 50  # To search for more facts than this takes longer than to read every item.


class Item(NamedTuple):
    """A memory, and the lines of its list item."""

    entry: Entry
    lines: range


class Section(NamedTuple):
    """A heading such as "Gemini Added Memories", and the blocks below it."""

    heading: Block
    blocks: list[Block]


class Document:
    """A parsed file. With `whole`, every top-level list item is a memory, in a section or not.

    An item is read only when it is asked for, so a small change to a long file stays cheap.
    """

    def __init__(self, text: str, name: str, *, whole: bool = False) -> None:
        _check_length(text, name)
        #: The entry of each one-line item that was read, here and in the earlier versions.
        self._by_line: dict[str, Entry] = {}
        self._earlier: dict[str, Entry] = {}
        self._items_by_start: dict[int, Item] = {}
        self._candidates: dict[str, list[int]] = {}  # Where in `spans` each fact sought may be.
        self.text, self.name, self.whole = text, name, whole
        self.bom = leading_bom(text)
        self.lines = split_lines(text.removeprefix(BOM))
        #: The lines without their endings. Front matter, generated text and conflict markers are
        #: blank here.
        self.visible = [line.rstrip("\r\n") for line in self.lines]
        if "\xa0" in text:  # A Mac types a no-break space if Option is still down after the #.
            self.visible = [_HARD_SPACE.sub(r"\1 ", line) for line in self.visible]
        self._hide(_front_matter(self.visible))
        self.generated = find_blocks(self.visible, name) if "gemmamem:begin" in text else []
        for block in self.generated:
            self._hide(block)
            self.visible[block.start] = "***"  # It still parts what is above from what is below.
        self.outline = outline(self.visible, name)
        self.conflict = self._hide_conflicts() if "<<<<<<<" in text else None
        self.sections = list(_sections(self.outline.blocks))
        in_sections = (block for section in self.sections for block in section.blocks)
        blocks = self.outline.blocks if whole else in_sections
        #: The lines of each list item that may be a memory. An empty one is none.
        self.spans = list(chain.from_iterable(block.items for block in blocks))

    @classmethod
    def of(cls, text: str, name: str, scope: "Scope | None") -> "Document":
        """Parse a memory file of `scope`. In a private one, every list item is a memory."""
        return cls(text, name, whole=scope == "private")

    @cached_property
    def items(self) -> list[Item]:
        return self.items_in(self.spans)

    @property
    def entries(self) -> list[Entry]:
        return [item.entry for item in self.items]

    def items_in(self, spans: Iterable[range]) -> list[Item]:
        return [item for item in map(self.item_at, spans) if item.entry.text]

    def item_at(self, span: range) -> Item:
        if item := self._items_by_start.get(span.start):
            return item
        if len(span) > 1:
            entry = _entry(self.visible[span.start : span.stop])
        else:
            line = self.visible[span.start]
            # Popping gives each of two equal items an object of its own.
            entry = self._earlier.pop(line) if line in self._earlier else _entry([line])
            self._by_line[line] = entry
        if span.start in self._under:
            entry = entry.with_under(self._under[span.start])
        item = self._items_by_start[span.start] = Item(entry, span)
        return item

    @cached_property
    def markdown(self) -> list[str]:
        """The text of each of `spans`."""
        lines = self.visible
        return [
            lines[span.start] if len(span) == 1 else "\n".join(lines[span.start : span.stop])
            for span in self.spans
        ]

    @cached_property
    def headings(self) -> dict[int, list[Heading]]:
        """The headings above each block that may hold memories, by its first line."""
        titles = {section.heading.lines for section in self.sections}
        if self.whole:
            titles.add(_title(self.outline.blocks, self.visible, titles))
        parts = (
            [self.outline.blocks]
            if self.whole
            else [[heading, *below] for heading, below in self.sections]
        )
        return {
            block.lines.start: open_headings
            for blocks in parts
            for block, open_headings in with_headings(
                blocks, self.visible, lambda b: b.lines in titles
            )
        }

    def under(self, block: Block) -> Under:
        return under_of(self.headings.get(block.lines.start, ()))

    def under_at(self, span: range) -> Under:
        """Return the headings of the item at `span`, without reading it."""
        return self._under.get(span.start, ())

    @cached_property
    def _under(self) -> dict[int, Under]:
        """The headings of each item that has any, by its first line."""
        lists = ((block, self.under(block)) for block in self.outline.blocks if block.items)
        return {span.start: under for block, under in lists if under for span in block.items}

    @cached_property
    def signatures(self) -> list[str]:
        """A text for each of `spans`. Equal texts stand for equal entries."""
        if not self._under:
            return self.markdown
        return [
            "\0".join([*self.under_at(span), markdown])
            for span, markdown in zip(self.spans, self.markdown, strict=True)
        ]

    @cached_property
    def search_texts(self) -> list[str]:
        """The rough text of each of `spans`, for word searches.

        It takes a tenth of the time of `items`.
        """
        return [
            self.item_at(span).entry.text if "\n" in markdown else _wording(markdown)
            for span, markdown in zip(self.spans, self.markdown, strict=True)
        ]

    def duplicates_of(self, entries: Collection[Entry]) -> list[Item]:
        """Return the items that say the same as one of `entries`, in order."""
        keys = {entry.key for entry in entries}
        if len(keys) > _MAX_SEARCHES or len(self._items_by_start) == len(self.spans):
            items = self.items
        else:
            for entry in entries:
                if entry.text not in self._candidates:
                    self._candidates[entry.text] = possible_duplicates(entry.text, self._caseless)
            near = {n for entry in entries for n in self._candidates[entry.text]}
            items = self.items_in(self.spans[n] for n in sorted(near))
        return [item for item in items if item.entry.key in keys]

    @cached_property
    def _caseless(self) -> list[str]:
        return caseless(self.markdown)

    def revised(self, text: str) -> "Document":
        """Parse a later version, which reuses the entries of the lines that stay."""
        document = Document(text, self.name, whole=self.whole)
        document._earlier = self._earlier | self._by_line
        return document

    def indented_headings(self) -> Iterator[FileError]:
        """Find the section headings that an indent has made part of a list item, text or code."""
        lines, code = self.visible, self.outline.code
        indented = [n for n, line in enumerate(lines) if "# " in line and line[0].isspace()]
        real = {block.lines.start for block in self.outline.blocks if block.level}
        for number in indented:
            line = lines[number].lstrip()
            if number in real or not line.startswith("#") or not _names_section(line):
                continue
            above = bisect_right(code, number, key=lambda span: span.start)
            if above and number in code[above - 1] and is_fence(lines[code[above - 1].start]):
                continue
            cause = "indents the section's heading, which hides its memories. Remove the indent."
            yield FileError(self.name, cause, number + 1)

    def _hide(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self.visible[number] = ""

    def _hide_conflicts(self) -> FileError | None:
        markers = conflict_lines(self.visible)
        code = {number for span in self.outline.code for number in span}
        real = [number for number in markers if number not in code]
        if not real:
            return None
        self._hide(markers)
        self.outline = outline(self.visible, self.name)
        return FileError(self.name, CONFLICT_CAUSE, real[0] + 1)


def differing_items(
    before: Document, after: Document, lines: Collection[int] = ()
) -> tuple[list[Item], list[Item]]:
    """Return each version's items, without those that both share at the start and at the end.

    The items of `before` from the first of `lines` to the last are always included.
    """
    old, new = before.signatures, after.signatures
    head, tail = _common_prefix_length(old, new), _common_prefix_length(old[::-1], new[::-1])
    if lines:
        head = min(head, bisect_left(before.spans, min(lines), key=lambda span: span.start))
        last = bisect_right(before.spans, max(lines), key=lambda span: span.start)
        tail = min(tail, len(old) - last)
    tail = min(tail, len(old) - head, len(new) - head)
    return (
        before.items_in(before.spans[head : len(old) - tail]),
        after.items_in(after.spans[head : len(new) - tail]),
    )


def entry_of(item: str) -> Entry:
    """Return the memory that the lines of one list item hold."""
    return _entry([_HARD_SPACE.sub(r"\1 ", bare(line)) for line in split_lines(item)])


def bullet_of(line: str) -> str:
    """Return the indent, marker and spacing that open a top-level list item."""
    found = BULLET.match(line)
    assert found
    return found[0]


def is_fence(first_line: str) -> bool:
    """Tell fenced code from indented code."""
    return "```" in first_line or "~~~" in first_line


def _common_prefix_length(one: Sequence[str], other: Sequence[str]) -> int:
    """Return the index of the first difference. A loop in Python would be slow on a long list."""
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))


def _check_length(text: str, name: str) -> None:
    if len(text) > limits.FILE_LINES and count_line_ends(text) > limits.FILE_LINES:
        raise FileError(name, f"is longer than the limit of {limits.FILE_LINES:,} lines. Split it.")


def _names_section(title: str) -> bool:
    return bool(_SECTION_TITLE.match(_EMPHASIS.sub("", title[:200])))


def _title(blocks: Sequence[Block], lines: Sequence[str], sections: Collection[range]) -> range:
    """Return the lines of the file's title: its only heading of level 1, if that comes first."""
    first = next((block for block in blocks if not is_comment(block, lines)), None)
    tops = [block for block in blocks if block.level == 1 and block.lines not in sections]
    is_title = first and tops == [first] and not ends_in_colon(first.title)
    return first.lines if first and is_title else range(0)


def _entry(lines: Sequence[str]) -> Entry:
    bullet = bullet_of(lines[0])
    body, stamp, comment = split_stamp(lines[0][len(bullet) :])
    if len(lines) > 1:
        indent = re.compile(rf"^(?: {{0,3}}\t| {{1,{len(bullet.expandtabs(4))}}})")
        body = "\n".join([body, *(indent.sub("", line) for line in lines[1:])])
    if not comment and "<!--" in body and (span := find_stamp(body)):
        # Undo a formatter's wrapping, so that the entry is the one that was written.
        comment, rest = one_line(body[span]), body[span.stop :].lstrip(" \t").removeprefix("\n")
        body = "\n".join(filter(None, [one_line(body[: span.start]), rest]))
        stamp = parse_stamp(comment)
    return Entry.from_markdown(body, stamp, comment)


def _wording(line: str) -> str:
    """Drop the bullet, and a comment at the end."""
    line = line.rstrip()
    if line.endswith("-->"):
        line = line.rpartition("<!--")[0].rstrip() or line
    _, *rest = line.split(maxsplit=1)
    return rest[0] if rest else ""


def _front_matter(lines: Sequence[str]) -> range:
    fences = find_front_matter(lines, allow_toml=True)
    return range(fences.closing + 1) if fences and fences.closing else range(0)


def _sections(blocks: Sequence[Block]) -> Iterator[Section]:
    current: Section | None = None
    for block in blocks:
        # A section of level 1 ends at any heading, or it would take in the rest of the file.
        level = current.heading.level if current else 0
        if current and block.level and (level == 1 or block.level <= level):
            yield current
            current = None
        if current:
            current.blocks.append(block)
        elif block.level and _names_section(block.title):
            current = Section(block, [])
    if current:
        yield current
