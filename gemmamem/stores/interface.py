"""The small interface between the rules for memories and whatever keeps them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from gemmamem.disk.locks import locked
from gemmamem.errors import FileError
from gemmamem.model import Memory, Scope
from gemmamem.text.entries import Entry, Splice

if TYPE_CHECKING:
    from gemmamem.stores.extracted_chats import ExtractedChats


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
    def stage(self, change: Splice) -> None:
        """Prepare `change`, and raise if it cannot be made. Nothing is written."""

    @abstractmethod
    def commit(self) -> None:
        """Write the staged change."""

    @abstractmethod
    def forget(self) -> None:
        """Drop what has been read, so that the next look is a fresh one."""

    @abstractmethod
    def discard(self) -> None:
        """Remove the emptied list itself, if nothing of the user's is left in it."""

    def settle(self) -> None:  # noqa: B027
        """Make what was committed durable now, if it waits for the end of a transaction."""

    def size(self) -> int:
        """Return the bytes that reading it would have to parse."""
        return 0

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

    def transaction(self) -> AbstractContextManager[object]:
        """Return what else must be held during a change."""
        return nullcontext()


@contextmanager
def holding(stores: Sequence[Store]) -> Iterator[None]:
    """Shut other writers out of `stores`, which are then read afresh."""
    with ExitStack() as stack:
        stack.enter_context(locked(*(folder for store in stores for folder in store.folders())))
        for store in stores:
            stack.enter_context(store.transaction())
            store.active.forget()
            store.archive.forget()
        yield


class UserStore(Store):
    """One person's store, with the record of their chats."""

    chats: "ExtractedChats"


Write = tuple[MemoryList, Splice]


def write(writes: Sequence[Write], *, dry_run: bool = False) -> list[MemoryList]:
    """Make the changes in order, and return the lists that changed.

    Each memory_list's first change is checked before any is written. Put a destination before
    its source, so a crash in between leaves a memory twice, not never.
    """
    writes = [(memory_list, change) for memory_list, change in writes if any(change)]
    firsts = dict(reversed(writes))
    for memory_list, change in firsts.items():
        memory_list.stage(change)
    for number, (memory_list, change) in enumerate(writes):
        try:
            if firsts[memory_list] is not change:
                memory_list.stage(change)
            if not dry_run:
                if memory_list.path and number:
                    writes[number - 1][0].settle()
                memory_list.commit()
        except FileError as error:
            if number and not dry_run:
                names = " and ".join(earlier.name for earlier in dict(writes[:number]))
                error.cause += f" By then {names} had been written; nothing is lost."
            raise
    return list(dict(writes))
