"""Retries what fails on Windows while another program has the file open.

Windows neither replaces nor removes such a file. Most readers, such as an agent or a virus scanner,
close it within a moment, so we wait for them.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from gemmamem.errors import FileError

T = TypeVar("T")
PATIENCE = 2.0
#: Access denied, which is what a rename onto an open file gets, and a sharing violation.
_IN_USE = (5, 32)


class InUseError(FileError):
    """Another program has the file open."""


def retry_while_in_use(action: Callable[[], T], name: object) -> T:
    """Repeat `action` while it fails because another program has the file `name` open."""
    deadline, pause = time.monotonic() + PATIENCE, 0.001
    while True:
        try:
            return action()
        except PermissionError as error:
            if not _may_be_in_use(error):
                raise
            if time.monotonic() >= deadline:
                cause = "is open in another program, or access to it is denied."
                raise InUseError(name, cause) from error
        time.sleep(pause)
        pause = min(pause * 2, 0.03)


def remove(path: Path) -> None:
    retry_while_in_use(lambda: path.unlink(missing_ok=True), path)


def _may_be_in_use(error: PermissionError) -> bool:
    if sys.platform == "win32":
        return error.winerror is None or error.winerror in _IN_USE  # `open` gives no code.
    return False
