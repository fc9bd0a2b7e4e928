"""The memory files of one call: each is found once, read once and parsed once."""

from pathlib import Path
from typing import NamedTuple

from gemmamem.model.core import Scope


class Source(NamedTuple):
    """A memory file, which need not exist yet."""

    path: Path
    scope: Scope
    folder: Path | None = None  # Where it applies; None is everywhere.
    boundary: Path | None = None  # What its links must stay inside.

    @property
    def archive(self) -> Path:
        return self.path.with_name(archive_name(self.path.name))


def archive_name(name: str) -> str:
    return f"{name.removesuffix('.md')}.archive.md"
