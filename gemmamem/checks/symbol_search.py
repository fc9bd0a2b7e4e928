"""Searches a project for many symbols in one pass, whose cost does not grow with their number."""

import os
import re
import stat
from collections.abc import Collection, Iterator

from gemmamem.checks.project_tree import ProjectTree
from gemmamem.places.discovery import archive_name

_CHUNK = 1 << 20
_ONLY_WORDS = bytes(c if re.match(rb"\w", bytes([c])) else ord(" ") for c in range(256))
#: Snapshots and live documents repeat the memories, wherever they were written.
_GENERATED = re.compile(rb"<!-- gemmamem:begin.*?(?:<!-- gemmamem:end -->|\Z)", re.DOTALL)


def absent_symbols(tree: ProjectTree, symbols: Collection[str]) -> set[str]:
    """Return those of `symbols` that nothing but memory files names."""
    if not symbols or not tree.is_complete:
        return set()
    absent = {symbol.encode() for symbol in symbols}
    try:
        for text in _texts(tree):
            absent.difference_update(text.translate(_ONLY_WORDS).split())
            if not absent:
                break
    except OSError:  # The file that we cannot read may be the one that names them.
        return set()
    return {symbol.decode() for symbol in absent}


def _texts(tree: ProjectTree) -> Iterator[bytes]:
    project = tree.project
    memory_names = {*project.names, *map(archive_name, project.names)}
    for path in tree.files:
        name = path.rpartition("/")[2]
        if name in memory_names or path in project.snapshots:
            continue
        place = f"{tree.root}/{path}"
        try:
            status = os.lstat(place)
        except (FileNotFoundError, NotADirectoryError):
            continue
        yield os.fsencode(path)
        if stat.S_ISREG(status.st_mode) and status.st_size:
            yield from _chunks(place)


def _chunks(place: str) -> Iterator[bytes]:
    with open(place, "rb") as file:
        if b"\0" in file.peek():
            return
        while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
            yield _GENERATED.sub(b" ", chunk)
