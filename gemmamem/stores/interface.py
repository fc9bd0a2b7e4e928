"""The small interface between the rules for memories and whatever keeps them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gemmamem.markdown.entry import Entry, Splice
from gemmamem.model.core import Memory, Scope

if TYPE_CHECKING:
    from gemmamem.state.extracted_chats import ExtractedChats

T = TypeVar("T")


class MemoryList(ABC):
    """One ordered list of memories."""

    name: str
    scope: Scope
    archived: bool
    path: Path | None = None

    @abstractmethod
    def entries(self) -> list[Entry]:
        """Return the memories, as they will be once a staged change is committed."""

    @abstractmethod
    def stage(self, splices: Sequence[Splice]) -> None:
        """Prepare `splices`, and raise if one cannot be made. Nothing is written."""

    @abstractmethod
    def commit(self) -> None:
        """Write the next of the staged splices."""

    @abstractmethod
    def forget(self) -> None:
        """Drop what has been read, so that the next look is a fresh one."""

    @abstractmethod
    def discard(self) -> None:
        """Remove the emptied list itself, if nothing of the user's is left in it."""

    def make_durable(self) -> None:  # noqa: B027
        """Make what was committed durable now, if it waits for the end of a transaction."""

    def fingerprint(self) -> str:
        """Return what changes whenever the list does, or nothing if that is not known."""
        return ""

    def size(self) -> int:
        """Return the bytes that reading it would have to parse."""
        return 0

    def line(self, position: int) -> int | None:
        return None

    def diff(self) -> str:
        """Return the staged change as a unified diff."""
        return ""

    def count(self) -> int:
        """Return no less than the number of memories, reading as little as possible."""
        return len(self.entries())

    def wordings(self) -> list[str]:
        """Return a text with the words of each memory, reading as little as possible."""
        return [entry.text for entry in self.entries()]

    def memory_at(self, position: int) -> Memory:
        """Return the memory at a position in `wordings`. An empty wording may have none."""
        return self.memory(self.entries()[position], position)

    def memories(self) -> list[Memory]:
        return [self.memory(entry, position) for position, entry in enumerate(self.entries())]

    def memory(self, entry: Entry, position: int) -> Memory:
        return as_memory(entry, self.scope, self.archived, self.path, self.line(position))

    def duplicates_of(self, entries: Collection[Entry]) -> list[Entry]:
        """Return the list's entries that say the same as one of `entries`, in order."""
        keys = {entry.key for entry in entries}
        return [entry for entry in self.entries() if entry.key in keys] if keys else []

    def located(self, entries: Collection[Entry]) -> dict[str, Memory]:
        """Return, by key, the first memory that says the same as each of `entries`."""
        keys = {entry.key for entry in entries}
        found = [(e, n) for n, e in enumerate(self.entries()) if e.key in keys] if keys else []
        return {entry.key: self.memory(entry, position) for entry, position in reversed(found)}


class Store(ABC):
    """The memories that an agent loads, and their archive."""

    #: Equal for two objects that stand for the same store.
    key: object

    @property
    @abstractmethod
    def active(self) -> MemoryList: ...

    @property
    @abstractmethod
    def archive(self) -> MemoryList: ...

    def folders(self) -> list[Path]:
        """Return the folders whose locks guard the store."""
        return []

    def held(self) -> AbstractContextManager[object]:
        """Return what else must be held during a change."""
        return nullcontext()

    def kept(self, make: Callable[[], T]) -> AbstractContextManager[T]:
        """Lend what `make` gave in an earlier call, if the store keeps that, or else a new one.

        The store may have changed since, so the borrower must bring it up to date.
        """
        return nullcontext(make())

    def drop_unreadable(self, *, dry_run: bool) -> list[Path]:
        """Before clearing, delete the files that cannot be read, if they are wholly ours."""
        return []


class UserStore(Store):
    """One person's store, with the record of their chats."""

    chats: "ExtractedChats"


Write = tuple[MemoryList, Splice]


def as_memory(
    entry: Entry, scope: Scope, archived: bool, file: Path | None, line: int | None
) -> Memory:
    return Memory(
        id=entry.id,
        text=entry.text,
        category=entry.stamp.category,
        created=entry.stamp.created,
        source="automatic" if entry.stamp.auto else "explicit",
        pinned=entry.stamp.pinned,
        archived=archived,
        scope=scope,
        file=file,
        line=line,
        expires=entry.stamp.until,
        cues=entry.stamp.cues,
        under=entry.under,
    )
