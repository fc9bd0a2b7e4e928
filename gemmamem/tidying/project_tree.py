"""Lists and reads the files of a project, on demand and only once."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk import git
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.project.project import Project
from gemmamem.project.scan import GITIGNORE, IgnoreRules

_INSTALLED = frozenset([".git", ".hg", ".venv", "venv", "node_modules", "__pycache__"])
_RECENT_COMMITS = 1000
_FEW_COMMITS = 10


class _Listing(NamedTuple):
    files: list[str]
    sparse: set[str]  # Files that a sparse checkout leaves out.
    unseen: list[str]  # Folders that could not be listed, such as submodules not checked out.


class _SuffixIndex:
    """Finds paths by their last parts. Only the endings that are asked for get an index."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._heads: defaultdict[str, list[str]] = defaultdict(list)
        self._deeper: dict[str, _SuffixIndex] = {}
        for path in paths:
            head, _, name = path.rpartition("/")
            self._heads[name].append(head)

    def folders_of(self, ending: str) -> list[str]:
        rest, _, name = ending.rpartition("/")
        heads = self._heads.get(name, [])
        if not rest or not heads:
            return heads
        if name not in self._deeper:
            self._deeper[name] = _SuffixIndex(heads)
        return self._deeper[name].folders_of(rest)

    def paths(self, ending: str) -> Iterator[str]:
        return (f"{head}/{ending}" if head else ending for head in self.folders_of(ending))

    def folders(self) -> set[str]:
        """Return every folder on the way to a path."""
        folders: set[str] = set()
        level: set[str] = set().union(*self._heads.values())
        while level := level - folders - {""}:
            folders |= level
            level = {folder.rpartition("/")[0] for folder in level}
        return folders


class ProjectTree:
    """The files that a project has or once had. Paths start at its root, with forward slashes."""

    def __init__(self, project: Project) -> None:
        self.project, self.root = project, project.root

    @property
    def files(self) -> list[str]:
        """Tracked files and those that git does not ignore, in submodules too."""
        return self._listing.files

    @property
    def has_unseen_folders(self) -> bool:
        return bool(self._listing.unseen)

    @property
    def is_complete(self) -> bool:
        """Whether all of the project is here to be read."""
        return not self._listing.sparse and not self._listing.unseen

    @property
    def has_history(self) -> bool:
        """Whether git can tell what the project had. A new or a shallow repository cannot."""
        return self._commits.count(b"\n") > _FEW_COMMITS

    def is_unseen(self, path: Path) -> bool:
        return any(path.is_relative_to(self.root / folder) for folder in self._listing.unseen)

    def files_named(self, *names: str) -> list[str]:
        return [path for name in names for path in self._files.paths(name)]

    def folders_named(self, name: str) -> Iterator[str]:
        return self._folders.paths(name)

    def has_folder(self, name: str) -> bool:
        return os.path.isdir(f"{self.root}/{name}") or bool(self._folders.folders_of(name))

    def has(self, path: str) -> bool:
        """Tell whether a file or folder ends like `path`: people leave leading folders out."""
        path = path.rstrip("/")
        return (
            os.path.lexists(f"{self.root}/{path}")
            or any(
                known in self._listing.sparse or os.path.lexists(f"{self.root}/{known}")
                for known in self._files.paths(path)
            )
            or any(
                self._listing.sparse or os.path.lexists(f"{self.root}/{known}")
                for known in self._folders.paths(path)
            )
        )

    def once_had(self, path: str) -> bool:
        """Tell whether git knows of a path, now deleted or renamed, that ends like this one."""
        return bool(self._deleted.folders_of(path.rstrip("/")))

    def text_of(self, path: str | Path) -> str | None:
        """Return the file's text, or None if it is absent or cannot be read."""
        with suppress(FileError):
            if (data := read_bytes(self.root / path)) is not None:
                return data.decode("utf-8-sig", "replace")
        return None

    def ignored(self, paths: Collection[Path]) -> set[Path]:
        """Return those of `paths` that git would ignore, or cannot see for a link on the way."""
        parents = {path.parent for path in paths}
        linked = {parent for parent in parents if os.path.realpath(parent) != str(parent)}
        beyond = {path for path in paths if path.parent in linked or os.path.islink(path)}
        # A missing folder matches a rule such as `dist/` only by what would lie inside it.
        probes = {path / "x": path for path in paths if path not in beyond}
        if self.project.repository:
            with suppress(git.GitError):
                matched = git.ignored(self.root, probes, even_tracked=True)
                return beyond | {probes[probe] for probe in matched}
        rules, depth = IgnoreRules(self.root, GITIGNORE), len(self.root.parts)
        excluded = (probe for probe in probes if rules.excludes_file(probe.parts[depth:]))
        return beyond | {probes[probe] for probe in excluded}

    @cached_property
    def _files(self) -> _SuffixIndex:
        return _SuffixIndex(self.files)

    @cached_property
    def _folders(self) -> _SuffixIndex:
        return _SuffixIndex(self._files.folders())

    @cached_property
    def _commits(self) -> bytes:
        """The recent ones, one a line."""
        if self.project.repository:
            with suppress(git.GitError):  # There may be none yet.
                return git.git(self.root, "rev-list", f"-{_RECENT_COMMITS}", "HEAD", "--")
        return b""

    @cached_property
    def _deleted(self) -> _SuffixIndex:
        """What recent commits, the index or the working tree have lost: files and their folders."""
        lost = ("-z", "--name-only", "--diff-filter=D", "--no-renames", "--relative")
        found = b""
        if self._commits:
            with suppress(git.GitError):
                found += git.git(self.root, "ls-files", "-z", "--deleted")
                found += git.git(
                    self.root, *git.OFFLINE, "diff-index", "--cached", *lost, "HEAD", "--"
                )
                each = ("diff-tree", "--stdin", "-r", "--no-commit-id")
                found += git.git(self.root, *git.OFFLINE, *each, *lost, stdin=self._commits)
        files = git.split_at_nul(found)
        return _SuffixIndex([*files, *_SuffixIndex(files).folders()])

    @cached_property
    def _listing(self) -> _Listing:
        if not self.project.scannable:
            return _Listing([], set(), [""])
        if self.project.repository:
            try:
                return self._ask_git(self.root)
            except git.GitError as error:
                self.project.warn(f"{error} The project is searched without git.")
        return self._walk()

    def _ask_git(self, top: Path) -> _Listing:
        # Each entry is a letter for its state, a space and the path.
        output = os.fsdecode(b"\0" + git.git(top, "ls-files", "-zcot", "--exclude-standard"))
        entries = output.split("\0")[1:-1]
        listing = _Listing([entry[2:] for entry in entries], set(), [])
        if "\0S " in output:
            listing.sparse.update(entry[2:] for entry in entries if entry[0] == "S")
        nested = (
            {entry[2:-1] for entry in entries if entry[-1] == "/"} if "/\0" in output else set()
        )
        for line in (self.text_of(top / ".gitmodules") or "").splitlines():
            key, _, value = line.partition("=")
            if key.strip() == "path" and f"\0H {value.strip()}\0" in output:
                nested.add(value.strip())
        for folder in nested:
            if os.path.exists(top / folder / ".git") and not os.path.islink(top / folder):
                inner = self._ask_git(top / folder)
                listing.files.extend(f"{folder}/{path}" for path in inner.files)
                listing.sparse.update(f"{folder}/{path}" for path in inner.sparse)
                listing.unseen.extend(f"{folder}/{path}" for path in inner.unseen)
            else:
                listing.unseen.append(folder)
        return listing

    def _walk(self) -> _Listing:
        listing, rules = _Listing([], set(), []), IgnoreRules(self.root, GITIGNORE)
        walk = os.walk(self.root, onerror=lambda error: listing.unseen.append(error.filename))
        for folder, folders, files in walk:
            parts = Path(folder).parts[len(self.root.parts) :]
            folders[:] = [
                name
                for name in folders
                if name not in _INSTALLED and not rules.matches((*parts, name), folder=True)
            ]
            listing.files.extend("/".join((*parts, name)) for name in files)
        return listing
