"""Searches a project for many symbols in one pass, whose cost does not grow with their number."""

import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain

from gemmamem.places.discovery import memory_names
from gemmamem.tidying.project_tree import ProjectTree

_CHUNK = 1 << 20
_IGNORED_BYTES = 128 * _CHUNK
_CODE = (".ts", ".py", ".pyi", ".go", ".rb", ".php", ".dart", ".java", ".cs", ".h")
#: An old build still holds the names that the sources have lost.
_NOT_EVIDENCE = frozenset([".git", "dist", "build", "out", "target", "__pycache__"])
_ONLY_WORDS = bytes(c if re.match(rb"\w", bytes([c])) else ord(" ") for c in range(256))
#: Snapshots and live documents repeat the memories, wherever they were written.
_GENERATED = re.compile(rb"<!-- gemmamem:begin.*?(?:<!-- gemmamem:end -->|\Z)", re.DOTALL)


def absent_symbols(tree: ProjectTree, symbols: Collection[str]) -> set[str]:
    """Return those of `symbols` that nothing but memory files names."""
    if not symbols or not tree.is_complete:
        return set()
    absent = {symbol.encode() for symbol in symbols}
    try:
        for text in chain(_texts(tree), _ignored_code(tree)):
            absent.difference_update(text.translate(_ONLY_WORDS).split())
            if not absent:
                break
    except OSError:  # The file that we cannot read may be the one that names them.
        return set()
    return {symbol.decode() for symbol in absent}


def _texts(tree: ProjectTree) -> Iterator[bytes]:
    project = tree.project
    ours = memory_names(project)
    for path in tree.files:
        name = path.rpartition("/")[2]
        if name in ours or path in project.snapshots:
            continue
        place = f"{tree.root}/{path}"
        try:
            status = os.lstat(place)
        except (FileNotFoundError, NotADirectoryError):
            continue
        yield os.fsencode(path)
        if stat.S_ISREG(status.st_mode) and status.st_size:
            yield from _chunks(place)


def _ignored_code(tree: ProjectTree) -> Iterator[bytes]:
    """Yield generated code and installed libraries, of which we read only so much."""
    listed, left = {os.path.normpath(f"{tree.root}/{path}") for path in tree.files}, _IGNORED_BYTES
    for folder, folders, files in os.walk(tree.root):
        if "node_modules" not in folder:
            folders[:] = [name for name in folders if name not in _NOT_EVIDENCE]
        for place in (f"{folder}{os.sep}{name}" for name in files if name.endswith(_CODE)):
            if place not in listed and os.path.isfile(place):
                with suppress(OSError):
                    for chunk in _chunks(place):
                        yield chunk
                        if (left := left - len(chunk)) < 0:
                            return


def _chunks(place: str) -> Iterator[bytes]:
    with open(place, "rb") as file:
        if b"\0" in file.peek():
            return
        while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
            yield _GENERATED.sub(b" ", chunk)
