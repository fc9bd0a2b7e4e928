"""Takes a file apart into its lists of memories and a skeleton of all other text.

In the skeleton one placeholder line stands for each list, so git can merge the text without
seeing the memories. A list is named after its anchor, the heading or paragraph above it, and so
has the same placeholder in all three versions.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from gemmamem.markdown.document import Document, Item, bullet_of
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.lines import is_blank, line_ending, missing_ending
from gemmamem.markdown.markers import PRETTIER_IGNORE
from gemmamem.markdown.parser import Block

#: Unicode sets this character aside for a program's own use: no text holds it.
PLACEHOLDER = "\ufdd0"

SECTION, TITLE = "section", "title"

#: An entry's key, and which of the file's memories with that key it is.
Key = tuple[str, int]
#: A memory's id, its time, and its headings.
Occurrence = tuple[str, object, tuple[str, ...]]
_K = TypeVar("_K")


class Bullet(NamedTuple):
    """A memory as it stands in a file."""

    key: Key
    entry: Entry
    gap: str  # The blank lines above it, in a loose list.
    text: str
    marker: str  # Its indent, bullet and spacing.


class BulletRun(NamedTuple):
    """Memories with nothing but blank lines between them."""

    name: str
    lines: range
    bullets: list[Bullet]


def aligned_keys(entries: Sequence[Entry], base: Sequence[Entry]) -> list[Key]:
    """Return a key for each entry. One that has only changed its heading keeps that of the base."""
    keys = _numbered_keys(entries)
    now = dict(zip(keys, entries, strict=True))
    old = dict(zip(_numbered_keys(base), base, strict=True))
    gone = {key: _occurrence(entry) for key, entry in old.items() if key not in now}
    new = {key: _occurrence(entry) for key, entry in now.items() if key not in old}
    moved = pair_moved(gone, new)
    former = {to: key for key, to in moved.items()}
    return [former.get(key, key) for key in keys]


def pair_moved(gone: Mapping[_K, Occurrence], new: Mapping[_K, Occurrence]) -> dict[_K, _K]:
    """Pair what is gone with the same memory in another place, in the order given.

    Of the same words under two headings, each keeps its innermost heading if it can.
    """
    pairs: dict[_K, _K] = {}
    for depth in (1, 0):
        free: dict[object, list[_K]] = {}
        taken = set(pairs.values())
        for key, (id, created, under) in new.items():
            if key not in taken:
                free.setdefault((id, created, under[::-1][:depth]), []).append(key)
        for key, (id, created, under) in gone.items():
            if key not in pairs and (same := free.get((id, created, under[::-1][:depth]))):
                pairs[key] = same.pop(0)
    return pairs


def _occurrence(entry: Entry) -> Occurrence:
    return entry.id, entry.stamp.created, entry.under


def _numbered_keys(entries: Sequence[Entry]) -> list[Key]:
    seen: Counter[str] = Counter()
    keys = []
    for entry in entries:
        keys.append((entry.key, seen[entry.key]))
        seen[entry.key] += 1
    return keys


class Version:
    """One of the three versions of a file, as its runs of bullets and the text around them."""

    def __init__(self, document: Document, ending: str, base: "Version | None" = None) -> None:
        self.document, self._ending = document, ending
        self._anchors = _anchor_names(document)
        self.runs = self._find_runs(
            aligned_keys(document.entries, base.document.entries if base else ())
        )
        if base:
            self._follow_renames(base)
        self.bullets = {bullet.key: bullet for run in self.runs for bullet in run.bullets}
        self.list_names = {bullet.key: run.name for run in self.runs for bullet in run.bullets}

    def keys(self, name: str) -> list[Key]:
        return [bullet.key for run in self.runs if run.name == name for bullet in run.bullets]

    def skeleton(self, others: Sequence["Version"]) -> str:
        """Return the text with a placeholder for each list.

        An anchor with no list gets a placeholder too, if another version has a list there.
        """
        lines = [*self.document.lines, ""]
        named = {run.name for run in self.runs}
        for run in self.runs:
            lines[run.lines.start : run.lines.stop] = [""] * len(run.lines)
            lines[run.lines.start] = self.placeholder(run.name)
        for start, name in self._anchors.items():
            leads = [lead for other in others if (lead := other._lead(name)) is not None]
            if leads and name not in named:
                fits = self.document.lines[start : start + len(leads[0])] == leads[0]
                spot = start + len(leads[0]) if fits else start
                at_end = spot == len(lines) - 1
                gap = missing_ending(self.document.text, self._ending) if at_end else ""
                lines[spot] = gap + self.placeholder(name) + lines[spot]
        return self.document.bom + "".join(lines)

    def placeholder(self, name: str) -> str:
        return f"{PLACEHOLDER}{name}{line_ending(self.document.lines)}"

    def _lead(self, anchor: str) -> list[str] | None:
        """Return the lines between an anchor and its list."""
        start = next((line for line, name in self._anchors.items() if name == anchor), None)
        run = next((run for run in self.runs if run.name == anchor), None)
        return self.document.lines[start : run.lines.start] if run and start is not None else None

    def _find_runs(self, keys: Sequence[Key]) -> list[BulletRun]:
        lines, runs = self.document.lines, list[BulletRun]()
        for item, key in zip(self.document.items, keys, strict=True):
            between = lines[runs[-1].lines.stop : item.lines.start] if runs else ["."]
            if not all(map(is_blank, between)):
                anchor = max(line for line in self._anchors if line <= item.lines.start)
                runs.append(BulletRun(self._anchors[anchor], item.lines, []))
                between = []
            runs[-1] = runs[-1]._replace(lines=range(runs[-1].lines.start, item.lines.stop))
            runs[-1].bullets.append(
                Bullet(
                    key,
                    item.entry,
                    "".join(between),
                    self._text(item),
                    bullet_of(self.document.visible[item.lines.start]),
                )
            )
        return runs

    def _text(self, item: Item) -> str:
        text = "".join(self.document.lines[item.lines.start : item.lines.stop])
        return text + missing_ending(text, self._ending)

    def _follow_renames(self, base: "Version") -> None:
        """Give a list that is under a new anchor the name that it has in the base."""
        for number, run in enumerate(self.runs):
            keys = [bullet.key for bullet in run.bullets if bullet.key in base.list_names]
            former_names = Counter(base.list_names[key] for key in keys)
            if former_names and run.name not in base._anchors.values():
                name = former_names.most_common(1)[0][0]
                if not self.keys(name):
                    self.runs[number] = run._replace(name=name)


def _anchor_names(document: Document) -> dict[int, str]:
    """Name each block in a section but the lists of memories, by the line that follows it."""
    names = {0: "start"} if document.whole else {}
    seen: Counter[str] = Counter()
    memories = {item.lines for item in document.items}
    sections: list[tuple[Block | None, Sequence[Block]]] = [(None, document.outline.blocks)]
    for heading, blocks in sections if document.whole else document.sections:
        for block in filter(None, (heading, *blocks)):
            spans = [span for span in block.items or [block.lines] if span not in memories]
            for span in spans:
                if document.visible[span.start] == PRETTIER_IGNORE:  # It names no list.
                    continue
                title = ascii(document.visible[span[-1]].strip())
                if block is heading:
                    title = TITLE if block.level == 1 else SECTION
                names[span.stop] = f"{title}/{seen[title]}"
                seen[title] += 1
    return names
