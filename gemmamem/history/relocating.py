"""Carries history's paths along when the home folder has moved."""

import os
from collections.abc import Iterable
from pathlib import Path

from gemmamem.disk.paths import is_inside, real
from gemmamem.history.changes import File, Record
from gemmamem.places.home import Home


def home_of(records: Iterable[Record]) -> Path | None:
    """Tell the home from the paths of the user's own files. A log of format 1 does not name it."""
    for file in (change.file for record in records for change in record.files):
        if not file.root:
            return Path(*Path(file.path).parts[: -_depth(file) - 1])
    return None


def relocated(file: File, old: Path | None, home: Home) -> File:
    """A project counts as moved if it was in the `old` home, and is in the new one."""
    if not file.root:
        return file._replace(
            path=str(home.gemini.joinpath(*Path(file.path).parts[-_depth(file) :]))
        )
    if old is None or not is_inside(file.root, old):
        return file
    path, root = (real(home.path) / Path(p).relative_to(old) for p in (file.path, file.root))
    return file._replace(path=str(path), root=str(root)) if os.path.isdir(root) else file


def _depth(file: File) -> int:
    """Return how far below `.gemini` it lies: as `NAME`, or as `tmp/SLUG/memory/NAME`."""
    return 1 if file.scope == "global" else 4
