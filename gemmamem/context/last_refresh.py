"""Caches which files each project's last refresh read, so that an update need not search."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk import json_state
from gemmamem.project.home import Home

DOCUMENT = "CONTEXT.md"
SECTIONS = "sections.cache"
_FILE = "refresh.json"


class Refresh(NamedTuple):
    root: str
    files: list[str]  # The memory files of its tree.
    inputs: list[str]  # Every path whose change, creation or removal can alter the text.
    documents: Sequence[str] = ()  # Only release 0.2.0 listed them here.


def folders(home: Home) -> Iterator[Path]:
    """Yield each project's own folder, which holds its cache and its default live document."""
    with suppress(OSError):
        yield from sorted((home.data / "context").iterdir())


def read(folder: Path) -> Refresh | None:
    """Return the cached refresh, or None if its file is missing or damaged."""
    return json_state.read_or_none(folder / _FILE, lambda data: Refresh(**data))


def write(folder: Path, refresh: Refresh) -> None:
    data = {"root": refresh.root, "files": refresh.files, "inputs": refresh.inputs}
    json_state.lock_and_write(folder / _FILE, data)
