"""Writes files atomically and durably, without losing another program's edit.

The caller of `replace` and `overwrite` holds the lock of the file's folder; `rewrite` takes it.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from gemmamem import limits
from gemmamem.disk.locks import TEMPORARY, locked
from gemmamem.disk.open_files import retry_while_in_use
from gemmamem.disk.paths import real
from gemmamem.disk.reading import decode, read_bytes
from gemmamem.errors import FileError

PRIVATE, SHARED = 0o600, 0o666
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_WRITERS_TIMEOUT = 0.25  # Seconds to wait for another program to close the file.

#: The errors of a rename onto a mount point, and of giving a file to another or an unmapped owner.
_IRREPLACEABLE = (errno.EBUSY, errno.EXDEV, errno.EPERM, errno.EINVAL)


def replace(path: Path, old: bytes | None, new: bytes, name: object, mode: int = SHARED) -> bool:
    """Put `new` at the real path `path` if it still holds `old`; tell whether it did.

    The file keeps its mode and owner. A new file gets `mode`, less the umask. A file that no
    rename can replace is written in place, which is not atomic.
    """
    check_writable(path, name)
    try:
        try:
            done, late_edit = _replace_by_rename(path, old, new, name, mode)
        except OSError as error:
            if old is None or not _needs_writing_in_place(path, error):
                raise
            return _write_in_place(path, old, new)
        if late_edit is not None and old is not None and late_edit.startswith(old):
            with path.open("ab") as file:  # As if the other program had come a moment later.
                file.write(late_edit[len(old) :])
            late_edit = None
    except OSError as error:
        raise FileError(name, f"cannot be written: {error.strerror}.") from error
    _sync_folder(path.parent)
    if done and late_edit is not None:
        # Another program rewrote the file that we replaced: put its version back, and start over.
        return not replace(path, new, late_edit, name, mode)
    return done


def overwrite(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replace a file that only we write, whatever it holds."""
    temporary = path.with_name(TEMPORARY)
    try:
        with open(os.open(temporary, _NEW_FILE, PRIVATE), "wb") as file:
            file.write(data)
            file.flush()
            if durable:
                _sync(file.fileno())
        retry_while_in_use(lambda: os.replace(temporary, path), path)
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


def remove_temporary_file(folder: Path) -> None:
    """Remove the temporary file that a killed writer left in `folder`, unless that is locked."""
    if os.path.lexists(os.path.join(folder, TEMPORARY)):
        with suppress(FileError, OSError), locked(folder, patience=0):
            pass  # Taking the lock removes the temporary file.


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


def _replace_by_rename(
    path: Path, old: bytes | None, new: bytes, name: object, mode: int
) -> tuple[bool, bytes | None]:
    """Write `new` to a temporary file and swap that in. Return what `_swap` does."""
    temporary = path.with_name(TEMPORARY)
    try:
        with open(os.open(temporary, _NEW_FILE, mode if old is None else PRIVATE), "wb") as file:
            file.write(new)
            file.flush()
            with suppress(FileNotFoundError):
                _copy_metadata(path, file.fileno())
            _sync(file.fileno())
        # Each try compares anew, since whoever has the file open may be writing to it.
        return retry_while_in_use(lambda: _swap(temporary, path, old), name)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _swap(temporary: Path, path: Path, old: bytes | None) -> tuple[bool, bytes | None]:
    """Rename `temporary` to `path` if that holds `old`.

    Return whether it did, and what the replaced file holds if it was written to after all.
    """
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "rb", buffering=0))
        except FileNotFoundError:
            if old is None:
                os.replace(temporary, path)
            return old is None, None
        _wait_for_writers(file)
        status = os.fstat(file.fileno())
        if file.read() != old:
            return False, None
        if sys.platform == "win32":  # An open file cannot be replaced there, ours or another's.
            file.close()
        source, destination = os.fspath(temporary), os.fspath(path)
        try:
            if not os.path.samestat(status, os.stat(destination)):
                return False, None
        except FileNotFoundError:
            return False, None
        os.replace(source, destination)
        if not file.closed:
            with suppress(OSError):  # Our write has succeeded, even if this check fails.
                _wait_for_writers(file)
                file.seek(0)
                if (late_edit := file.read()) != old:
                    return True, late_edit
        return True, None


def _wait_for_writers(file: BinaryIO) -> None:
    """Wait briefly, on Linux, until no program has the file open for writing.

    Linux grants a read lease only then.
    """
    if sys.platform == "linux":
        import fcntl
        import signal

        deadline = time.monotonic() + _WRITERS_TIMEOUT
        while time.monotonic() < deadline:
            try:
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # SIGIO would end our process.
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            except BlockingIOError:
                time.sleep(0.0005)
                continue
            except OSError:  # Another user's file, or a file system without leases.
                pass
            return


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


def _needs_writing_in_place(path: Path, error: OSError) -> bool:
    """Tell whether `error`, met in replacing `path`, is one that writing in place avoids."""
    if sys.platform == "win32":
        return False
    if error.errno in (errno.EACCES, errno.EROFS):
        # Docker makes the folder around a mounted file, as root.
        return os.stat(path.parent).st_uid != os.geteuid()
    return error.errno in _IRREPLACEABLE


def _write_in_place(path: Path, old: bytes, new: bytes) -> bool:
    """Put `new` in the file if it still holds `old`; tell whether it did."""
    with open(path, "r+b", buffering=0) as file:
        if file.read() != old:
            return False
        try:
            # Growing comes first, so that a full disk stops us before any old byte is touched.
            _write_at(file, len(old), new[len(old) :])
            if not new.startswith(old):
                _write_at(file, 0, new[: len(old)])
            if len(new) < len(old):
                file.truncate(len(new))
            os.fsync(file.fileno())
        except BaseException:
            with suppress(OSError):
                file.truncate(len(old))
                _write_at(file, 0, old)
            raise
    return True


def _write_at(file: BinaryIO, offset: int, data: bytes) -> None:
    file.seek(offset)
    while data:
        data = data[file.write(data) :]
