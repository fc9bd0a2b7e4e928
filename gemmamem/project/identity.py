"""Tells which project a checkout belongs to, from git's answers, which are cached."""

import os
import re
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk import json_state
from gemmamem.disk.git import git, git_folders
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.project.home import Home

_URL = r"(?s)[A-Za-z][\w+.-]*://(?:[^/]*@)?(\[[^]/]*\]|[^/:?#]*)(?::\d*)?((?:/[^?#]*)?)(?:[?#].*)?"
_SCP_LIKE = r"(?s)(?![A-Za-z]:|[\w+.-]+://)(?:[^/]*@)?(\[[^]/]*\]|[^/:]+):(.*)"

FORMAT = 2
_COMMIT_FILES = ("refs/heads", "packed-refs", "reftable", "HEAD", "logs/HEAD")


class Identity(NamedTuple):
    """The project that a checkout belongs to."""

    remote: str = ""  # The main remote.
    first_commit: str = ""
    checkout: str = ""  # With no main remote: the checkout on this disk that is the project.

    def __bool__(self) -> bool:
        """Tell whether another machine could recognise the project."""
        return bool(self.remote or self.first_commit)

    def matches(self, other: "Identity") -> bool:
        """Tell whether the two are one project. The first commit counts only across disks."""
        if self.remote or other.remote:
            return self.remote == other.remote
        if self.checkout and other.checkout:
            return self.checkout == other.checkout
        return bool(self) and self.first_commit == other.first_commit

    @property
    def portable(self) -> "Identity":
        """The part that identifies the project on another machine."""
        return Identity(self.remote) if self.remote else Identity(first_commit=self.first_commit)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Identity":
        return cls(*(str(data[name]) for name in cls._fields))


class WideIdentity(NamedTuple):
    """Every remote, and the first commit of every branch. Release 0.2.0 stored only this."""

    remotes: frozenset[str] = frozenset()
    first_commits: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.remotes or self.first_commits)

    def overlaps(self, other: "WideIdentity") -> bool:
        """Tell whether release 0.2.0 took the two for one project."""
        return bool(self.remotes & other.remotes or self.first_commits & other.first_commits)

    @property
    def narrowed(self) -> Identity:
        """The identity, or an empty one if several remotes or first commits could be it."""
        commit = min(self.first_commits) if len(self.first_commits) == 1 else ""
        if len(self.remotes) > 1:
            return Identity()
        return Identity(min(self.remotes, default=""), commit)

    def may_be(self, identity: Identity) -> bool:
        """Tell whether this may have been stored for the project of `identity`."""
        if self.narrowed:
            return self.narrowed.matches(identity)
        commit = identity.first_commit
        if commit and self.first_commits and commit not in self.first_commits:
            return False
        return any(Identity(remote, commit).matches(identity) for remote in self.remotes or [""])

    def as_json(self) -> dict[str, list[str]]:
        return {"remotes": sorted(self.remotes), "first_commits": sorted(self.first_commits)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "WideIdentity":
        return cls(frozenset(map(str, data["remotes"])), frozenset(map(str, data["first_commits"])))


class GitFacts(NamedTuple):
    """What git says of a checkout. `HEAD` is the main work tree's, so all work trees agree."""

    remote: str = ""  # `origin`, else the only one. It may be the path of another checkout.
    first_commit: str = ""  # Of `HEAD`. A shallow clone has none.
    head: str = ""
    wide: WideIdentity = WideIdentity()


class _GitState(NamedTuple):
    """The state of the files in `.git` whose change makes cached facts stale."""

    config: str
    shallow: str
    commits: str


class GitCache:
    """Git's facts about checkouts, cached on disk. Use one for each call.

    Without `remember`, it writes nothing.
    """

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
        commits = " ".join(_file_state(shared, name) for name in _COMMIT_FILES)
        state = _GitState(_file_state(shared, "config"), _file_state(shared, "shallow"), commits)
        if not state.config:
            return GitFacts()
        with suppress(ValueError, LookupError, TypeError):
            row = self._rows[str(top)]
            wide, stored_state = WideIdentity.from_json(row["wide"]), _GitState(*row["stamp"])
            stored = GitFacts(str(row["remote"]), str(row["first_commit"]), str(row["head"]), wide)
            # Once it has a main remote and a history, a further commit changes nothing for us.
            if stored.remote and stored.head:
                stored_state = stored_state._replace(commits=state.commits)
            if stored_state == state:
                return stored
        found = _ask_once(top, state)
        if self._remember:
            self._store(top, found._asdict() | {"wide": found.wide.as_json(), "stamp": state})
        return found

    @cached_property
    def _rows(self) -> dict[str, Any]:
        return _read_rows(self._path)

    def _store(self, top: Path, row: dict[str, Any]) -> None:
        with suppress(FileError):  # It only saves time.
            self._home.prepare_data()
            with locked(self._path.parent, patience=0):
                rows = {
                    other: stored
                    for other, stored in _read_rows(self._path).items()
                    if os.path.isdir(other)
                }
                data = {"format": FORMAT, "checkouts": rows | {str(top): row}}
                json_state.write(self._path, data, durable=False)


def ask_git(top: Path) -> GitFacts:
    """Run git for the facts of a checkout. Raise `GitError` if git is missing or fails."""
    listed = re.findall(r"(?m)^([^\t]+)\t(.+) \(fetch\)", _git(top, "remote", "-v"))
    remotes = {name: normalised_remote(url, top) for name, url in listed}
    own, shared = git_folders(top)
    head = "HEAD" if own == shared else "main-worktree/HEAD"
    # Only first parents count: a library that was merged in has a first commit of its own.
    walk = ("rev-list", "--first-parent", "--ignore-missing")
    commits = _git(top, *walk, head, "--").split() or [""]
    roots = set(_git(top, *walk, "--max-parents=0", "--branches", head, "--").split())
    roots -= set(os.fsdecode(read_bytes(shared / "shallow") or b"").split())
    return GitFacts(
        remote=min(remotes.values()) if len(remotes) == 1 else remotes.get("origin", ""),
        first_commit=commits[-1] if commits[-1] in roots else "",
        head=commits[0],
        wide=WideIdentity(frozenset(remotes.values()) - {"", top.as_posix()}, frozenset(roots)),
    )


def has_commit(top: Path, commit: str) -> bool:
    # Without --missing, a partial clone would ask its host for the commit.
    only = ("--no-walk", "--ignore-missing", "--missing=allow-any", "--end-of-options")
    return bool(_git(top, "rev-list", *only, commit, "--"))


def normalised_remote(url: str, top: Path) -> str:
    """Return `host/path`, or the real path of a local remote, which may be relative to `top`.

    An address that cannot be taken apart gives "", since it may hold a password.
    """
    from urllib.parse import unquote

    if url.startswith("file://"):
        return real(re.sub("^/(?=[A-Za-z]:)", "", unquote(url.removeprefix("file://")))).as_posix()
    parts = re.fullmatch(_URL, url) or re.fullmatch(_SCP_LIKE, url)
    if parts is None:
        return "" if "://" in url else real(top / os.path.expanduser(url)).as_posix()
    if "@" in parts[2] or parts[2].startswith(":"):
        return ""
    host = re.sub(r"^(ssh|altssh|www)\.(?=.+\.)", "", parts[1].lower())
    path = unquote(parts[2]).lower().strip("/").removesuffix(".git")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


def _git(top: Path, *arguments: str) -> str:
    """Run git in `top`, and return its output as text.

    `top` may be a bare repository that has work trees, which git uses only if it is named.
    """
    named = ["--git-dir=."] if git_folders(top)[0] == top else []
    return os.fsdecode(git(top, *named, *arguments))


@lru_cache(maxsize=64)
def _ask_once(top: Path, state: _GitState) -> GitFacts:
    """Ask once for each `state`, also in a dry run or a watcher, which store no answer."""
    return ask_git(top)


def _read_rows(path: Path) -> dict[str, Any]:
    """Return the cache's row for each checkout.

    Of a row in an earlier format only the path is of use: sync looks for clones there.
    """
    return json_state.read_or_none(path, lambda data: dict(data["checkouts"]), format=FORMAT) or {}


def _file_state(folder: Path, name: str) -> str:
    try:
        status = os.stat(os.path.join(folder, name))
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
