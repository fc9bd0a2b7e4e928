"""The types of a reader: a function that turns a file's text into notes, and writes nothing."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.credentials import redacted
from gemmamem.markdown.entry import Entry
from gemmamem.model.reports import LeftOut


class InputFile(NamedTuple):
    """A file's text. `labels` are the conditions under which another file imports it."""

    text: str
    name: str
    path: Path
    project_roots: Sequence[Path] = ()
    labels: Sequence[str] = ()
    is_side_note: bool = False  # It lies beside a `MEMORY.md`, and is opened only on request.


class Note(NamedTuple):
    """One memory as a reader found it in another tool's file."""

    line: int  # From zero.
    entry: Entry
    archived: bool = False
    of_project: bool = False  # It is about this project, wherever its file lies.


class Notes(NamedTuple):
    """All that a reader found in one file."""

    notes: Sequence[Note]
    left_out: Sequence[LeftOut] = ()
    imports: Sequence[tuple[str, Sequence[str]]] = ()  # Each `@path`, with its conditions.
    links: Mapping[Path, str] = {}  # Of an index: what it says of each file.
    gist: str = ""  # Of a topic: its description.
    is_standing: bool = False  # It is a correction or a fact about the user, and always matters.


Reader = Callable[[InputFile], Notes]


def with_cues(entry: Entry, description: str) -> Entry:
    """Return `entry` with the words of `description` as its cues."""
    words = dict.fromkeys(
        re.findall(r"[^\s!-/:-@\[-`{-~、，。]+", redacted(description, " ").lower())
    )
    fitting = [word for word in words if word.isprintable() and len(word) <= limits.CUE_CHARACTERS]
    return entry.restamped(
        entry.stamp._replace(cues=entry.stamp.cues or tuple(fitting[: limits.CUES]))
    )
