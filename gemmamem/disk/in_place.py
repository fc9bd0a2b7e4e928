"""Writes into a file that a rename cannot replace: a bind-mounted one, or another owner's."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

#: A rename onto a mount point, and handing a file to another owner or to an unmapped one.
_IRREPLACEABLE = (errno.EBUSY, errno.EXDEV, errno.EPERM, errno.EINVAL)


def is_needed(path: Path, error: OSError) -> bool:
    """Tell whether `error`, met in replacing `path`, is one that writing in place avoids."""
    if sys.platform == "win32":
        return False
    if error.errno in (errno.EACCES, errno.EROFS):
        # Docker makes the folder around a mounted file, as root.
        return os.stat(path.parent).st_uid != os.geteuid()
    return error.errno in _IRREPLACEABLE


def write(path: Path, old: bytes, new: bytes) -> bool:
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
