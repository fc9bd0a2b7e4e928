"""Runs git safely, and finds a repository's work trees and `.git` folders."""

import os
import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from gemmamem.disk.paths import lineage, real
from gemmamem.disk.programs import Programs
from gemmamem.disk.reading import first_line
from gemmamem.errors import GemmamemError

#: On Windows no git.cmd will do, since the shell would interpret our arguments.
_PROGRAM = "git.exe" if sys.platform == "win32" else "git"
# A downloaded folder may bring its own git config, whose core.fsmonitor would run a program.
_SAFE_CONFIG = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")
#: Options for a command that reads old objects, which a partial clone would otherwise fetch.
OFFLINE = ("-c", "protocol.allow=never")
#: In a hook these describe the hook's repository, whichever folder we ask about.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class GitError(GemmamemError):
    """Git is missing or failed."""


def git(folder: Path, *arguments: str, stdin: bytes = b"", ok: Collection[int] = (0,)) -> bytes:
    """Run git in `folder` and return what it prints."""
    return git_status(folder, *arguments, stdin=stdin, ok=ok)[1]


def git_status(
    folder: Path, *arguments: str, stdin: bytes = b"", ok: Collection[int] = (0,)
) -> tuple[int, bytes]:
    """Run git in `folder`, and return its exit status and what it prints."""
    import subprocess

    try:
        done = subprocess.run(
            [*command(folder), *arguments],
            cwd=folder,
            env=environment(folder),
            input=stdin,
            capture_output=True,
        )
    except OSError as error:
        raise GitError(f"git cannot be run: {error.strerror}.") from error
    if done.returncode not in ok:
        raise GitError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return done.returncode, done.stdout


def repository_of(path: Path) -> Path | None:
    """Return the top of the work tree that holds `path`."""
    return next((top for top in lineage(path) if os.path.exists(top / ".git")), None)


def command(folder: Path) -> list[str]:
    """Return the start of a command line that runs git in `folder`."""
    if program := Programs(folder).find(_PROGRAM):
        return [program, *_SAFE_CONFIG]
    raise GitError("git cannot be run: it is not on PATH, outside the project.")


def environment(folder: Path) -> dict[str, str]:
    """Return our environment, with a hook's variables only for the hook's own repository."""
    variables = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    variables["PATH"] = Programs(folder).search_path
    index = os.environ.get("GIT_INDEX_FILE")
    if index and repository_of(folder) == repository_of(Path.cwd()):
        variables["GIT_INDEX_FILE"] = os.path.abspath(index)
    return variables


def split_at_nul(output: bytes) -> list[str]:
    """Split the output of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def literal(name: str) -> str:
    """Return a glob or ignore pattern that matches just `name`."""
    return re.sub(r"([][*?\\ !#])", r"\\\1", name)


def ignored(top: Path, paths: Iterable[Path], *, even_tracked: bool = False) -> set[Path]:
    """Return those of `paths`, real paths below `top`, that git ignores."""
    names = {f"./{path.relative_to(top).as_posix()}": path for path in paths}
    if not names:
        return set()
    flags = ["--no-index"] if even_tracked else []
    listing = os.fsencode("\0".join(names) + "\0")
    output = git(top, "check-ignore", "-z", "--stdin", *flags, stdin=listing, ok=(0, 1))
    return {names[name] for name in split_at_nul(output)}


def git_path(folder: Path, name: str) -> Path:
    """Return where git stores `name`, such as `hooks` or `info/exclude`."""
    return folder / os.fsdecode(git(folder, "rev-parse", "--git-path", name)).removesuffix("\n")


def git_folders(top: Path) -> tuple[Path, Path]:
    """Return where git stores this work tree's own files, and those that all work trees share."""
    own = top / ".git"
    if os.path.isdir(own):
        return own, own
    if not (link := first_line(own)).startswith("gitdir: "):
        is_bare = os.path.isdir(top / "objects") and os.path.isfile(top / "HEAD")
        return (top, top) if is_bare else (own, own)
    own = real(top / link.removeprefix("gitdir: "))
    common, backlink = first_line(own / "commondir"), first_line(own / "gitdir")
    # Anyone can write a .git file, so trust it only if the repository links back here.
    if common and real(own / backlink) == top / ".git":
        return own, real(own / common)
    return own, own


def main_worktree(root: Path) -> Path:
    """Return the main work tree if `root` is a linked one, else `root`."""
    own, shared = git_folders(root)
    if own == shared:
        return root
    return shared.parent if shared.name == ".git" else shared
