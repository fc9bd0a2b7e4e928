"""Corrects the paths in history's records after a checkout or the home has moved."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from gemmamem.disk.git import GitError, main_worktree
from gemmamem.disk.paths import is_inside, real
from gemmamem.history.records import File, Record
from gemmamem.project.checkouts import Checkouts
from gemmamem.project.home import Home
from gemmamem.project.project import Project


class RecordedCheckout:
    """Ties records to the project's checkout.

    The checkout may have moved, and another project may once have had its path.
    """

    def __init__(self, project: Project) -> None:
        self._project, self._top = project, project.repository
        self._main_worktree = cache(main_worktree)

    @cached_property
    def _key(self) -> str:
        return self._checkouts.key(self._top) if self._top else ""

    @cached_property
    def _remote(self) -> str:
        with suppress(GitError):
            return self._checkouts.identity(self._top).remote if self._top else ""
        return ""

    @cached_property
    def _checkouts(self) -> Checkouts:
        return Checkouts(self._project, ())

    def with_checkout(self, record: Record) -> Record:
        """Return `record` with this checkout, if its team's files are here."""
        roots = {change.file.root for change in record.files} - {""}
        if self._top and roots and all(is_inside(root, self._top) for root in roots):
            return record._replace(checkout=[str(self._top), self._key, self._remote])
        return record

    def with_current_paths(self, record: Record) -> Record:
        """Return `record` with the paths of today, if this checkout has moved since."""
        top, key, remote = record.checkout
        if not self._top or top == str(self._top) or not key or key != self._key:
            return record
        if self.is_of_other_worktree(record):
            return record

        def moved(path: str) -> str:
            return str(self._top) + path.removeprefix(top) if is_inside(path, top) else path

        files = []
        for change in record.files:
            if (file := change.file).root:
                file = file._replace(path=moved(file.path), root=moved(file.root))
            files.append(change._replace(file=file))
        return record._replace(files=files, checkout=[str(self._top), key, remote])

    def is_of_other_worktree(self, record: Record) -> bool:
        """Tell whether `record` is of the team's files in another work tree that is still there."""
        if not (self._top and record.checkout) or record.checkout[0] == str(self._top):
            return False
        return self._main_worktree(Path(record.checkout[0])) == self._main_worktree(self._top)

    def is_of_other_project(self, record: Record) -> bool:
        """Tell whether `record` is of another project that had this path."""
        if not record.checkout or record.checkout[0] != str(self._top):
            return False
        _, key, remote = record.checkout
        return bool(key) and key != self._key and not (remote and remote == self._remote)


def home_of(records: Iterable[Record]) -> Path | None:
    """Infer the home from the paths of the user's own files. A log of format 1 does not name it."""
    for file in (change.file for record in records for change in record.files):
        if not file.root:
            return Path(*Path(file.path).parts[: -_depth(file) - 1])
    return None


def relocated(file: File, old: Path | None, home: Home) -> File:
    """Return `file` with its paths in the new `home`.

    A project counts as moved if it was in the `old` home, and is in the new one.
    """
    if not file.root:
        return file._replace(
            path=str(home.gemini.joinpath(*Path(file.path).parts[-_depth(file) :]))
        )
    if old is None or not is_inside(file.root, old):
        return file
    path, root = (real(home.path) / Path(p).relative_to(old) for p in (file.path, file.root))
    return file._replace(path=str(path), root=str(root)) if os.path.isdir(root) else file


def _depth(file: File) -> int:
    """Return how far below `.gemini` it lies: as `NAME`, or as `tmp/SLUG/memory/NAME`."""
    return 1 if file.scope == "global" else 4
