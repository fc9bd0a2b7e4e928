"""A folder, the project that it lies in, and the settings that hold there."""

import copy
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from gemmamem.disk import git
from gemmamem.disk.paths import is_inside, lineage, real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.phrases import LEFT_OUT
from gemmamem.project import gemini_settings, settings
from gemmamem.project.files import FileSet
from gemmamem.project.home import Home
from gemmamem.project.private import slugify

Warn = Callable[[str], None]


class Project:
    """The folder, home, settings and files of one call. It remembers what it has read.

    With `dry_run`, nothing that is learnt about checkouts is stored.
    """

    def __init__(
        self, folder: Path, warn: Warn, actor: str = "python", *, dry_run: bool = False
    ) -> None:
        self.folder, self.actor, self.dry_run = real(folder), actor, dry_run
        self.home, self.today = Home.find(), time.strftime("%Y-%m-%d")
        self.files = FileSet()
        self._warn = warn
        #: Called with history's number for each change that is made here.
        self.on_change: Callable[[int], None] = lambda number: None
        self._warned: set[str] = set()
        self._user_home = os.path.expanduser("~")
        self._homes = {real(self.home.path), real(self._user_home)}
        self.user_gemini = gemini_settings.load(self.home.path, self.warn)
        self.root = self._find_root()
        self.project_gemini = self.gemini_settings_in(self.root)
        # A project's own markers can only move the root inwards.
        inside = [path for path in lineage(self.folder) if is_inside(path, self.root)]
        self.root = first_with_marker(inside, self.project_gemini.markers or ()) or self.root
        self.names = self.project_gemini.over(self.user_gemini).file_names

    @cached_property
    def _team(self) -> settings.Settings:
        return settings.load_team(self.root, self.warn)

    @cached_property
    def settings(self) -> settings.Settings:
        loaded = settings.load(self.home, self._team, self.warn)
        return loaded._replace(extract=False) if loaded.exclude and self.is_excluded else loaded

    @cached_property
    def _exclusions(self) -> list[str]:
        """The patterns, from the home if they are relative, as typed and with links resolved."""
        typed = [
            os.path.expanduser(each) for each in settings.exclusions(self.home) if each.strip()
        ]
        whole = [os.path.normpath(os.path.join(self._user_home, each)) for each in typed]
        return [*whole, *map(os.path.realpath, whole)]

    @property
    def is_excluded(self) -> bool:
        """Whether the user keeps hooks, tools, extraction and sync out of this project."""
        return self.excludes(self.folder)

    def excludes(self, path: Path) -> bool:
        """Tell whether `path`, or its repository's main work tree, is in an excluded folder."""
        if not self._exclusions:
            return False
        top = git.repository_of(path)
        folders = map(str, [*lineage(path), *(lineage(git.main_worktree(top)) if top else ())])
        return any(f == each or fnmatch(f, each) for f in folders for each in self._exclusions)

    @property
    def sorts_insertions(self) -> bool:
        return self._team.insert == "sorted"

    @cached_property
    def enclosing(self) -> "Project | None":
        """The project that has this one as a submodule, as seen from the folder above it."""
        above = self._folders_below_home(self.root.parent) if self.repository == self.root else []
        if top := first_with_marker(above, (".git",)):
            with suppress(FileError):
                paths = re.findall(
                    r'(?im)^\s*path\s*=\s*"?(.*?)"?\s*$', read_text(top / ".gitmodules") or ""
                )
                if self.root.relative_to(top).as_posix() in paths:
                    return self.at(self.root.parent)
        return None

    @property
    def snapshots(self) -> tuple[str, ...]:
        """The paths of the project's snapshots.

        They are read apart from the user's settings, whose mistakes must not block a commit.
        """
        return self._team.snapshots

    @cached_property
    def repository(self) -> Path | None:
        """The top of the project's git work tree. A home's dotfiles repository is none."""
        return first_with_marker(self._folders_below_home(self.root), (".git",))

    @cached_property
    def context_folder(self) -> Path:
        """Where the project's live document and the record of its last refresh are stored."""
        import hashlib

        digest = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:8]
        return self.home.data / "context" / f"{slugify(self.root)[:60]}-{digest}"

    @cached_property
    def top_folders(self) -> tuple[Path, Path]:
        """The folders whose memory files apply to the whole project."""
        return self.root, self.root / ".gemini"

    @property
    def scannable(self) -> bool:
        """Whether the whole tree may be searched: the root is neither a home nor `/`."""
        return self.root not in self._homes and self.root != self.root.parent

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def warn_left_out(self, error: Exception) -> None:
        self.warn(f"{error} {LEFT_OUT}")

    def at(self, folder: Path) -> "Project":
        """Return the project of another folder, for the same call."""
        project = Project(folder, self.warn, self.actor, dry_run=self.dry_run)
        project.on_change = self.on_change
        if project.root == self.root:
            project.files = self.files
        return project

    def silent(self) -> "Project":
        """Return the same project, without its warnings."""
        project = copy.copy(self)
        project._warn, project._warned = lambda message: None, set()
        return project

    def gemini_settings_in(self, folder: Path) -> gemini_settings.GeminiSettings:
        if folder in self._homes:
            return gemini_settings.GeminiSettings()
        return gemini_settings.load(folder, self.warn, self.root)

    def folders_from_root(self, folder: Path | None = None) -> list[Path]:
        """Return the folders from the root down to `folder`."""
        return lineage(folder or self.folder)[::-1][len(self.root.parts) - 1 :]

    def in_nested_repository(self, folder: Path) -> bool:
        """Tell whether `folder` lies in a repository below the project's root."""
        return first_with_marker(self.folders_from_root(folder)[1:], [".git"]) is not None

    def show(self, path: Path) -> str:
        """Return a short name for `path`, for messages."""
        return short_name(path, self.root, self._user_home)

    def _folders_below_home(self, folder: Path) -> list[Path]:
        """Return `folder` and its ancestors, nearest first, and stop short of a home."""
        folders = lineage(folder)
        return folders[: next((n for n, path in enumerate(folders) if path in self._homes), None)]

    def _find_root(self) -> Path:
        folders, markers = self._folders_below_home(self.folder), self.user_gemini.boundary_markers
        if not markers:
            return self.folder
        names = self.user_gemini.file_names
        holders = (f for f in reversed(folders) if any(_is_own_file(f / name) for name in names))
        return first_with_marker(folders, markers) or next(holders, self.folder)


def short_name(path: Path, root: Path, home: str = "") -> str:
    """Spell `path` from the project's root or the home, where it lies in one of them."""
    home = home or os.path.expanduser("~")
    if is_inside(path, root) and not is_inside(home, root):
        return "/".join(path.parts[len(root.parts) :]) or "."
    return f"~/{path.relative_to(home).as_posix()}" if is_inside(path, home) else str(path)


def first_with_marker(folders: Sequence[Path], markers: Sequence[str]) -> Path | None:
    """Return the first of `folders` that holds one of `markers`."""
    for folder in folders:
        if any(os.path.exists(folder / name) for name in markers):
            return folder
    return None


def _is_own_file(path: Path) -> bool:
    return os.path.isfile(path) and (sys.platform == "win32" or path.lstat().st_uid == os.getuid())
