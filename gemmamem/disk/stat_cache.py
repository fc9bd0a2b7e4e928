"""Asks about thousands of files with one system call for each file and each folder."""

import os
import stat
import sys
from pathlib import Path

from gemmamem.disk.paths import check_inside, confined, identity, identity_of


class StatCache:
    """Answers as `disk.paths` does. It remembers what it saw, so it lasts for one pass only."""

    def __init__(self) -> None:
        self._plain_files: dict[str, object] = {}  # The identity of each.
        self._plain_folders: dict[str, bool] = {"": True}
        self._inside: set[tuple[str, str]] = set()

    def is_plain(self, path: Path) -> bool:
        """Tell whether `path` is known to be a regular file with no link on the way to it."""
        name = str(path)
        if name in self._plain_files:
            return True
        if sys.platform == "win32" or not name.startswith("/"):  # There, names have many spellings.
            return False
        try:
            status = os.lstat(name)
        except (OSError, ValueError):
            return False
        if not stat.S_ISREG(status.st_mode) or not self._is_plain_folder(name.rpartition("/")[0]):
            return False
        self._plain_files[name] = identity_of(path, status)
        return True

    def is_file(self, path: Path) -> bool:
        """Tell whether `path` leads to something other than a folder."""
        return self.is_plain(path) or (os.path.exists(path) and not os.path.isdir(path))

    def identity(self, path: Path) -> object:
        return self._plain_files.get(str(path)) or identity(path)

    def confined(self, path: Path, boundary: Path | None, name: object = None) -> Path:
        key = (str(path), str(boundary))
        if key not in self._inside:
            if not self.is_plain(path):
                return confined(path, boundary, name)
            check_inside(path, boundary, name or path)
            self._inside.add(key)
        return path

    def _is_plain_folder(self, folder: str) -> bool:
        unknown = []
        while folder not in self._plain_folders:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        plain = self._plain_folders[folder]
        for below in reversed(unknown):
            plain = plain and not below.endswith(("/", "/..")) and not os.path.islink(below)
            self._plain_folders[below] = plain
        return plain
