"""Fits rules and memories under a host's cap, so that long rules crowd no memory out."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.context.load import LoadedFile, Part, import_path
from gemmamem.context.render import Position, by_worth, expired, label, render, repeats
from gemmamem.credentials import REDACTED, redacted
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.escapes import as_code, escape
from gemmamem.phrases import HEADING, START_TITLE, count, with_labels
from gemmamem.project.project import Project

#: Short rules may take this share of the room before the memories do.
RULES_SHARE = 0.2
#: A file whose label and rules are this short is given whole: naming it would save no room.
SHORT_RULES = 120
MOST_LISTED = 25
_BARE_HEADING = re.compile(f"(#+{HEADING.lstrip('#')})?")


class Packed(NamedTuple):
    text: str
    given: list[Position]
    left_out: list[Position]
    named: list[Path]  # The files whose rules did not fit.

    def keys_left_out(self, parts: Sequence[Part]) -> set[str]:
        return {parts[number].loaded.summary.keys[position] for number, position in self.left_out}


class Packer:
    """Packs `parts`, less the memories that the chat has already."""

    def __init__(
        self,
        project: Project,
        parts: Sequence[Part],
        known: Collection[str],
        length: Callable[[str], int],
    ) -> None:
        self._root, self._parts, self._length = project.root, parts, length
        self._entries = {
            (number, position): entry
            for number, part in enumerate(parts)
            for position, entry in enumerate(part.loaded.document.entries)
        }
        absent = expired(parts, project.today)
        absent |= {place for place, entry in self._entries.items() if entry.key in known}
        ranked = by_worth(parts, repeats(parts, absent))
        self._ranked = [place for place in ranked if place not in absent]
        self._lines: dict[Position, str] = {}

    def memories(self, cap: int) -> Packed:
        """Return a plain list of the memories."""

        def pack(selected: list[Position]) -> Packed:
            lines = dict.fromkeys(map(self._line, sorted(selected)))
            return self._packed(
                ["\n".join([START_TITLE, *lines])] if selected else [], selected, []
            )

        return self._fill(pack, cap)

    def with_rules(self, cap: int) -> Packed:
        """Return the merged document. Of a file whose rules do not fit, it has the memories."""
        numbers = range(len(self._parts))
        whole = self._document(numbers, self._ranked)
        if self._length(whole.text) <= cap:
            return whole
        sizes = {n: self._length(self._in_full(n, set())) for n in reversed(numbers)}
        inline, room = set(), cap * RULES_SHARE
        for number, size in sizes.items():
            if size <= room:
                inline.add(number)
                room -= size
        packed = self._fill(lambda selected: self._document(inline, selected), cap)
        brief = False
        # The rules give up their share if that lets every memory in.
        if packed.left_out and sum(len(self._entries[p].text) for p in self._ranked) < cap:
            short = {number for number, size in sizes.items() if size <= SHORT_RULES}
            tight = self._document(short, self._ranked, brief=True)
            if self._length(tight.text) <= cap:
                inline, packed, brief = short, tight, True
        for number in [n for n in sizes if n not in inline and sizes[n] <= cap]:
            fuller = self._document({*inline, number}, packed.given, brief=brief)
            if self._length(fuller.text) <= cap:
                inline.add(number)
                packed = fuller
        return packed

    def _fill(self, pack: Callable[[list[Position]], Packed], cap: int) -> Packed:
        """Take each memory that there is still room for, the worthiest first."""
        selected, room = [], cap - self._length(pack([]).text)
        for place in self._ranked:
            if self._length(self._entries[place].text) < room:
                selected.append(place)
                room -= self._length(self._line(place)) + 1
        # Labels and a file's own layout take room too.
        while (over := self._length((packed := pack(selected)).text) - cap) > 0 and selected:
            while over > 0 and selected:
                over -= self._length(self._line(selected.pop()))
        return packed

    def _document(
        self, inline: Collection[int], selected: list[Position], *, brief: bool = False
    ) -> Packed:
        """Pack the `inline` parts whole, and of the others the chosen memories and the file names.

        If `brief`, the files that a named file imports are not named too.
        """
        chosen, sections = set(selected), []
        named: list[Path] = []
        for number, part in enumerate(self._parts):
            if number in inline:
                sections.append(self._in_full(number, chosen))
                continue
            named += [part.source.path] if brief else _paths(part.source.path, part.loaded)
            if lines := [self._line(place) for place in sorted(selected) if place[0] == number]:
                sections.append("\n".join([label(part.source, self._root), "", *lines, ""]))
        return self._packed(sections, selected, named)

    def _in_full(self, number: int, selected: set[Position]) -> str:
        part = self._parts[number]
        positions = range(len(part.loaded.document.items))
        text = render(
            [part], self._root, [(0, p) for p in positions if (number, p) not in selected]
        )
        body = text.removeprefix(label(part.source, self._root)).strip()
        return "" if _BARE_HEADING.fullmatch(body) else text

    def _packed(self, sections: list[str], selected: list[Position], named: list[Path]) -> Packed:
        chosen, notes = set(selected), []
        left_out = [place for place in self._ranked if place not in chosen]
        if named:
            notes.append(
                "The rules in these files apply, but did not fit here. Read them and their "
                f"imports before you start: {listing([str(path) for path in named])}.\n"
            )
        if left_out:
            amount = count(len(left_out), "memory")
            notes.append(f"{amount} did not fit here; recall_memories finds them.\n")
        return Packed("\n".join(filter(None, [*notes, *sections])), selected, left_out, named)

    def _line(self, place: Position) -> str:
        if place not in self._lines:
            self._lines[place] = _bullet(self._entries[place])
        return self._lines[place]


def listing(names: Sequence[str]) -> str:
    """Join the names as code, with a count in place of those past the limit."""
    more = [f"and {len(names) - MOST_LISTED} more"] if len(names) > MOST_LISTED else []
    return ", ".join([*map(as_code, names[:MOST_LISTED]), *more])


def _bullet(entry: Entry) -> str:
    text = entry.text if entry.stamp.allowed else redacted(entry.text, REDACTED)
    return f"- {escape(with_labels(text, [redacted(label, REDACTED) for label in entry.under]))}"


def _paths(path: Path, loaded: LoadedFile) -> Iterator[Path]:
    yield path
    for mention, imported in loaded.imports:
        if imported:
            yield from _paths(import_path(path, mention), imported)
