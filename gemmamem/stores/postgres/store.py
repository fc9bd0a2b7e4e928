"""A user's memories as rows in PostgreSQL, with a cache of recent users' parsed rows."""

import json
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any, LiteralString, TypeVar

from gemmamem.extras import needs
from gemmamem.markdown.edits import Edit
from gemmamem.markdown.entry import Entry, Splice, fact_key
from gemmamem.markdown.stamps import parse_stamp
from gemmamem.model.core import Memory
from gemmamem.state.extracted_chats import ExtractedChats, TurnCounts
from gemmamem.stores.interface import Found, MemoryList, Segment, Staged, UserStore, as_memory
from gemmamem.stores.postgres.connection import LOCK, Connection, begin, look_up, transaction

with needs("postgres"):
    from cachetools import LRUCache

MOST_MEMORIES = 100_000
_CHARACTERS = 200  # A longer memory counts as several,
_OVERHEAD = 100  # and a user's empty search index is as large as this many.
_lock = threading.Lock()

T = TypeVar("T")
_BATCH = 500  # Rows in one call, so that a large import is not taken for a silent server.
_VERSION = "SELECT version FROM gemmamem_versions WHERE user_name = %s"
_HELD_VERSION = (
    "SELECT version, gemmamem_next_version() FROM gemmamem_versions WHERE user_name = %s FOR UPDATE"
)


@dataclass
class UserRows:
    """What is known of one version. Threads share its lists, so none is changed in place."""

    version: str | None  # None where the database has none, as for a user with no memories.
    #: These two are filled on demand. The key says whether the list is the archive.
    entries: dict[bool, list[Entry]] = field(default_factory=dict)
    memories: dict[bool, list[Memory]] = field(default_factory=dict)
    cached: dict[object, Any] = field(default_factory=dict)  # See `Store.cached`.

    def size(self) -> int:
        lists = list(self.entries.values())
        characters = sum([len(entry.body) for entries in lists for entry in entries])
        return _OVERHEAD + max(sum(map(len, lists)), characters // _CHARACTERS)


_users: LRUCache[object, UserRows] = LRUCache(MOST_MEMORIES, UserRows.size)


def _cached_rows(key: object, version: str | None) -> UserRows:
    """Return what is known of this version, which may be nothing. Any other is dropped."""
    with _lock:
        rows = _users.get(key)
        if rows and rows.version == version:
            return rows
        _users.pop(key, None)
    return UserRows(version)


def _cache_rows(key: object, rows: UserRows) -> None:
    with _lock:
        _users.pop(key, None)
        if rows.version and any(rows.entries.values()):
            with suppress(ValueError):  # They alone would overfill the cache.
                _users[key] = rows


class DatabaseStore(UserStore):
    """It asks for the user's version first, and reads only the rows that are not cached."""

    def __init__(self, url: str, user: str) -> None:
        self._url, self._user = url, user
        self._connection: Connection | None = None
        self._known: UserRows | None = None
        self._next_version: str | None = None
        self._arrived: set[str] = set()  # The keys that were written while it was held.
        self._is_uncommitted = False  # Whether `_known` holds changes that may yet be rolled back.
        self._active, self._archive = _Rows(self, archived=False), _Rows(self, archived=True)
        self.key, self.chats = (url, user), _Chats(self)

    @property
    def active(self) -> MemoryList:
        return self._active

    @property
    def archive(self) -> MemoryList:
        return self._archive

    def folders(self) -> list[Path]:
        return []

    def discard(self) -> None:
        self.chats.erase()

    @contextmanager
    def held(self) -> Iterator[None]:
        self._active.unstage()
        self._archive.unstage()
        try:
            with transaction(self._url) as self._connection:
                self._hold()
                yield
            self._share()
        except BaseException:
            self._known = None
            raise
        finally:
            self._connection, self._is_uncommitted, self._arrived = None, False, set()

    def _hold(self) -> None:
        """Locking the version also keeps out a writer that knows nothing of our own lock."""
        assert self._connection
        self._connection.execute(LOCK, [f"gemmamem user {self._user}"])
        [(version, self._next_version)] = self.select(_HELD_VERSION) or [(None, None)]
        self._known = _cached_rows(self.key, version)

    def make_durable(self) -> None:
        assert self._connection, "the store must be held"
        self._connection.commit()
        self._share()
        self._known, self._next_version = None, None  # Our locks went with the transaction.
        begin(self._connection)

    def _share(self) -> None:
        if self._is_uncommitted:
            _cache_rows(self.key, self.known())
            self._is_uncommitted = False

    def known(self) -> UserRows:
        if self._known is None:
            if self._connection:
                found = self.select(_VERSION)
            else:
                found = look_up(self._url, _VERSION, [self._user])
            self._known = _cached_rows(self.key, found[0][0] if found else None)
        return self._known

    def stored(self, archived: bool) -> list[Entry]:
        known = self.known()
        if archived not in known.entries:
            query = (
                "SELECT text, markdown, stamp, under FROM gemmamem_memories "
                "WHERE user_name = %s AND archived = %s ORDER BY position"
            )
            # Rows newer than their version do no harm, since that version is not given out again.
            known.entries[archived] = list(starmap(_entry, self.select(query, archived)))
            if not self._is_uncommitted:
                _cache_rows(self.key, known)
        return known.entries[archived]

    def note(self, archived: bool, change: Splice, entries: list[Entry]) -> None:
        """Take `entries` for a list's rows in the version that this transaction makes."""
        known = self.known()
        lists = known.entries | {archived: entries}
        went = {entry.key for entry in change.leaving}
        self._arrived |= {e.key for e in (*change.append, *(new for _, new in change.replace))}
        cached = (
            known.cached if went <= self._arrived else {}
        )  # They would hold on to erased words.
        self._known = UserRows(self._next_version, lists, cached=cached)
        self._is_uncommitted = True

    @contextmanager
    def cached(self, make: Callable[[], T]) -> Iterator[T]:
        cached = self.known().cached
        thing = cached.pop(make, None) or make()  # Taken out, so that no other thread uses it.
        yield thing
        cached[make] = thing

    def select(self, query: LiteralString, *values: object) -> list[Any]:
        """In every statement here, the first value is the user's name."""
        if self._connection:
            return self._connection.execute(query, [self._user, *values]).fetchall()
        with transaction(self._url) as connection:
            return connection.execute(query, [self._user, *values]).fetchall()

    def execute(self, statement: LiteralString, rows: Sequence[Sequence[object]]) -> None:
        assert self._connection, "the store must be held"
        if len(rows) == 1:
            self._connection.execute(statement, [self._user, *rows[0]])
            return
        for start in range(0, len(rows), _BATCH):
            batch = [[self._user, *row] for row in rows[start : start + _BATCH]]
            self._connection.cursor().executemany(statement, batch)


class _Rows(MemoryList):
    def __init__(self, store: DatabaseStore, *, archived: bool) -> None:
        self._store, self.archived, self.scope = store, archived, "user"
        self.name = "the database's archive" if archived else "the database"
        self._staged: list[tuple[Splice, list[Entry]]] = []  # Each with the list that it leaves.

    def ensure_readable(self) -> bool:
        self.entries()
        return True

    def entries(self) -> list[Entry]:
        return self._staged[-1][1] if self._staged else self._store.stored(self.archived)

    def memories(self) -> list[Memory]:
        if self._staged:
            return list(map(self._memory, self.entries()))
        made = self._store.known().memories
        if self.archived not in made:
            made[self.archived] = list(map(self._memory, self.entries()))
        return list(made[self.archived])

    def find(self, entries: Collection[Entry]) -> list[Found]:
        keys = {entry.key for entry in entries}
        held = self.entries() if keys else []
        return [Found(entry, self._memory(entry)) for entry in held if entry.key in keys]

    def count(self) -> int:
        return len(self.entries())

    def search_texts(self) -> list[str]:
        return [entry.text for entry in self.entries()]

    def memory_at(self, position: int) -> Memory:
        return self._memory(self.entries()[position])

    def _memory(self, entry: Entry) -> Memory:
        return as_memory(entry, self.scope, self.archived, None, None)

    def segments(self) -> list[Segment]:
        def memories(entry: Entry) -> list[Memory]:
            return [self._memory(entry)]

        # This index is never saved, so a hash that differs in the next process will do.
        return [Segment(partial(memories, entry), hash(entry)) for entry in self.entries()]

    def fingerprint(self) -> str:
        return "" if self._staged else self._store.known().version or ""

    def stage(self, edits: Sequence[Edit]) -> Staged:
        for splice in edits:
            assert isinstance(splice, Splice), "only files have an undo or a sync"
            entries = self.entries()
            if gone := {entry.key for entry in splice.remove}:
                entries = [entry for entry in entries if entry.key not in gone]
            if edited := {old.key: _as_stored(new) for old, new in splice.replace}:
                entries = [edited.get(entry.key, entry) for entry in entries]
            self._staged.append((splice, [*entries, *map(_as_stored, splice.append)]))
        return Staged(self._diff)

    def unstage(self) -> None:
        self._staged = []

    def commit(self, *, durable: bool) -> None:
        (change, entries), archived = self._staged.pop(0), self.archived
        self._store.execute(
            "DELETE FROM gemmamem_memories "
            "WHERE (user_name, archived, id, text, under) = (%s, %s, %s, %s, %s::text[])",
            [(archived, *_identity(entry)) for entry in change.remove],
        )
        self._store.execute(
            "WITH old (user_name, archived, id, text, under) "
            "AS (VALUES (%s, %s, %s, %s, %s::text[])) "
            "UPDATE gemmamem_memories m "
            "SET (id, text, markdown, stamp, under) = (%s, %s, %s, %s, %s::text[]) FROM old "
            "WHERE (m.user_name, m.archived, m.id, m.text, m.under) = "
            "(old.user_name, old.archived, old.id, old.text, old.under)",
            [(archived, *_identity(old), new.id, *_columns(new)) for old, new in change.replace],
        )
        self._store.execute(
            "INSERT INTO gemmamem_memories (user_name, archived, id, text, markdown, stamp, under) "
            "VALUES (%s, %s, %s, %s, %s, %s, %s::text[])",
            [(archived, entry.id, *_columns(entry)) for entry in change.append],
        )
        self._store.note(archived, change, entries)
        if durable:
            self._store.make_durable()

    def _diff(self) -> str:
        lines = [
            f"{sign}- {entry.body} {entry.comment}\n"
            for splice, _ in self._staged
            for sign, entries in (("-", splice.remove), ("+", splice.append))
            for entry in entries
        ]
        return "".join([f"--- {self.name}\n+++ {self.name}\n", *lines])


def _entry(text: str, markdown: str | None, stamp: str, under: list[str]) -> Entry:
    return Entry(fact_key(text), text, markdown or text, parse_stamp(stamp), stamp).with_under(
        under
    )


def _as_stored(entry: Entry) -> Entry:
    """Return it as another server will read it."""
    return _entry(*_columns(entry))


def _identity(entry: Entry) -> tuple[str, str, list[str]]:
    return entry.id, entry.text, list(entry.under)


def _columns(entry: Entry) -> tuple[str, str | None, str, list[str]]:
    markdown = None if entry.body == entry.text else entry.body
    return entry.text, markdown, entry.comment, list(entry.under)


class _Chats(ExtractedChats):
    def __init__(self, store: DatabaseStore) -> None:
        self._store = store

    def read(self, chat: str) -> TurnCounts:
        query = "SELECT turns FROM gemmamem_chats WHERE user_name = %s AND chat = %s"
        return next((dict(turns) for (turns,) in self._store.select(query, chat)), {})

    def write(self, chat: str, turns: TurnCounts) -> None:
        self._store.execute(
            "INSERT INTO gemmamem_chats VALUES (%s, %s, %s) "
            "ON CONFLICT (user_name, chat) DO UPDATE SET turns = excluded.turns",
            [(chat, json.dumps(turns))],
        )

    def erase(self) -> None:
        self._store.execute("DELETE FROM gemmamem_chats WHERE user_name = %s", [()])
