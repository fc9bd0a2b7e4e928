"""The public value types. Their attributes are named as the keys of the JSON output."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gemmamem.memory import AddResult as AddResult
from gemmamem.memory import Memory as Memory
from gemmamem.memory import MemoryContext as MemoryContext
from gemmamem.memory import Scope as Scope
from gemmamem.memory import plain as plain


@dataclass(frozen=True, kw_only=True)
class MemoryFile:
    """A file that applies, with its number of memories and its estimated tokens."""

    path: Path
    scope: Scope
    memories: int
    tokens: int


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """A snapshot, and whether it had to be rewritten."""

    path: Path
    changed: bool


@dataclass(frozen=True, kw_only=True)
class MoveResult:
    """A memory before and after it changed places, and those that it pushed into the archive."""

    before: Memory
    memory: Memory
    evicted: list[Memory]


@dataclass(frozen=True, kw_only=True)
class ClearResult:
    """What was deleted, and a sentence for each related thing that was not."""

    deleted: list[Memory]
    remaining: list[str]
    #: A user's files that could not be read, and were deleted whole.
    unreadable: list[Path] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    """Lines of an imported file that are in no memory. `kind` is such as prose, code or heading."""

    kind: str
    line: int
    last_line: int
    file: str | None = None  # When many files were read.


@dataclass(frozen=True, kw_only=True)
class Importable:
    """Another tool's files that hold memories, and how many, whether imported already or not."""

    tool: str
    files: list[Path]
    count: int


@dataclass(frozen=True, kw_only=True)
class ImportResult:
    """`archived` counts what the import put into archives; `tokens` is added to each request.

    Only a dry run fills `memories`: the new ones, each where it would be.
    """

    added: int
    duplicates: int
    archived: int
    tokens: int
    files: list[Path]
    left_out: list[LeftOut] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    #: A sentence for each file or entry of a tool, a folder or an export that could not be taken.
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Stats:
    """Only `archived` counts archived memories. `by_category` leaves out those that have none."""

    total: int
    explicit: int
    automatic: int
    archived: int
    by_category: dict[str, int]
    by_scope: dict[str, int]
    tokens: int
    limit: int


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A problem that `check` found. The message ends with the fix."""

    code: str
    severity: Literal["error", "warning"]
    file: Path
    line: int
    message: str


@dataclass(frozen=True, kw_only=True)
class Doubt:
    """A memory that a chat may have outdated: by the fact `newer`, or else by a retraction."""

    memory: Memory
    newer: Memory | None


@dataclass(frozen=True, kw_only=True)
class ExtractResult:
    """`reason` says why a chat was skipped; `rejected` counts the proposals that were not kept."""

    status: Literal["extracted", "skipped"]
    reason: str | None
    memories: list[Memory]
    evicted: list[Memory]
    rejected: int
    doubts: list[Doubt] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Change:
    """What one command did. `erased` counts what it deleted for good; `undoes` is an undo's."""

    change: int
    time: str
    actor: str
    action: str
    removed: list[Memory]
    added: list[Memory]
    erased: int
    undone: bool
    undoes: int | None = None


ProposalKind = Literal["duplicate", "expired", "similar", "misfiled", "stale"]


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """`fix` is a gemmamem command's arguments, and acts on the first of `memories`."""

    kind: ProposalKind
    memories: list[Memory]
    reason: str
    fix: list[str]


@dataclass(frozen=True, kw_only=True)
class TidyResult:
    """`tokens` is what each request saves."""

    applied: list[Proposal]
    tokens: int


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
    """`held_back` has a sentence for each file that was not synced; `waiting` names projects.

    `conflicts` are the files that hold prose which gave way. With `needs_yes`, a file was held
    back for a large loss. Each list in `wordings` has what machines made of one memory, and
    `reworded` the new wordings of memories that another machine deleted. All of those stay.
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
