"""The public types that every command and hook needs.

The others are in `reports`, which takes 20 ms to import.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Scope = Literal["global", "project", "directory", "private", "user"]
#: The scopes of the team's files, which lie in the project.
SHARED = ("project", "directory")


@dataclass(frozen=True, kw_only=True)
class Memory:
    """One remembered fact, and where it is stored."""

    id: str
    text: str
    category: str | None
    created: str | None
    source: Literal["explicit", "automatic"]
    pinned: bool
    archived: bool
    scope: Scope
    file: Path | None
    line: int | None
    expires: str | None = None
    cues: tuple[str, ...] = ()
    #: The headings and the lead-in that it stands under, outermost first.
    under: tuple[str, ...] = ()
    #: The moments at which an agent is told it: gitignore patterns, and commands after a `$`.
    when: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class AddResult:
    """What became of one fact. After a dry run, `diff` holds the change that was not made."""

    status: Literal["added", "duplicate"]
    memory: Memory
    evicted: list[Memory]
    similar: list[Memory]
    replaced: list[Memory] = field(default_factory=list)
    diff: str | None = None


@dataclass(frozen=True, kw_only=True)
class MemoryContext:
    """A block of text for a prompt, the memories in it, and how many did not fit."""

    context: str
    memories: list[Memory]
    left_out: int


def plain(value: Any) -> Any:
    """Return one of these values, or a list of them, as data that `json` can write."""
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    if isinstance(value, Path):
        return str(value)
    if not hasattr(value, "__dataclass_fields__"):
        return value
    fields = {name: plain(member) for name, member in vars(value).items()}
    if fields.get("diff", "") is None:
        del fields["diff"]
    return fields
