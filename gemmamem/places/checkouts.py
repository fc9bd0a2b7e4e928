"""The repository that is at a path now. Git is asked only when its files have changed."""

import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk.locks import locked
from gemmamem.disk.reading import read_bytes
from gemmamem.disk.writing import overwrite
from gemmamem.errors import FileError
from gemmamem.places.home import Home
from gemmamem.places.identity import Identity, identify
from gemmamem.places.private import git_folders

FORMAT = 1
_BRANCHES = ("refs/heads", "packed-refs", "reftable")
_HEAD = ("HEAD", "logs/HEAD")


class _Stamp(NamedTuple):
    config: str
    shallow: str
    commits: str


def birthmark(top: Path) -> str:
    """Return what tells this very `.git` from any other, wherever it is moved; else "".

    Git writes `description` once. The inode alone would not do, since inodes are used again.
    """
    try:
        status = os.stat(git_folders(top)[1] / "description")
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns}"


def identity_at(home: Home, top: Path, *, remember: bool) -> Identity:
    """Like `identify`, but with no process in the usual case."""
    own, shared = git_folders(top)
    commits = [_state(shared, name) for name in _BRANCHES] + [_state(own, name) for name in _HEAD]
    stamp = _Stamp(_state(shared, "config"), _state(shared, "shallow"), " ".join(commits))
    if not stamp.config:
        return Identity()
    path = _file(home)
    with suppress(ValueError, LookupError, TypeError):
        row = _read(path)[str(top)]
        stored, then = Identity.from_json(row), _Stamp(*row["stamp"])
        # Once it has a remote and a history, a further commit does not make it another repository.
        if stored.remotes and (stored.first_commits or then.shallow):
            then = then._replace(commits=stamp.commits)
        if then == stamp:
            return stored
    found = _ask_git(top, stamp)
    if remember:
        with suppress(FileError):  # It only saves time.
            home.prepare_data()
            with locked(path.parent, patience=0):
                rows = {other: row for other, row in _read(path).items() if os.path.isdir(other)}
                rows[str(top)] = {"stamp": stamp, **found.as_json()}
                data = json.dumps({"format": FORMAT, "checkouts": rows})
                overwrite(path, data.encode(), durable=False)
    return found


def known(home: Home) -> list[Path]:
    """Return the work trees whose identity has been asked for."""
    return list(map(Path, _read(_file(home))))


def _file(home: Home) -> Path:
    return home.data / "checkouts" / "known.json"


@lru_cache(maxsize=16)
def _ask_git(top: Path, stamp: _Stamp) -> Identity:
    """Ask once for each `stamp`, also in a dry run or a watcher, which store no answer."""
    return identify(top)


def _read(path: Path) -> dict[str, Any]:
    with suppress(FileError, ValueError, LookupError, TypeError):
        data = json.loads(read_bytes(path) or b"")
        if data["format"] == FORMAT:
            return dict(data["checkouts"])
    return {}


def _state(folder: Path, name: str) -> str:
    try:
        status = os.stat(os.path.join(folder, name))
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
