"""Reads the team's memories as the default branch has them, whichever branch is checked out."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gemmamem.disk import git
from gemmamem.disk.paths import real
from gemmamem.disk.reading import check_size, decode
from gemmamem.errors import GemmamemError
from gemmamem.places.project import Project
from gemmamem.text.document import Document
from gemmamem.text.entries import Entry

#: The remote's comes first, since a commit that was never pushed may yet be dropped.
_USUAL_REFS = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    *(f"refs/heads/{name}" for name in ("main", "master")),
)


class DefaultBranch:
    """Git is asked only when needed. What it cannot tell is taken not to be on the branch."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._files: dict[Path, dict[str, list[Entry]]] = {}

    def copies(self, file: Path, entry: Entry) -> list[Entry]:
        """Return the copies of `entry` that `file` has on the branch."""
        if file not in self._files:
            self._files[file] = {}
            with suppress(GemmamemError):
                for merged in self._entries(file):
                    self._files[file].setdefault(merged.key, []).append(merged)
        return self._files[file].get(entry.key, [])

    def _entries(self, file: Path) -> list[Entry]:
        if self._ref is None:
            return []
        file = real(file)
        blob = f"{self._ref}:./{file.name}"
        check_size(int(git.git(file.parent, *git.OFFLINE, "cat-file", "-s", blob)), blob)
        content = git.git(file.parent, *git.OFFLINE, "cat-file", "blob", blob)
        return Document(decode(content, blob), blob).entries

    @cached_property
    def _ref(self) -> str | None:
        asked = ("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        refs = os.fsdecode(git.git(self._project.root, *asked)).splitlines()
        only = refs[0] if len(refs) == 1 else None
        return next((ref for ref in _USUAL_REFS if ref in refs), only)
