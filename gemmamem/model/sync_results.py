"""The public types of `sync`.

Every chat may sync, so these stand apart from `reports`, which is slow to import.
"""

from dataclasses import dataclass, field
from pathlib import Path

from gemmamem.model.core import Memory


@dataclass(frozen=True, kw_only=True)
class SyncedFile:
    """What a sync changed in one file. `prose` tells whether its other text changed too.

    `deleted` is for a note that is gone.
    """

    file: Path
    added: list[Memory]
    removed: list[Memory]
    prose: bool
    deleted: bool = False


@dataclass(frozen=True, kw_only=True)
class SyncResult:
    """What one sync received, sent and held back.

    `held_back` has a sentence for each file that was not synced; `waiting` names projects.

    `conflicts` are the files that hold prose which gave way. With `needs_yes`, a file was held back
    for a large loss. Each list in `wordings` has what machines made of one memory, and `reworded`
    the new wordings of memories that another machine deleted. All of those stay.
    """

    remote: str
    first: bool = False
    came: list[SyncedFile] = field(default_factory=list)
    went: list[SyncedFile] = field(default_factory=list)
    erased: int = 0
    held_back: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    conflicts: list[Path] = field(default_factory=list)
    needs_yes: bool = False
    wordings: list[list[Memory]] = field(default_factory=list)
    reworded: list[Memory] = field(default_factory=list)
