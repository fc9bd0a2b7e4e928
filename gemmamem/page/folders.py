"""The projects that the owner's page may open, each by its key. A renamed one is followed."""

import os
from contextlib import suppress
from pathlib import Path

from gemmamem.disk.paths import identity
from gemmamem.errors import NotFoundError
from gemmamem.page.visits import Visit, key_of


class ProjectFolders:
    def __init__(self, first: Path) -> None:
        self._first = Visit(first).key
        self._opened: dict[str, tuple[Path, object]] = {}
        self._open(self._first, first)

    def folder(self, key: str) -> Path:
        """Return the project's folder. With no key: the first one or, if that is gone, the home."""
        if not key:
            return self._follow(self._first) or Path.home()
        if key not in self._opened:
            for root in (root for root in self.known() if key_of(root) == key):
                self._open(key, root)
        if key in self._opened and (folder := self._follow(key)):
            return folder
        raise NotFoundError("That project's folder has moved, or is gone.")

    def known(self) -> list[Path]:
        followed = filter(None, map(self._follow, list(self._opened)))
        on_record = Visit(self.folder("")).space.known_projects()
        return sorted({*on_record, *(Visit(folder).project.root for folder in followed)})

    def _open(self, key: str, folder: Path) -> None:
        root = Visit(folder).project.root
        with suppress(OSError):  # While it is open, no later folder can be given its inode.
            os.open(root, os.O_RDONLY)
        self._opened[key] = folder, identity(root)

    def _follow(self, key: str) -> Path | None:
        """Return the folder, or the one of its neighbours that it was renamed to."""
        folder, root_identity = self._opened[key]
        if folder.is_dir():
            return folder
        parent = next(parent for parent in folder.parents if parent.is_dir())
        return next((path for path in parent.iterdir() if identity(path) == root_identity), None)
