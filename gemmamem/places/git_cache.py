"""What git has said of each checkout. It is asked again only when its files have changed."""

import json
import os
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk.locks import locked
from gemmamem.disk.reading import read_bytes
from gemmamem.disk.writing import overwrite
from gemmamem.errors import FileError
from gemmamem.places.home import Home
from gemmamem.places.identity import GitFacts, WideIdentity, ask_git
from gemmamem.places.private import git_folders

FORMAT = 2
_COMMITS = ("refs/heads", "packed-refs", "reftable", "HEAD", "logs/HEAD")


class _Stamp(NamedTuple):
    config: str
    shallow: str
    commits: str


class GitCache:
    """Lasts for one call. Without `remember`, it writes nothing."""

    def __init__(self, home: Home, *, remember: bool) -> None:
        self._home, self._remember = home, remember
        self._path = home.data / "checkouts" / "known.json"
        self._facts: dict[Path, GitFacts] = {}

    def facts(self, top: Path) -> GitFacts:
        """Like `ask_git`, but with no process in the usual case."""
        if top not in self._facts:
            self._facts[top] = self._look_up(top)
        return self._facts[top]

    def tops(self) -> list[Path]:
        """Return the checkouts that git was asked about."""
        return list(map(Path, self._rows))

    def _look_up(self, top: Path) -> GitFacts:
        shared = git_folders(top)[1]
        commits = " ".join(_state(shared, name) for name in _COMMITS)
        stamp = _Stamp(_state(shared, "config"), _state(shared, "shallow"), commits)
        if not stamp.config:
            return GitFacts()
        with suppress(ValueError, LookupError, TypeError):
            row = self._rows[str(top)]
            wide, then = WideIdentity.from_json(row["wide"]), _Stamp(*row["stamp"])
            stored = GitFacts(str(row["remote"]), str(row["first_commit"]), str(row["head"]), wide)
            # Once it has a main remote and a history, a further commit changes nothing for us.
            if stored.remote and stored.head:
                then = then._replace(commits=stamp.commits)
            if then == stamp:
                return stored
        found = _ask_once(top, stamp)
        if self._remember:
            self._store(top, found._asdict() | {"wide": found.wide.as_json(), "stamp": stamp})
        return found

    @cached_property
    def _rows(self) -> dict[str, Any]:
        return _read(self._path)

    def _store(self, top: Path, row: dict[str, Any]) -> None:
        with suppress(FileError):  # It only saves time.
            self._home.prepare_data()
            with locked(self._path.parent, patience=0):
                rows = {other: r for other, r in _read(self._path).items() if os.path.isdir(other)}
                data = json.dumps({"format": FORMAT, "checkouts": rows | {str(top): row}})
                overwrite(self._path, data.encode(), durable=False)


@lru_cache(maxsize=64)
def _ask_once(top: Path, stamp: _Stamp) -> GitFacts:
    """Ask once for each `stamp`, also in a dry run or a watcher, which store no answer."""
    return ask_git(top)


def _read(path: Path) -> dict[str, Any]:
    """Of a row in an earlier format only the path is of use, which sync looks for clones by."""
    with suppress(FileError, ValueError, LookupError, TypeError):
        data = json.loads(read_bytes(path) or b"")
        if data["format"] <= FORMAT:
            return dict(data["checkouts"])
    return {}


def _state(folder: Path, name: str) -> str:
    try:
        status = os.stat(os.path.join(folder, name))
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
