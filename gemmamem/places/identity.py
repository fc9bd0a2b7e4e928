"""What makes a repository the same one at another path, or on another machine."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk.git import git, git_path
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_bytes

_URL = r"(?s)[A-Za-z][\w+.-]*://(?:[^/]*@)?(\[[^]/]*\]|[^/:?#]*)(?::\d*)?((?:/[^?#]*)?)(?:[?#].*)?"
_SCP_LIKE = r"(?s)(?![A-Za-z]:|[\w+.-]+://)(?:[^/]*@)?(\[[^]/]*\]|[^/:]+):(.*)"


class Identity(NamedTuple):
    remotes: frozenset[str] = frozenset()
    first_commits: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.remotes or self.first_commits)

    def matches(self, other: "Identity") -> bool:
        """One remote or one first commit in common is enough."""
        return bool(self.remotes & other.remotes or self.first_commits & other.first_commits)

    def as_json(self) -> dict[str, list[str]]:
        return {"remotes": sorted(self.remotes), "first_commits": sorted(self.first_commits)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Identity":
        return cls(frozenset(map(str, data["remotes"])), frozenset(map(str, data["first_commits"])))


def identify(top: Path) -> Identity:
    """Ask git about the repository at `top`. Raise `GitError` if it is missing or fails."""
    listing = os.fsdecode(git(top, "remote", "-v"))
    urls = re.findall(r"(?m)^[^\t]+\t(.+) \(fetch\)", listing)
    # Only first parents count: a library that was merged in has a first commit of its own.
    walk = ("--max-parents=0", "--first-parent", "--ignore-missing", "--branches", "HEAD", "--")
    roots = set(git(top, "rev-list", *walk).split())
    boundary = (read_bytes(git_path(top, "shallow")) or b"").split()
    return Identity(
        frozenset(normalised(url, top) for url in urls) - {"", real(top).as_posix()},
        frozenset(root.decode() for root in roots.difference(boundary)),
    )


def normalised(url: str, top: Path) -> str:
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
