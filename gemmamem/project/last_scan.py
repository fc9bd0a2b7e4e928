"""Caches where the memory files of a large tree are, since a prompt cannot wait for a search.

The cache is void once git's index changes, or we make a memory file. An untracked file that someone
else makes is found by the next search, which the prompt hook starts in the background when due.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from gemmamem import limits
from gemmamem.disk import git, json_state
from gemmamem.disk.reading import file_size
from gemmamem.errors import FileError
from gemmamem.project.project import Project
from gemmamem.project.scan import GEMINIIGNORE, GITIGNORE, scan

_FORMAT = 1
_LARGE_INDEX = limits.MIB  # About 10,000 files.
_MANY_FOLDERS = 2000
_FRESH_SECONDS = 60


def read(project: Project, names: Sequence[str]) -> list[Path] | None:
    def convert(data: dict[str, Any]) -> list[Path] | None:
        is_valid = data["state"] == _state(project, names)
        return [project.root / path for path in data["files"]] if is_valid else None

    return json_state.read_or_none(_file(project), convert, format=_FORMAT)


def scan_and_store(project: Project, names: Sequence[str]) -> list[Path]:
    state = _state(project, names)
    found = scan(project, names)
    if not project.dry_run and project.scannable and _is_large(project):
        with suppress(FileError):
            project.home.prepare_data()
            data = {"format": _FORMAT, "state": state, "files": list(map(str, found))}
            json_state.lock_and_write(_file(project), data)
    return found


def claim_renewal(project: Project) -> bool:
    """Tell whether the cache is due for a new search, which the caller must then start."""
    with suppress(OSError):
        if _file(project).stat().st_mtime < time.time() - _FRESH_SECONDS:
            os.utime(_file(project))
            return True
    return False


def forget(project: Project) -> None:
    with suppress(OSError):
        _file(project).unlink()


def _file(project: Project) -> Path:
    return project.home.cache / f"files-{project.context_folder.name}.json"


def _index(repository: Path) -> Path:
    return git.git_folders(repository)[0] / "index"


def _state(project: Project, names: Sequence[str]) -> list[object]:
    files = [project.root / GEMINIIGNORE, project.root / GITIGNORE]
    state: list[object] = [*names]
    for path in [*files, _index(project.repository)] if project.repository else files:
        with suppress(OSError):
            status = path.stat()
            state += [path.name, status.st_mtime_ns, status.st_size]
    return state


def _is_large(project: Project) -> bool:
    if project.repository:
        return file_size(_index(project.repository)) >= _LARGE_INDEX
    return any(islice(os.walk(project.root), _MANY_FOLDERS, None))
