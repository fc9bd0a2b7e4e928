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

    `came` was received, and `went` was sent. `held_back` has a sentence for each file that was not
    synced, and `needs_yes` is set if that was for a large loss. `waiting` names the projects that
    are not on this machine. `conflicts` are files with the prose that lost a conflict.

    Each list in `wordings` has the versions of a memory that two machines edited differently.
    `reworded` has memories that one machine edited and another deleted. All of these stay.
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
