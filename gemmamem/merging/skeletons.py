"""Takes a file apart into its lists of memories and a skeleton of all other text.

In the skeleton one placeholder line stands for each list, so git can merge the text without
seeing the memories. A list has the same placeholder in all three versions.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gemmamem.text.document import Document, Item
from gemmamem.text.entries import Entry
from gemmamem.text.lines import bare, is_blank

#: Unicode sets this character aside for a program's own use: no text holds it.
PLACEHOLDER = "\ufdd0"

#: An id, and which of the file's memories with that id it is.
Key = tuple[str, int]


class Bullet(NamedTuple):
    key: Key
    entry: Entry
    gap: str  # The blank lines above it, in a loose list.
    text: str


class Run(NamedTuple):
    """Memories with nothing but blank lines between them."""

    name: str
    lines: range
    bullets: list[Bullet]


class Version:
    def __init__(self, document: Document, ending: str, base: "Version | None" = None) -> None:
        self.document, self._ending = document, ending
        self._headings = _heading_names(document)
        self.runs = self._find_runs()
        if base:
            self._follow_renames(base)
        self.bullets = {bullet.key: bullet for run in self.runs for bullet in run.bullets}
        self.homes = {bullet.key: run.name for run in self.runs for bullet in run.bullets}

    def keys(self, name: str) -> list[Key]:
        return [bullet.key for run in self.runs if run.name == name for bullet in run.bullets]

    def skeleton(self, others: Sequence["Version"]) -> str:
        """A heading with no list gets a placeholder too, if another version has a list there."""
        lines = [*self.document.lines, ""]
        named = {run.name for run in self.runs}
        for run in self.runs:
            lines[run.lines.start : run.lines.stop] = [""] * len(run.lines)
            lines[run.lines.start] = self.placeholder(run.name)
        for start, name in self._headings.items():
            leads = [lead for other in others if (lead := other._lead(name)) is not None]
            if leads and f"{name} 0" not in named:
                fits = self.document.lines[start : start + len(leads[0])] == leads[0]
                spot = start + len(leads[0]) * fits
                unended = spot == len(lines) - 1 and self.document.text == bare(self.document.text)
                lines[spot] = self._ending * unended + self.placeholder(f"{name} 0") + lines[spot]
        return self.document.bom + "".join(lines)

    def placeholder(self, name: str) -> str:
        return f"{PLACEHOLDER}{name}{self._ending}"

    def _lead(self, heading: str) -> list[str] | None:
        """Return the lines between a heading and its first list."""
        start = next((line for line, name in self._headings.items() if name == heading), None)
        run = next((run for run in self.runs if run.name == f"{heading} 0"), None)
        return self.document.lines[start : run.lines.start] if run and start is not None else None

    def _find_runs(self) -> list[Run]:
        lines, runs = self.document.lines, list[Run]()
        seen: Counter[str] = Counter()
        for item in self.document.items:
            between = lines[runs[-1].lines.stop : item.lines.start] if runs else ["."]
            if not all(map(is_blank, between)):
                heading = self._headings[max(n for n in self._headings if n <= item.lines.start)]
                runs.append(Run(f"{heading} {seen[heading]}", item.lines, []))
                seen[heading] += 1
                between = []
            runs[-1] = runs[-1]._replace(lines=range(runs[-1].lines.start, item.lines.stop))
            key = (item.entry.id, seen[item.entry.id])
            seen[item.entry.id] += 1
            runs[-1].bullets.append(Bullet(key, item.entry, "".join(between), self._text(item)))
        return runs

    def _text(self, item: Item) -> str:
        text = "".join(self.document.lines[item.lines.start : item.lines.stop])
        return text + self._ending * (text == bare(text))

    def _follow_renames(self, base: "Version") -> None:
        """A list under a renamed heading keeps the name that it has in the base."""
        for number, run in enumerate(self.runs):
            homes = Counter(base.homes[b.key] for b in run.bullets if b.key in base.homes)
            if homes and not base.keys(run.name):
                name = homes.most_common(1)[0][0]
                if name.rpartition(" ")[0] not in self._headings.values() and not self.keys(name):
                    self.runs[number] = run._replace(name=name)


def _heading_names(document: Document) -> dict[int, str]:
    """Name each heading in a section, by the line that follows it."""
    names = {}
    seen: Counter[str] = Counter()
    for section in document.sections:
        for block in (section.heading, *section.blocks):
            if block.level:
                title = "section" if block is section.heading else ascii(block.title)
                title += "-title" * (block.level == 1)
                names[block.lines.stop] = f"{title}/{seen[title]}"
                seen[title] += 1
    return names
