"""Ignore files that git cannot be asked about: `.geminiignore`, and those outside a repository."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gemmamem.disk.reading import read_bytes
from gemmamem.text.lines import BOM

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

GIT, GEMINI = ".gitignore", ".geminiignore"


class IgnoreRules:
    """The rules of the files called `name` below `root`, each read when it is first needed."""

    def __init__(self, root: Path, name: str, top: str | None = None) -> None:
        """`top` stands in for the text of the root's file."""
        self._root, self._name = root, name
        self._specs: dict[tuple[str, ...], GitIgnoreSpec | None] = {}
        if top is not None:
            self._specs[()] = _compile(top.encode()) if top else None

    def matches(self, parts: Sequence[str], *, folder: bool) -> bool:
        """Tell whether a rule excludes this path itself. The deepest matching file decides."""
        slash = "/" if folder else ""
        for depth in reversed(range(len(parts) if self._name == GIT else 1)):
            if spec := self._spec(tuple(parts[:depth])):
                verdict = spec.check_file("/".join(parts[depth:]) + slash).include
                if verdict is not None:
                    return verdict
        return False

    def excludes_folder(self, parts: Sequence[str]) -> bool:
        return any(self.matches(parts[: n + 1], folder=True) for n in range(len(parts)))

    def excludes_file(self, parts: Sequence[str]) -> bool:
        return self.excludes_folder(parts[:-1]) or self.matches(parts, folder=False)

    def _spec(self, parts: tuple[str, ...]) -> "GitIgnoreSpec | None":
        if parts not in self._specs:
            path = self._root.joinpath(*parts, self._name)
            usable = os.path.isfile(path) and not os.path.islink(path)  # As in git.
            self._specs[parts] = _compile(read_bytes(path) or b"") if usable else None
        return self._specs[parts]


def _compile(data: bytes) -> "GitIgnoreSpec":
    import re

    from pathspec import GitIgnoreSpec

    valid = []
    for line in os.fsdecode(data).removeprefix(BOM).splitlines():
        with suppress(ValueError, re.error):  # Git passes over a line that makes no sense.
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
