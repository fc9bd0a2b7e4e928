"""Folder locks that hold across processes and threads, and end when their holder dies.

A lock is on a folder, because a file loses its lock when it is replaced. On POSIX systems the
folder itself is locked, so no lock file exists and users with different homes still agree.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from gemmamem.disk.paths import EXTENDED, lineage, real
from gemmamem.errors import FileError

_TIMEOUT = 30.0  # Seconds.
_MAX_RACES, _MAX_EXTENSIONS = 100, 4
#: Only the lock's holder writes this file. Its name is fixed, for cleanup after a crash.
TEMPORARY = ".gemmamem.tmp"


class BusyError(FileError):
    """Another process holds the lock."""


@contextmanager
def locked(*folders: Path, patience: float = _TIMEOUT) -> Iterator[None]:
    """Hold the locks of `folders`, which are created if need be. Calls must not nest.

    A folder that was created for its lock is removed again if nothing was put in it.
    """
    with ExitStack() as stack:
        # Every process locks in the same order, so none can deadlock.
        for folder in sorted({real(folder) for folder in folders}):
            missing = takewhile(lambda path: not os.path.lexists(path), lineage(folder))
            stack.callback(_remove_empty, list(missing))
            stack.callback(_acquire(folder, patience))
            with suppress(OSError):
                os.unlink(folder / TEMPORARY)
        yield


def _remove_empty(folders: list[Path]) -> None:
    """Remove the folders that are empty, each under its own lock.

    Whoever holds that lock may be about to write there.
    """
    for folder in folders:
        with suppress(OSError):
            if release := _try_lock(folder):
                try:
                    folder.rmdir()
                finally:
                    release()


def _acquire(folder: Path, patience: float) -> Callable[[], None]:
    """Wait for the lock. Waiters are not served in turn, so wait longer while others write."""
    pause, races, extensions = 0.0005, 0, 0
    deadline = time.monotonic() + patience
    while True:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if release := _try_lock(folder):
                return release
        except OSError as error:
            # Another process may remove an empty folder while we create the way to ours.
            raced = isinstance(error, FileNotFoundError | FileExistsError)
            if not raced or (races := races + 1) > _MAX_RACES:
                raise FileError(folder, f"cannot be written to: {error.strerror}.") from error
            continue
        if time.monotonic() >= deadline:
            if (extensions := extensions + 1) > _MAX_EXTENSIONS or not _is_busy(folder, patience):
                raise BusyError(folder, "is locked by another gemmamem process. Try again.")
            deadline += patience
        time.sleep(pause)
        pause = min(pause * 2, 0.01)


def _is_busy(folder: Path, patience: float) -> bool:
    """Tell whether a file has been replaced in `folder` in the second half of a wait."""
    with suppress(OSError):
        return os.stat(folder).st_mtime > time.time() - patience / 2
    return False


if sys.platform == "win32":

    def _try_lock(folder: Path) -> Callable[[], None] | None:
        import hashlib
        import tempfile

        import filelock

        name = os.path.normcase(folder).removeprefix(EXTENDED)
        digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
        lock = filelock.FileLock(Path(tempfile.gettempdir(), f"gemmamem-{digest}.lock"))
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            return None
        if not folder.is_dir():  # The last holder has removed it.
            lock.release()
            return None
        return lock.release

else:
    import fcntl

    def _try_lock(folder: Path) -> Callable[[], None] | None:
        with ExitStack() as stack:
            try:
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The last holder may have removed the folder.
                if os.path.samestat(os.fstat(descriptor), os.stat(folder)):
                    return stack.pop_all().close
            except (BlockingIOError, FileNotFoundError):
                pass
        return None
