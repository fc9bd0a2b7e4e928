"""Finds memories that repeat each other, exactly or nearly."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gemmamem.checks.findings import finding
from gemmamem.context.render import covers
from gemmamem.model import Finding
from gemmamem.places.discovery import Source
from gemmamem.text.document import Document
from gemmamem.text.entries import Entry
from gemmamem.text.similarity import similar_pairs


class Held(NamedTuple):
    source: Source
    entry: Entry
    line: int
    place: str


def check_repeats(documents: Mapping[Source, Document]) -> Iterator[Finding]:
    firsts: dict[str, Held] = {}
    for source, document in documents.items():
        for entry, lines in document.items:
            held = Held(source, entry, lines.start + 1, f"{document.name}:{lines.start + 1}")
            first = firsts.setdefault(entry.id, held)
            if first is not held:
                fix = f"Run `gemmamem remove {entry.id} --in {held.place}`."
                if not _together(first, held):
                    fix = "If it holds for both folders, keep one copy in a file above them."
                yield finding(
                    "duplicate", source.path, held.line, f"This repeats {first.place}. {fix}"
                )
    unique = list(firsts.values())
    texts = [held.entry.text for held in unique]
    for later, earlier in similar_pairs(texts, lambda a, b: _together(unique[a], unique[b])):
        held, other = unique[later], unique[earlier]
        message = (
            f"This is much like {other.place}. If it replaces that one, run "
            f"`gemmamem remove {other.entry.id}`."
        )
        yield finding("similar", held.source.path, held.line, message)


def _together(one: Held, other: Held) -> bool:
    return covers(one.source, other.source) or covers(other.source, one.source)
