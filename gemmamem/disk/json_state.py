"""Reads and writes gemmamem's own JSON files, both state and caches."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from gemmamem import limits
from gemmamem.disk import writing
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError

T = TypeVar("T")


class DamagedError(FileError):
    """The file is not JSON of the expected shape."""


def read(
    path: Path,
    convert: Callable[[Any], T],
    *,
    format: int | None = None,
    name: object = None,
    advice: str = "Delete it.",
    may_be_empty: bool = False,
) -> T | None:
    """Return what `convert` makes of the file's data, or None if there is no file.

    `format` is the newest format that the caller can read. `name` and `advice` are for messages.
    """
    stored = read_bytes(path, name, limits.DOCUMENT_BYTES)
    if stored is None or (may_be_empty and not stored):
        return None
    try:
        data = json.loads(stored)
        if format is not None:
            check_format(name or path, data["format"], format)
        return convert(data)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DamagedError(name or path, f"is damaged. {advice}") from None


def read_or_none(path: Path, convert: Callable[[Any], T], *, format: int | None = None) -> T | None:
    """Like `read`, for a file that we can do without: any fault gives None."""
    with suppress(FileError):
        return read(path, convert, format=format)
    return None


def check_format(name: object, found: int, newest: int) -> None:
    if found > newest:
        raise FileError(name, f"has format {found}. Upgrade gemmamem.")


def write(path: Path, data: object, *, durable: bool = True) -> None:
    """Replace the file. The caller holds the lock of its folder."""
    writing.overwrite(path, json.dumps(data).encode(), durable=durable)


def lock_and_write(path: Path, data: object) -> None:
    with locked((path := real(path)).parent):
        write(path, data)
