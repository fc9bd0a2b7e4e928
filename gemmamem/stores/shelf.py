"""The small interface between the rules for memories and whatever keeps them."""

from abc import ABC, abstractmethod
from pathlib import Path

from gemmamem.model import Memory, Scope
from gemmamem.text.entries import Change, Entry


class Shelf(ABC):
    """One ordered list of memories."""

    name: str
    scope: Scope
    archived: bool
    path: Path | None = None

    @abstractmethod
    def entries(self) -> list[Entry]:
        """Return the memories, as they will be once a staged change is committed."""

    @abstractmethod
    def stage(self, change: Change) -> None:
        """Prepare `change`, and raise if it cannot be made. Nothing is written."""

    @abstractmethod
    def commit(self) -> None:
        """Write the staged change."""

    def line(self, position: int) -> int | None:
        return None

    def diff(self) -> str:
        """Return the staged change as a unified diff."""
        return ""

    def memories(self) -> list[Memory]:
        return [self.memory(entry, position) for position, entry in enumerate(self.entries())]

    def memory(self, entry: Entry, position: int) -> Memory:
        return Memory(
            id=entry.id,
            text=entry.text,
            category=entry.stamp.category,
            created=entry.stamp.created,
            source="automatic" if entry.stamp.auto else "explicit",
            pinned=entry.stamp.pinned,
            archived=self.archived,
            scope=self.scope,
            file=self.path,
            line=self.line(position),
        )

    def by_id(self) -> dict[str, tuple[Entry, int]]:
        """Return the first entry with each id, and its position."""
        return {entry.id: (entry, n) for n, entry in reversed(list(enumerate(self.entries())))}
