"""Keeps a watcher's files in memory, so that an update after a save reads only the saved one."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gemmamem.context import live
from gemmamem.context.load import Files, Loader, Part
from gemmamem.project import discovery
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state.live_documents import Refresh


class State(NamedTuple):
    version: tuple[int, ...]  # It changes when the file does.
    is_link: bool  # Symbolic or hard, so the file has another name.


class KeptTree:
    """A file counts as changed if its state differs, or if an event has named it.

    All are read again unless each change stays within a file's own section.
    """

    def __init__(self) -> None:
        self.touched: set[str] = set()  # The paths of events since the last load.
        self.was_reused = False
        self._tree: live.Tree | None = None
        self._inputs: set[Path] = set()
        self._privates: list[Source] = []
        self._states: dict[str, State | None] = {}

    def load(self, project: Project, files: Files, last: Refresh | None) -> live.Tree:
        """Search the project if there is no `last` refresh to go by."""
        # States are taken before the files are read, so a write in between shows next time.
        now, privates = states(map(str, self._inputs)), discovery.private_sources(project)
        changed = self.touched | {path for path in now if now[path] != self._states.get(path, 0)}
        if any(_is_link(self._states.get(p)) and not _is_link(now.get(p)) for p in changed):
            last = None  # The tree has each file once, so it lacks the other name.
        tree, self._tree, self.was_reused = self._tree, None, False  # Until this has succeeded.
        if tree and last and (last.files, privates) == (tree.project_files(), self._privates):
            self._tree = _with_changes(project, files, tree, changed)
        if self._tree:
            self.was_reused = True
            files.inputs |= self._inputs
        else:
            self._tree = live.load(project, files, last and map(Path, last.files), strict=True)
        self._inputs, self._privates, self._states = files.inputs, privates, now
        self.touched = set()
        return self._tree


def _with_changes(
    project: Project, files: Files, tree: live.Tree, changed: set[str]
) -> live.Tree | None:
    old = {n: part for n, part in enumerate(tree.parts) if str(part.source.path) in changed}
    sources = [part.source for part in old.values()]
    if len(old) < len(changed) or not all(files.stat_cache.is_plain(s.path) for s in sources):
        return None
    new = Loader(project, files, strict=True).load(sources)
    if len(new) < len(old) or not all(map(_stands_alone, [*old.values(), *new])):
        return None
    renewed = dict(zip(old, new, strict=True))
    return tree._replace(parts=[renewed.get(n, part) for n, part in enumerate(tree.parts)])


def _stands_alone(part: Part) -> bool:
    return not part.loaded.summary.mentions and not part.loaded.summary.is_flawed


def _is_link(state: State | None) -> bool:
    return state is not None and state.is_link


def states(paths: Iterable[str]) -> dict[str, State | None]:
    return {path: _state(path) for path in paths}


def _state(path: str) -> State | None:
    try:
        status = os.lstat(path)
        if is_symlink := stat.S_ISLNK(status.st_mode):
            status = os.stat(path)
    except OSError:
        return None
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return State(version, is_symlink or status.st_nlink > 1)
