"""Questions about paths that keep a project's links from leading us elsewhere."""

import os
from pathlib import Path

from gemmamem.errors import FileError

PathLike = str | os.PathLike[str]


class OutsideError(FileError):
    """A link or an import leads somewhere that it may not."""


def real(path: PathLike) -> Path:
    resolved = os.path.realpath(path)
    # Making a Path costs as much as resolving one, and most paths are real already.
    return path if isinstance(path, Path) and resolved == str(path) else Path(resolved)


def is_inside(path: PathLike, folder: PathLike) -> bool:
    """Tell whether `path` is `folder` or lies below it, by their spelling alone."""
    text, above = os.path.normcase(path), os.path.normcase(folder)
    return text == above or text.startswith(above.rstrip(os.sep) + os.sep)


def confined(path: Path, boundary: Path | None, name: object = None) -> Path:
    """Resolve `path`, and raise if it leads out of `boundary` (a real path) or into `.git`."""
    target = real(path)
    check_inside(target, boundary, name or path)
    return target


def check_inside(target: Path, boundary: Path | None, name: object) -> None:
    """Raise if the real path `target` lies outside `boundary`, or in `.git`."""
    if boundary is not None:
        if not is_inside(target, boundary):
            raise OutsideError(name, "leads outside the project, so it is not followed.")
        if ".git" in map(str.lower, target.parts[len(boundary.parts) :]):
            raise OutsideError(name, "leads into .git, so it is not followed.")


def identity(path: Path) -> object:
    """Return a value that all names of one physical file share."""
    try:
        return identity_of(path, os.stat(path))
    except OSError:
        return real(path)


def identity_of(path: Path, status: os.stat_result) -> object:
    return (status.st_dev, status.st_ino) if status.st_ino else real(path)


def lineage(path: Path) -> list[Path]:
    """Return `path` and its ancestors, nearest first."""
    return [path, *path.parents]
