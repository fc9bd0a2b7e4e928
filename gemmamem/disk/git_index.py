"""Reads and stages files in git's index, and reads them as commits have them."""

import os
import posixpath
import subprocess
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gemmamem import limits
from gemmamem.disk import git
from gemmamem.disk.reading import check_size
from gemmamem.errors import FileError

_SYMLINK, _SUBMODULE = "120000", "160000"


class GitIndex:
    """The index of one repository, with a running `git cat-file --batch` to read its files.

    Files are named from the top of the work tree, with forward slashes.
    """

    def __init__(self, top: Path, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.top, self._requests, self._replies = top, requests, replies
        self._entries: dict[str, str] = {}  # "MODE BLOB STAGE" for each name.
        for record in git.split_at_nul(git.git(top, "ls-files", "-sz")):
            details, _, name = record.partition("\t")
            self._entries[name] = details

    def named(self, file_names: Collection[str]) -> list[str]:
        """Return the files, in any folder, that have one of these names."""
        return [name for name in self._entries if name.rpartition("/")[2] in file_names]

    def name_of(self, path: Path) -> str:
        return "/".join(path.parts[len(self.top.parts) :])

    def resolve(self, name: str) -> str | None:
        """Follow staged symlinks to a staged file, if they lead to one."""
        for _ in range(40):
            parts = name.split("/")
            steps = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
            link = next(
                (step for step in steps if self._entries.get(step, "").startswith(_SYMLINK)), None
            )
            if link is None:
                staged = name in self._entries and not self._entries[name].startswith(_SUBMODULE)
                return name if staged else None
            target = posixpath.join(posixpath.dirname(link), os.fsdecode(self.read(link) or b""))
            name = posixpath.normpath(target + name[len(link) :])
        return None

    def read(self, name: str) -> bytes | None:
        if name not in self._entries:
            return None
        if self.is_unmerged(name):
            raise FileError(name, "has an unresolved conflict. Resolve it and `git add` it.")
        return self._read_object(self._entries[name].split()[1], name)

    def is_unmerged(self, name: str) -> bool:
        return not self._entries.get(name, "0").endswith("0")

    def committed(self, name: str) -> list[bytes]:
        """Return the file as each parent of the next commit has it."""
        versions = (self.at(commit, name) for commit in ("HEAD", "MERGE_HEAD"))
        return [version for version in versions if version is not None]

    def at(self, commit: str, name: str) -> bytes | None:
        return None if "\n" in name else self._read_object(f"{commit}:{name}", name)

    def changed(self) -> list[str]:
        flags = ("--cached", "--name-only", "--no-renames", "--no-relative", "-z")
        return git.split_at_nul(git.git(self.top, "diff", *flags))

    def stage(self, name: str, data: bytes, *, as_on_disk: bool) -> None:
        blob = git.git(self.top, "hash-object", "-w", "--stdin", stdin=data).decode().strip()
        mode = self._entries.get(name, "100644")[:6]
        git.git(self.top, "update-index", "--add", "--cacheinfo", mode, blob, name)
        if as_on_disk:  # This records the file's times, without which git takes it for changed.
            git.git(self.top, "update-index", "--", name)
        self._entries[name] = f"{mode} {blob} 0"

    def _read_object(self, revision: str, name: str) -> bytes | None:
        self._requests.write(os.fsencode(revision) + b"\n")
        self._requests.flush()
        size = self._replies.readline().rstrip().rpartition(b" ")[2]
        if not size.isdigit():
            return None
        left = int(size) + 1  # A line end follows.
        if int(size) > limits.FILE_BYTES:
            while chunk := self._replies.read(min(left, limits.MIB)):  # Or the next reply is this.
                left -= len(chunk)
            check_size(int(size), name)
        return self._replies.read(left)[:-1]


@contextmanager
def opened(top: Path) -> Iterator[GitIndex]:
    with subprocess.Popen(
        [*git.command(top), "cat-file", "--batch"],
        cwd=top,
        env=git.environment(top),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as reader:
        assert reader.stdin and reader.stdout
        yield GitIndex(top, reader.stdin, reader.stdout)
