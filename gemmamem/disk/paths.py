"""Resolves and compares paths, and checks that a project's links do not lead out of it."""

import os
import stat
import sys
from pathlib import Path

from gemmamem.errors import FileError

PathLike = str | os.PathLike[str]
EXTENDED = "\\\\?\\"  # Windows takes a path with this prefix as it is.


class OutsideError(FileError):
    """A link or an import leads somewhere that it may not."""


def real(path: PathLike) -> Path:
    resolved = os.path.realpath(path)
    if sys.platform == "win32" and not os.fspath(path).startswith(EXTENDED):
        # The prefix stays if the file goes just as it is looked up. One folder would then have two
        # names, and a change that locks both would wait for itself.
        resolved = resolved.replace(f"{EXTENDED}UNC", "\\", 1).removeprefix(EXTENDED)
    # Making a Path costs as much as resolving one, and most paths are real already.
    return path if isinstance(path, Path) and resolved == str(path) else Path(resolved)


def in_real_folder(path: Path) -> Path:
    """Resolve the links on the way to `path`, but not `path` itself."""
    return real(path.parent) / path.name


def is_inside(path: PathLike, folder: PathLike) -> bool:
    """Tell whether `path` is `folder` or lies below it, by their spelling alone."""
    text, above = os.path.normcase(path), os.path.normcase(folder)
    return text == above or text.startswith(above.rstrip(os.sep) + os.sep)


def confined(path: Path, boundary: Path | None, name: object = None) -> Path:
    """Resolve `path`, and raise if it leads out of `boundary` (a real path) or into `.git`."""
    target = real(path)
    _check_inside(target, boundary, name or path)
    return target


def identity(path: Path) -> object:
    """Return a value that all names of one physical file share."""
    try:
        return _identity_from_stat(path, os.stat(path))
    except OSError:
        return real(path)


def lineage(path: Path) -> list[Path]:
    """Return `path` and its ancestors, nearest first."""
    return [path, *path.parents]


class StatCache:
    """A cache for this module's checks of files. It never expires, so use it for one pass only."""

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
        self._plain_files[name] = _identity_from_stat(path, status)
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
            _check_inside(path, boundary, name or path)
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


def _check_inside(target: Path, boundary: Path | None, name: object) -> None:
    """Raise if the real path `target` lies outside `boundary`, or in `.git`."""
    if boundary is not None:
        if not is_inside(target, boundary):
            raise OutsideError(name, "leads outside the project, so it is not followed.")
        if ".git" in map(str.lower, target.parts[len(boundary.parts) :]):
            raise OutsideError(name, "leads into .git, so it is not followed.")


def _identity_from_stat(path: Path, status: os.stat_result) -> object:
    return (status.st_dev, status.st_ino) if status.st_ino else real(path)
