"""The files that a snapshot may draw on: only those that every teammate has."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from gemmamem.context.load import Files
from gemmamem.disk import git
from gemmamem.disk.git_index import GitIndex
from gemmamem.disk.paths import identity, in_real_folder, is_inside, real
from gemmamem.disk.reading import decode
from gemmamem.errors import FileError
from gemmamem.project import discovery, gemini_settings, scan
from gemmamem.project.project import Project
from gemmamem.project.scan import GEMINIIGNORE, GITIGNORE, IgnoreRules


class SharedFiles(Files):
    """The working tree, less what git ignores and the user's own files."""

    def __init__(self, project: Project) -> None:
        super().__init__(project.files)
        self._project = project
        self._ignored: dict[Path, bool] = {}
        own = discovery.personal_sources(project)
        self._personal = {identity(source.path) for source in own}

    def names(self) -> tuple[str, ...]:
        """Return the memory file names by the shared settings only, so that teammates agree."""
        root, text = self._project.root, self._shared_text(".gemini/settings.json")
        return gemini_settings.load(root, self._project.warn, root, text).file_names

    def _shared_text(self, name: str) -> str:
        with suppress(FileError):
            if path := self.locate(self._project.root / name, self._project.root, name):
                return self.read(path, name)
        return ""

    def memory_files(self, names: tuple[str, ...]) -> list[Path]:
        paths = scan.scan(self._project, names)
        self._check_ignored(paths)
        return paths

    def locate(self, path: Path, boundary: Path | None, name: str) -> Path | None:
        found = super().locate(path, boundary, name)
        if found is None or identity(found) in self._personal:
            return None
        names = {found, in_real_folder(path)}
        self._check_ignored(names)
        return None if any(self._ignored[name] for name in names) else found

    def ignores_all(self, paths: Collection[Path]) -> bool:
        self._check_ignored(names := [real(path) for path in paths])
        return all(self._ignored[name] for name in names)

    def _check_ignored(self, paths: Iterable[Path]) -> None:
        """Find out which of `paths` are ignored or outside the project, in one call to git."""
        project, root = self._project, self._project.root
        new = {path for path in paths if path not in self._ignored}
        own = {
            path
            for path in new
            if is_inside(path, root) and not project.in_nested_repository(path.parent)
        }
        if project.repository:
            own -= git.ignored(root, own)
        else:
            rules = IgnoreRules(root, GITIGNORE)
            own = {path for path in own if not rules.excludes_file(path.relative_to(root).parts)}
        self._ignored |= {path: path not in own for path in new}


class TrackedFiles(SharedFiles):
    """The working tree's files that git tracks, and the `also` files.

    A tracked file that is missing from the working tree is an error.
    """

    def __init__(self, project: Project, index: GitIndex, also: Collection[Path]) -> None:
        super().__init__(project)
        self._index, self._staged = index, StagedFiles(project, index)
        self._also = {name for path in also for name in (path, real(path))}

    def _shared_text(self, name: str) -> str:
        """Read a settings file, tracked or not, or from the index if a sparse checkout lacks it.

        Settings decide which files count, but add no text to a snapshot.
        """
        path = self._project.root / name
        if not os.path.lexists(path):
            return self._staged._shared_text(name)
        with suppress(FileError):
            if found := super().locate(path, self._project.root, name):
                return self.read(found, name)
        return ""

    def memory_files(self, names: tuple[str, ...]) -> list[Path]:
        paths = {self._index.top / name for name in self._index.named(names)}
        paths |= {path for path in self._also if path.name in names}
        inside = (path for path in sorted(paths) if is_inside(path, self._project.root))
        found = scan.in_tree(self._project, inside, self._shared_text(GEMINIIGNORE))
        self._check_ignored(found)
        return found

    def locate(self, path: Path, boundary: Path | None, name: str) -> Path | None:
        if not os.path.isfile(path) and self._staged.locate(path, boundary, name):
            cause = "is tracked by git, but is not in the working tree."
            raise FileError(self._project.show(path), cause)
        found = super().locate(path, boundary, name)
        if found and (found in self._also or self._index.resolve(self._index.name_of(found))):
            return found
        return None


class StagedFiles(SharedFiles):
    """The files in git's index, each known by the path that it has in the working tree."""

    def __init__(self, project: Project, index: GitIndex) -> None:
        super().__init__(project)
        self._index = index

    def memory_files(self, names: tuple[str, ...]) -> list[Path]:
        paths = (self._index.top / name for name in self._index.named(names))
        inside = (path for path in paths if is_inside(path, self._project.root))
        return scan.in_tree(self._project, inside, self._shared_text(GEMINIIGNORE))

    def locate(self, path: Path, boundary: Path | None, name: str) -> Path | None:
        root, index = self._project.root, self._index
        found = index.resolve(index.name_of(path)) if is_inside(path, root) else None
        if found is None or identity(index.top / found) in self._personal:
            return None
        return index.top / found if is_inside(index.top / found, root) else None

    def identity(self, path: Path) -> object:
        return path

    def read(self, path: Path, name: str) -> str:
        return decode(self._index.read(self._index.name_of(path)) or b"", name)
