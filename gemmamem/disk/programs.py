"""Finds the programs that we start, and never takes one from the project.

Windows looks in the current folder first, and PATH may have a relative entry or one such as
`node_modules/.bin`. Each would let a downloaded folder choose what runs.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from gemmamem.disk.paths import is_inside, lineage, real

_WINDOWS_SUFFIXES = (".exe", ".cmd", ".bat")


class Programs:
    """The programs outside `folder`, the current folder, and the work trees that hold them."""

    def __init__(self, folder: Path) -> None:
        self._untrusted = _untrusted_folders(folder)
        self._folders = [entry for entry in os.get_exec_path() if self._is_outside(entry)]

    @property
    def search_path(self) -> str:
        """A PATH for a program that may start others. An empty one means the current folder."""
        return os.pathsep.join(self._folders) or str(_system_folder())

    def find(self, name: str) -> str | None:
        """Return the program's absolute path. An absolute `name` may even lie in the project."""
        if os.path.isabs(name):
            return next(filter(_is_program, _spellings(name)), None)
        folders = [os.curdir] if os.path.dirname(name) else self._folders
        joined = (os.path.join(folder, file) for folder in folders for file in _spellings(name))
        paths = map(os.path.abspath, joined)
        return next((path for path in paths if _is_program(path) and self._is_outside(path)), None)

    def _is_outside(self, path: str) -> bool:
        if not os.path.isabs(path):
            return False
        names = (os.path.normpath(path), os.path.realpath(path))
        return not any(is_inside(name, project) for name in names for project in self._untrusted)


def _untrusted_folders(folder: Path) -> set[Path]:
    starts = {real(folder)}
    with suppress(OSError):  # The current folder may have been removed.
        starts.add(real(Path.cwd()))
    above = {path for start in starts for path in lineage(start)}
    tops = starts | {path for path in above if os.path.exists(path / ".git")}
    # A folder that holds the home or the system was not downloaded, and has the real programs.
    own = (real(os.path.expanduser("~")), real(_system_folder()))
    return {top for top in tops if top != top.parent and not any(is_inside(p, top) for p in own)}


def _system_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32")
    return Path("/usr/bin")


def _spellings(name: str) -> list[str]:
    if sys.platform == "win32" and not name.lower().endswith(_WINDOWS_SUFFIXES):
        return [name + suffix for suffix in _WINDOWS_SUFFIXES]
    return [name]


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
