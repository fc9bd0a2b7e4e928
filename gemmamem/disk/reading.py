"""Reads and decodes files within a size limit, and never waits on a pipe or a device."""

import codecs
import os
import stat
from pathlib import Path

from gemmamem import limits
from gemmamem.disk.open_files import retry_while_in_use
from gemmamem.errors import FileError

_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def read_bytes(path: Path, name: object = None, limit: int = limits.FILE_BYTES) -> bytes | None:
    """Return the file's bytes, or None if it does not exist. `name` is for messages."""
    name = name or path
    try:
        descriptor = _open(path, name)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise FileError(name, "is not a regular file.")
            check_size(status.st_size, name, limit)
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.read()
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise FileError(name, f"cannot be read: {error.strerror}.") from error


def read_text(path: Path, name: object = None, limit: int = limits.FILE_BYTES) -> str | None:
    data = read_bytes(path, name, limit)
    return None if data is None else decode(data, name or path)


def first_line(path: Path) -> str:
    """Return the first line, stripped, or "" if the file is missing or unreadable."""
    try:
        return os.fsdecode(read_bytes(path) or b"").partition("\n")[0].strip()
    except FileError:
        return ""


def file_size(path: Path | None) -> int:
    """Return the size of the file in bytes, or 0 if there is none."""
    return os.path.getsize(path) if path and os.path.isfile(path) else 0


def check_size(size: int, name: object, limit: int = limits.FILE_BYTES) -> None:
    if size > limit:
        raise FileError(name, f"is larger than the limit of {limit // limits.MIB} MiB.")


def decode(data: bytes, name: object) -> str:
    """Return `data` as text. A BOM stays, so that encoding the text gives the same bytes."""
    if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        cause = (
            "is not UTF-8 text from here on: it has NUL bytes, as when PowerShell's >> adds "
            "UTF-16. Type those lines again in an editor, and save the file as UTF-8."
        )
        raise FileError(name, cause, data.count(b"\n", 0, data.index(b"\0")) + 1)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(name, "is not UTF-8. Save it as UTF-8 and try again.", line) from None


def decode_input(data: bytes, name: object, errors: str = "strict") -> str:
    """Return text that we never write back: UTF-8, or what its BOM says, without the BOM."""
    import webencodings

    try:
        return webencodings.decode(data, "utf-8", errors)[0]
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding).count("\n") + 1
        cause = f"is not {error.encoding.upper()}. Save it as UTF-8 and try again."
        raise FileError(name, cause, line) from None


def _open(path: Path, name: object) -> int:
    try:
        return os.open(path, _FLAGS)
    except PermissionError:  # Windows says this of a folder, and of a file while it is replaced.
        if os.path.isdir(path):
            raise FileError(name, "is not a regular file.") from None
        return retry_while_in_use(lambda: os.open(path, _FLAGS), name)
