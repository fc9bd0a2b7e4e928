"""The small interface between the rules for memories and the stores that have them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gemmamem.markdown.entry import Entry, Splice
from gemmamem.model.core import Memory, Scope
from gemmamem.project.files import Source
from gemmamem.state.extracted_chats import ExtractedChats

if TYPE_CHECKING:
    from gemmamem.markdown.compare import Revision
    from gemmamem.markdown.edits import Edit

T = TypeVar("T")


class Found(NamedTuple):
    """One memory, as it is stored and as callers see it."""

    entry: Entry
    memory: Memory


class Staged(NamedTuple):
    """A change that is verified, and not yet written."""

    diff: Callable[[], str]
    #: None in a user's store, which has no history, no sync and no merged document.
    revision: "Revision | None" = None


class Segment(NamedTuple):
    """A run of memories that the search index renews as one."""

    memories: Callable[[], Sequence[Memory]]
    digest: bytes | int  # A hash of its text, which stays the same if it only moves.
    line: int = 0  # Where it starts in its file.


class MemoryList(ABC):
    """One ordered list of memories. Once a change is staged, it reads as it will be."""

    name: str
    scope: Scope
    archived: bool
    #: The memory file, and the file of this very list. A database has neither.
    source: Source | None = None
    path: Path | None = None

    @property
    def base(self) -> tuple[str, ...]:
        """See `Source.base`."""
        return self.source.base if self.source else ()

    @abstractmethod
    def ensure_readable(self) -> bool:
        """Raise if the list cannot be read. Return False after a warning, as of a git conflict."""

    @abstractmethod
    def entries(self) -> list[Entry]: ...

    @abstractmethod
    def memories(self) -> list[Memory]:
        """Return a memory for each of `entries`."""

    def all_found(self) -> list[Found]:
        return list(map(Found._make, zip(self.entries(), self.memories(), strict=True)))

    @abstractmethod
    def find(self, entries: Collection[Entry]) -> list[Found]:
        """Return the list's duplicates of `entries`, in order."""

    @abstractmethod
    def count(self) -> int:
        """Return no less than the number of memories, more cheaply than `entries`."""

    @abstractmethod
    def search_texts(self) -> list[str]:
        """Return a text with the words of each memory, more cheaply than `entries`.

        An empty text stands for a bullet that is no memory.
        """

    @abstractmethod
    def memory_at(self, position: int) -> Memory:
        """Return the memory at a position in `search_texts`."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Return what changes whenever the list does, or nothing if that is not known."""

    @abstractmethod
    def segments(self) -> list[Segment]: ...

    @abstractmethod
    def stage(self, edits: Sequence["Edit"]) -> Staged:
        """Prepare `edits`, and raise if one cannot be made. Nothing is written."""

    @abstractmethod
    def commit(self, *, durable: bool) -> None:
        """Write the next staged edit. Unless `durable`, it may wait for the store's release."""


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

    @abstractmethod
    def folders(self) -> list[Path]:
        """Return the folders whose locks guard the store."""

    @abstractmethod
    def held(self) -> AbstractContextManager[object]:
        """Hold the store for a change, and read it afresh. The caller has locked `folders`."""

    def cached(self, make: Callable[[], T]) -> AbstractContextManager[T]:
        """Yield the object that `make` built in an earlier call, or else a new one.

        Not every store caches it. The store may have changed since, so the caller must bring the
        object up to date.
        """
        return nullcontext(make())

    def drop_unreadable(self, *, dry_run: bool) -> list[Path]:
        """Before clearing, delete the files that cannot be read, if they are wholly ours."""
        return []

    @abstractmethod
    def discard(self) -> None:
        """After clearing, remove what is wholly ours and now empty."""

    def remains(self) -> Iterable[str]:
        """After clearing, return a sentence for each thing that stays."""
        return ()


class UserStore(Store):
    """One person's store, with the record of their chats."""

    chats: ExtractedChats


#: An edit, with the list that it is for.
Write = tuple[MemoryList, "Edit"]
ListSplice = tuple[MemoryList, Splice]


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
        when=entry.stamp.when,
    )
