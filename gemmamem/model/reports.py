"""The public types that the less frequent commands return."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gemmamem.model.core import Memory, Scope

ProposalKind = Literal["duplicate", "expired", "similar", "misfiled", "stale", "copied"]

#: The codes of the findings that rest on a guess at what a memory means.
_GUESSES = (
    "loose-text",
    "similar",
    "misfiled",
    "copied",
    "stale-source",
    "stale-path",
    "stale-script",
    "stale-target",
    "stale-symbol",
)


@dataclass(frozen=True, kw_only=True)
class MemoryFile:
    """A file that applies, with its number of memories and its estimated tokens."""

    path: Path
    scope: Scope
    memories: int
    tokens: int
    #: The tool whose rule file it is, which we read and never write. None for our own.
    owner: str | None = None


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
    """What an import added, and what it left out.

    `archived` counts what the import put into archives; `tokens` is added to each request.

    Only a dry run fills `memories`: the new ones, each where it would be.
    """

    added: int
    duplicates: int
    archived: int
    tokens: int
    files: list[Path]
    #: How many an earlier import brought, and were taken out or reworded since.
    imported_before: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    #: A sentence for each file or entry of a tool, a folder or an export that could not be taken.
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Stats:
    """Counts of the memories, and their estimated tokens.

    Only `archived` counts archived memories. `by_category` leaves out those that have none.
    """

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
    """The memories that were extracted from one chat.

    `reason` says why a chat was skipped; `rejected` counts the proposals that were not saved.
    """

    status: Literal["extracted", "skipped"]
    reason: str | None
    memories: list[Memory]
    evicted: list[Memory]
    rejected: int
    doubts: list[Doubt] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Change:
    """What one command did, as history has it.

    `erased` counts what it deleted for good. In an undo, `undoes` is the change that it reversed.
    """

    change: int
    time: str
    actor: str
    action: str
    removed: list[Memory]
    added: list[Memory]
    erased: int
    undone: bool
    undoes: int | None = None
    #: Of the git commit that added a team's memory. Then `change` is 0, and `actor` its author.
    commit: str | None = None


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A change that `tidy` proposes.

    `fix` is a gemmamem command's arguments, and acts on the first of `memories`.
    """

    kind: ProposalKind
    memories: list[Memory]
    reason: str
    fix: list[str]


@dataclass(frozen=True, kw_only=True)
class TidyResult:
    """The proposals that `tidy` applied, and the tokens that each request now saves."""

    applied: list[Proposal]
    tokens: int
    #: What went to an archive: since no undo could bring it back, or to make room.
    archived: list[Memory] = field(default_factory=list)


def is_certain(found: Finding) -> bool:
    """Tell whether a finding is a fact about a file. No build may fail on a mere guess."""
    return found.code not in _GUESSES
