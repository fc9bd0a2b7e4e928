"""Checks the address of the sync repository, clones it, reads from it and pushes to it.

The clone has only the newest commit, and lasts for one sync. So no old text lingers here, and no
old commit can be pushed back.
"""

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gemmamem.disk import git
from gemmamem.disk.paths import real
from gemmamem.disk.reading import check_size
from gemmamem.errors import RefusedError, UnavailableError
from gemmamem.project import identity
from gemmamem.project.project import Project

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "init.defaultBranch=main",
    "push.gpgSign=false",
    "push.followTags=false",
    "push.recurseSubmodules=no",
    "gc.auto=0",
    "maintenance.auto=false",
)
_NEVER_ASK = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_UNATTENDED_TIMEOUT = 120
_LOST_RACE = (
    r"stale info|fetch first|non-fast-forward|cannot lock|failed to (?:update|lock)|incorrect old"
)


class LostRaceError(UnavailableError):
    """Another machine pushed first."""


class Repository:
    def __init__(self, address: str, clone: Path, *, unattended: bool) -> None:
        self.address, self._clone, self.unattended = address, clone, unattended
        self.branch = self.head = ""
        self._settings = list(_SETTINGS)
        self._blobs: dict[str, tuple[str, int]] = {}

    def remote_head(self, branch: str) -> str:
        listing = self._git_with_remote("ls-remote", "--", self.address, f"refs/heads/{branch}")
        return listing.partition("\t")[0]

    def clone(self, branch: str) -> list[str]:
        """Return the names of all files on `branch`, or else on the repository's own branch."""
        # `core.hooksPath` does not stop the hooks that git's config defines.
        hooks = self._run("config", "-z", "--name-only", "--get-regexp", r"^hook\..+\.event$")
        names = (key.rpartition(".")[0] for key in git.split_at_nul(hooks.stdout))
        self._settings += [f"{name}.enabled=false" for name in names]
        shallow = ("--bare", "--no-local", "--depth=1", "--no-single-branch", "--no-tags")
        self._git_with_remote(
            "clone", "-q", *shallow, "--template=", "--", self.address, str(self._clone)
        )
        self.branch, self.head = self._choose_branch(branch)
        listing = self._git_in_clone("ls-tree", "-rlz", self.head) if self.head else b""
        listed = []
        for row in git.split_at_nul(listing):
            details, _, name = row.partition("\t")
            mode, _, blob, size = details.split()
            listed.append(name)
            if mode.startswith("100"):  # A link or a submodule is no file of ours.
                self._blobs[name] = blob, int(size)
        return listed

    def _choose_branch(self, wanted: str) -> tuple[str, str]:
        """Return a branch and its commit. Only in an empty repository is there no commit."""
        form = "--format=%(refname:lstrip=2)%00%(objectname)"
        rows = self._git_in_clone("for-each-ref", form, "refs/heads").splitlines()
        heads = dict(os.fsdecode(row).split("\0") for row in rows)
        default = os.fsdecode(self._git_in_clone("symbolic-ref", "--short", "HEAD").strip())
        if not heads:
            return wanted or default, ""
        return next((name, heads[name]) for name in (wanted, default, *heads) if name in heads)

    def read(self, names: list[str]) -> dict[str, bytes]:
        """Return the content of each of the files that exists."""
        wanted = {name: self._blobs[name] for name in names if name in self._blobs}
        for name, (_, size) in wanted.items():
            check_size(size, f"{name} in the sync repository")
        asked = "".join(f"{blob}\n" for blob, _ in wanted.values()).encode()
        data, start, files = self._git_in_clone("cat-file", "--batch", stdin=asked), 0, {}
        for name, (_, size) in wanted.items():
            start = data.index(b"\n", start) + 1
            files[name], start = data[start : start + size], start + size + 1
        return files

    def push(self, files: Mapping[str, str | None], *, squash: bool) -> None:
        """Commit `files` over the head, and push that unless someone else has pushed meanwhile."""
        try:
            self._push(files, squash=squash)
        except UnavailableError as error:
            if self.head or "hash algorithm" not in str(error):
                raise
            # An older git does not learn from an empty repository which hash it uses.
            was_sha1 = self._git_in_clone("rev-parse", "--show-object-format").strip() == b"sha1"
            remove(self._clone)
            other = f"--object-format={'sha256' if was_sha1 else 'sha1'}"
            self._git_in_clone("init", "-q", "--bare", "--template=", other)
            self._push(files, squash=squash)

    def _push(self, files: Mapping[str, str | None], *, squash: bool) -> None:
        stream = [b"commit refs/gemmamem/next\ncommitter gemmamem <> now\ndata 5\nSync\n"]
        if self.head and squash:
            tree = self._git_in_clone("rev-parse", f"{self.head}^{{tree}}").strip()
            stream.append(b'M 040000 %s ""\n' % tree)
        elif self.head:
            stream.append(f"from {self.head}\n".encode())
        for name, text in sorted(files.items(), key=lambda file: file[1] is not None):
            path, data = name.encode(), (text or "").encode()
            written = b"M 100644 inline %s\ndata %d\n%s\n" % (path, len(data), data)
            stream.append(b"D %s\n" % path if text is None else written)
        self._git_in_clone("fast-import", "--quiet", "--date-format=now", stdin=b"".join(stream))
        commit = self._git_in_clone("rev-parse", "refs/gemmamem/next").decode().strip()
        target = f"refs/heads/{self.branch}"
        lease = f"--force-with-lease={target}:{self.head}"
        push = ("push", "-q", "--no-verify", lease, "--", self.address, f"{commit}:{target}")
        self._git_with_remote(f"--git-dir={self._clone}", *push)
        self.head = commit

    def _git_in_clone(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self._run(f"--git-dir={self._clone}", *arguments, stdin=stdin)
        if done.returncode:
            raise git.GitError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
        return done.stdout

    def _git_with_remote(self, *arguments: str) -> str:
        done = self._run(*arguments)
        if not done.returncode:
            return done.stdout.decode(errors="replace")
        said = " ".join(without_login(done.stderr.decode(errors="replace")).split())
        kind, fault = UnavailableError, "cannot be reached"
        if "push" in arguments:
            fault = "did not take the push"
            if re.search(_LOST_RACE, said):
                kind = LostRaceError
        raise kind(
            f"{without_login(self.address)} {fault}, so nothing was synced. Git says: {said}"
        )

    def _run(self, *arguments: str, stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        place = self._clone.parent
        environment = git.environment(place) | {"LC_ALL": "C", "LANGUAGE": "C"}
        environment["GIT_CEILING_DIRECTORIES"] = str(place.parent)  # A home may be a repository.
        options = [word for setting in self._settings for word in ("-c", setting)]
        try:
            return subprocess.run(
                [*git.command(place), *options, *arguments],
                cwd=place,
                env=environment | _NEVER_ASK if self.unattended else environment,
                input=stdin,
                capture_output=True,
                timeout=_UNATTENDED_TIMEOUT if self.unattended else None,
            )
        except subprocess.TimeoutExpired:
            raise UnavailableError(
                f"{without_login(self.address)} gave no answer in time."
            ) from None


def checked_remote(project: Project, remote: str) -> str:
    """Return the address as it works from any folder. Refuse that of the project itself."""
    if not remote.strip() or remote.startswith("-") or not remote.isprintable():
        raise RefusedError("That is no address of a git repository.")
    path = project.folder / os.path.expanduser(remote)
    address = str(real(path)) if os.path.exists(path) else remote
    if top := project.repository:
        own = {real(folder).as_posix() for folder in (top, *git.git_folders(top))}
        own = own.union(*(_resolved_urls(url, top) for url in _remote_urls(top)))
        if not own.isdisjoint(_resolved_urls(address, project.folder)):
            raise RefusedError(
                f"{without_login(remote)} is this project's own repository, where others would "
                "see your global and private memories. Sync needs a private one of its own."
            )
    return address


def without_login(text: str) -> str:
    """Return an address, or git's words about one, without a user name, password or query."""
    return re.sub(r"(?<=://)[^/\s]*@|\?\S*", "", text)


def remove(folder: Path) -> None:
    """Delete a clone, or whatever is left of one."""
    import shutil

    for path in folder.rglob("*") if os.name == "nt" else ():  # Git's packs are read-only.
        path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _remote_urls(top: Path) -> set[str]:
    """Return the fetch and push URLs of all remotes, as typed and as git rewrites them."""
    config = ("config", "--file", str(git.git_folders(top)[1] / "config"))
    typed = git.git(Path(top.anchor), *config, "--get-regexp", r"^remote\..*url$", ok=(0, 1))
    urls = {line.partition(" ")[2] for line in os.fsdecode(typed).splitlines()}
    with suppress(git.GitError):  # Git may distrust the checkout, which sync has no other use for.
        urls.update(
            re.findall(r"\t(.+) \((?:fetch|push)\)", os.fsdecode(git.git(top, "remote", "-v")))
        )
    return urls


def _resolved_urls(url: str, folder: Path) -> set[str]:
    """Return the normalised URLs that `url` may stand for.

    An alias may stand for one repository in the project, and for another outside.
    """
    expanded = (
        git.git(place, "ls-remote", "--get-url", "--", url)
        for place in (folder, Path(folder.anchor))
    )
    urls = (url, *(os.fsdecode(found).removesuffix("\n") for found in expanded))
    return {identity.normalised_remote(url, folder) for url in urls} - {""}
