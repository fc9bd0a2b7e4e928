"""The last step of a write: the rename, guarded against programs that take no lock.

An editor or an agent may write at any moment. The file is compared just before the rename, and
the replaced file just after it, since whoever had it open is still writing to that one.
"""

import os
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

_PATIENCE = 0.25  # Seconds to wait for another program to close the file.


def swap(temporary: Path, path: Path, old: bytes | None) -> tuple[bool, bytes | None]:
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
                if (late := file.read()) != old:
                    return True, late
        return True, None


def _wait_for_writers(file: BinaryIO) -> None:
    """Linux grants a read lease only while nobody has the file open for writing."""
    if sys.platform == "linux":
        import fcntl
        import signal

        deadline = time.monotonic() + _PATIENCE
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
