"""Replaces a file atomically and durably. The caller holds the lock of its folder."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gemmamem import limits
from gemmamem.disk import in_place
from gemmamem.disk.locks import TEMPORARY, locked
from gemmamem.disk.open_files import patiently
from gemmamem.disk.paths import real
from gemmamem.disk.reading import decode, read_bytes
from gemmamem.disk.swapping import swap
from gemmamem.errors import FileError

PRIVATE, SHARED = 0o600, 0o666
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def check_writable(path: Path, name: object) -> None:
    """Raise if replacing the real path `path` would override something that the user set up."""
    try:
        status = os.stat(path)
    except OSError:
        return
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise FileError(name, "is read-only. Make it writable and try again.")
    if status.st_nlink > 1:
        cause = "has other hard links, which a safe write would cut off. Use a symlink instead."
        raise FileError(name, cause)


def replace(path: Path, old: bytes | None, new: bytes, name: object, mode: int = SHARED) -> bool:
    """Put `new` at the real path `path` if it still holds `old`; tell whether it did.

    The file keeps its mode and owner. A new file gets `mode`, less the umask. A file that no
    rename can replace is written in place, which is not atomic.
    """
    check_writable(path, name)
    try:
        try:
            done, late = _by_rename(path, old, new, name, mode)
        except OSError as error:
            if old is None or not in_place.is_needed(path, error):
                raise
            return in_place.write(path, old, new)
        if late is not None and old is not None and late.startswith(old):
            with path.open("ab") as file:  # As if the other program had come a moment later.
                file.write(late[len(old) :])
            late = None
    except OSError as error:
        raise FileError(name, f"cannot be written: {error.strerror}.") from error
    _sync_folder(path.parent)
    # Another program rewrote the file that we replaced: put its version back, and start over.
    return done and not (late is not None and replace(path, new, late, name, mode))


def _by_rename(
    path: Path, old: bytes | None, new: bytes, name: object, mode: int
) -> tuple[bool, bytes | None]:
    temporary = path.with_name(TEMPORARY)
    try:
        with open(os.open(temporary, _NEW_FILE, mode if old is None else PRIVATE), "wb") as file:
            file.write(new)
            file.flush()
            with suppress(FileNotFoundError):
                _copy_metadata(path, file.fileno())
            _sync(file.fileno())
        # Each try compares anew, since whoever has the file open may be writing to it.
        return patiently(lambda: swap(temporary, path, old), name)
    finally:
        with suppress(OSError):
            temporary.unlink()


def overwrite(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replace a file that only we write, whatever it holds."""
    temporary = path.with_name(TEMPORARY)
    try:
        with open(os.open(temporary, _NEW_FILE, PRIVATE), "wb") as file:
            file.write(data)
            file.flush()
            if durable:
                _sync(file.fileno())
        patiently(lambda: os.replace(temporary, path), path)
    except OSError as error:
        raise FileError(path, f"cannot be written: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()
    if durable:
        _sync_folder(path.parent)


def attempts(name: object) -> Iterator[None]:
    """Yield once for each try at a write that another program's edit may void."""
    for attempt in range(50):
        yield
        time.sleep(0.001 * attempt)
    raise FileError(name, "keeps being changed by another program. Try again.")


def rewrite(path: Path, edit: Callable[[str], str], name: object, mode: int = SHARED) -> bool:
    """Lock, pass the file's text through `edit`, and replace it; tell whether it changed."""
    path = real(path)
    with locked(path.parent):
        for _ in attempts(name):
            old = read_bytes(path, name, limits.DOCUMENT_BYTES)
            new = edit(decode(old or b"", name)).encode(errors="surrogateescape")
            if new == old or replace(path, old, new, name, mode):
                break
    return new != old


def append_line(path: Path, line: str) -> None:
    """Add a line to one of git's own files, unless it is there. This takes no lock."""
    old = read_bytes(path) or b""
    new = os.fsencode(line)
    if new not in old.splitlines(keepends=True):
        path.parent.mkdir(exist_ok=True)
        if old and not old.endswith(b"\n"):
            new = b"\n" + new
        with path.open("ab") as file:
            file.write(new)


def sweep(folder: Path) -> None:
    """Remove what a killed writer left in `folder`, unless a live one is at work there."""
    if os.path.lexists(os.path.join(folder, TEMPORARY)):
        with suppress(FileError, OSError), locked(folder, patience=0):
            pass  # Taking the lock removes the temporary file.


def _copy_metadata(path: Path, descriptor: int) -> None:
    if sys.platform != "win32":
        old, new = os.stat(path), os.fstat(descriptor)
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.fchown(descriptor, old.st_uid, old.st_gid)
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
    if sys.platform == "linux":
        with suppress(OSError):  # Not every file system has access lists and the like.
            for attribute in os.listxattr(path):
                os.setxattr(descriptor, attribute, os.getxattr(path, attribute))


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # There, fsync leaves the data in the drive's own cache.
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
