"""A cache of what each project's last refresh saw, so that an update need not search the tree."""

import json
from collections.abc import Iterator, Sequence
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
    files: list[str]  # The memory files of its tree.
    inputs: list[str]  # Every path whose change, creation or removal can alter the text.
    documents: Sequence[str] = ()  # Only release 0.2.0 listed them here.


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
    data = {"root": refresh.root, "files": refresh.files, "inputs": refresh.inputs}
    old, new = read_bytes(path), json.dumps(data).encode()
    if new != old:
        replace(path, old, new, path, PRIVATE)
