"""What the last refresh of each project saw, so that an update need not search the tree again."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.reading import read_bytes
from gemmamem.disk.writing import PRIVATE, replace
from gemmamem.errors import FileError
from gemmamem.places.home import Home

DOCUMENT = "CONTEXT.md"
SECTIONS = "sections.cache"
_FILE = "refresh.json"


class Refresh(NamedTuple):
    root: str
    documents: list[str]  # Every live document that was written for the project.
    files: list[str]  # The memory files of its tree.
    inputs: list[str]  # Every path whose change, creation or removal can alter the text.


def folders(home: Home) -> Iterator[Path]:
    with suppress(OSError):
        yield from sorted((home.data / "context").iterdir())


def read(folder: Path) -> Refresh | None:
    """Return None if the file is missing or damaged; the caller then searches the tree."""
    try:
        return Refresh(**json.loads(read_bytes(folder / _FILE) or b""))
    except (FileError, ValueError, TypeError):
        return None


def write(folder: Path, refresh: Refresh) -> None:
    """The caller holds the lock of `folder`."""
    path = folder / _FILE
    old, new = read_bytes(path), json.dumps(refresh._asdict()).encode()
    if new != old:
        replace(path, old, new, path, PRIVATE)
