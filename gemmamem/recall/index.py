"""A full-text index of memories, in SQLite's FTS5.

It is stored in segments of a few memories each, so a change renews only the segments it touches.
"""

import math
import os
import sqlite3
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import fields
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from gemmamem import __version__
from gemmamem.credentials import find_credentials
from gemmamem.errors import FileError
from gemmamem.model.core import Memory, Scope
from gemmamem.project.project import Project
from gemmamem.recall import cache
from gemmamem.recall.keys import asked_keys, memory_keys, rules
from gemmamem.stores import access
from gemmamem.stores.interface import Segment, Store

VERSION = 7
CUE_WEIGHT = 0.5  # Where a word of the fact itself counts 1.
_LISTS = ("cues", "under", "when")  # Each is stored with a line for each item.
_FIELDS = [field.name for field in fields(Memory) if field.name not in ("file", *_LISTS)]
_values = attrgetter(*_FIELDS)
_SCHEMA = f"""
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS lists (number INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS segments (first INTEGER PRIMARY KEY, digest BLOB NOT NULL, line INTEGER);
CREATE TABLE IF NOT EXISTS memories
    (row INTEGER PRIMARY KEY, file, cues, under, "when", {", ".join(_FIELDS)});
CREATE INDEX IF NOT EXISTS expiring ON memories (expires) WHERE expires IS NOT NULL;
CREATE VIRTUAL TABLE IF NOT EXISTS search
    USING fts5(terms, labels, cues, tokenize = "ascii tokenchars '+#@'");
"""
_ROWS_PER_LIST = 1 << 40
_ROWS_PER_SEGMENT = 1 << 20  # More than a file can hold.
_IN_SEGMENT = f"rowid >= ?1 AND rowid < ?1 + {_ROWS_PER_SEGMENT}"
_ROWS_AT_ONCE = 62  # Older SQLite takes at most 999 values.

T = TypeVar("T")


class SearchIndex:
    """The index of some memory lists, in the file at `path` or else in memory.

    A row number encodes a memory's list, segment and position, so rows sort in merge order.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._db = sqlite3.connect(
            path or ":memory:", timeout=2, isolation_level=None, check_same_thread=False
        )
        self._must_leave_no_trace = False  # Of the rows that were dropped.
        # A connection refers to itself, so a dropped one would wait for the garbage collector.
        self.close = weakref.finalize(self, self._db.close)
        try:
            self._db.executescript(_SCHEMA + "BEGIN;")
        except sqlite3.Error:
            self.close()
            raise

    def fingerprints(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT number, fingerprint FROM lists"))

    def put(self, number: int, fingerprint: str, segments: Sequence[Segment]) -> None:
        """Make these the segments of a list. One whose digest the index has is not read."""
        start, stop = number * _ROWS_PER_LIST, (number + 1) * _ROWS_PER_LIST
        query = "SELECT first, digest, line FROM segments WHERE first >= ? AND first < ?"
        old = self._db.execute(query, (start, stop)).fetchall()
        gone = {first for first, _, _ in old}
        has_room = max(gone, default=start) + len(segments) * _ROWS_PER_SEGMENT < stop
        known = {digest: (first, line) for first, digest, line in reversed(old) if has_room}
        new, free = {}, start
        for segment in segments:
            first, line = known.get(segment.digest, (-1, 0))
            if first < free:
                first = free
                new[first] = segment
            else:
                gone.remove(first)
                if line != segment.line:
                    self._shift(first, segment.line - line)
            free = first + _ROWS_PER_SEGMENT
        query = f'SELECT text, cues, under, "when" FROM memories WHERE {_IN_SEGMENT}'
        leaving = (" ".join(row) for first in gone for row in self._db.execute(query, (first,)))
        self._must_leave_no_trace |= bool(find_credentials("\n".join(leaving)))
        self._drop(gone)
        self._add(new)
        self._db.execute("REPLACE INTO lists VALUES (?, ?)", (number, fingerprint))

    def prune(
        self, ids: Collection[str], digests: Callable[[Path, Scope], Collection[bytes]]
    ) -> None:
        """Drop, with no trace, each segment that has one of `ids` or that its file no longer has.

        `digests` gives those of a file's segments as it is now.
        """
        query = "SELECT first, digest, file, scope FROM segments LEFT JOIN memories ON row = first"
        gone = {
            first
            for first, digest, file, scope in self._db.execute(query)
            if not file or digest not in digests(Path(os.fsdecode(file)), scope)
        }
        rows = self._db.execute("SELECT row, id FROM memories")
        self._drop(gone | {row - row % _ROWS_PER_SEGMENT for row, id in rows if id in ids})
        self._db.execute("DELETE FROM lists")
        self._must_leave_no_trace = True
        self.save()

    def _drop(self, segments: Collection[int]) -> None:
        for table in ("segments", "memories", "search"):
            rows = ([first] for first in segments)
            self._db.executemany(f"DELETE FROM {table} WHERE {_IN_SEGMENT}", rows)

    def _shift(self, first: int, lines: int) -> None:
        for table in ("segments", "memories"):
            change = f"UPDATE {table} SET line = line + ?2 WHERE {_IN_SEGMENT}"
            self._db.execute(change, (first, lines))

    def _add(self, segments: Mapping[int, Segment]) -> None:
        for batch in batched(segments.items(), _ROWS_AT_ONCE):
            self._insert(
                "segments", [(first, segment.digest, segment.line) for first, segment in batch]
            )
        numbered = (
            row
            for first, segment in segments.items()
            for row in enumerate(segment.memories(), first)
        )
        for rows in batched(numbered, _ROWS_AT_ONCE):
            self._insert("memories", [(n, *_columns(memory)) for n, memory in rows])
            keys = [(n, *memory_keys(memory)) for n, memory in rows]
            self._insert("search (rowid, terms, labels, cues)", keys)

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        """Insert the rows with one statement.

        `executemany` releases the GIL at each row, which halves a threaded server's speed.
        """
        places = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
        self._db.execute(f"INSERT INTO {table} VALUES {places}", [*chain(*rows)])

    def save(self) -> None:
        self._db.commit()
        if self._must_leave_no_trace:
            # FTS5 keeps a deleted row's words until it merges, and a page may keep moved bytes.
            self._db.executescript(
                "INSERT INTO search (search) VALUES ('optimize'); "
                "PRAGMA temp_store = MEMORY; VACUUM;"
            )
            self._must_leave_no_trace = False

    def scores(self, asked: Sequence[str]) -> dict[int, float]:
        """Return the BM25 score of each row that has one of the terms.

        FTS5 weighs a key by how rare it is, which would lift the one German memory that names a
        common thing above all others. So each is weighed again, by its rows in all languages.
        """
        query = f"SELECT rowid, -bm25(search, 1, 1, {CUE_WEIGHT}) FROM search WHERE search MATCH ?"
        size = self.size()
        scores: dict[int, float] = {}
        for keys in map(asked_keys, asked):
            by_key = [self._db.execute(query, (_phrase(key),)).fetchall() for key in keys]
            rarity = _rarity(sum(map(len, by_key)), size)
            for found in by_key:
                correction = rarity / _rarity(len(found), size)
                for row, score in found:
                    scores[row] = scores.get(row, 0) + score * correction
        return scores

    def rows_with(self, term: str, *, first: bool = False, column: str = "terms") -> list[int]:
        """Return the rows that have `term` in `column`; with `first`, only as its first word."""
        query = "SELECT rowid FROM search WHERE search MATCH ?"
        phrases = (f"^{_phrase(key)}" if first else _phrase(key) for key in asked_keys(term))
        match = f"{column}: ({' OR '.join(phrases)})"
        return [row for (row,) in self._db.execute(query, (match,))]

    def with_cues(self, rows: Iterable[int]) -> list[int]:
        query = "SELECT 1 FROM memories WHERE row = ? AND cues != ''"
        return [row for row in rows if self._db.execute(query, (row,)).fetchone()]

    def with_ids(self, ids: Sequence[str]) -> list[Memory]:
        query = f"SELECT row FROM memories WHERE id IN ({', '.join('?' * len(ids))})"
        return self.memories([row for (row,) in self._db.execute(query, ids)])

    def texts_of(self, ids: Collection[str]) -> list[str]:
        """Return the text of each row of these memories. One may have the text below it too."""
        return [text for id, text in self._db.execute("SELECT id, text FROM memories") if id in ids]

    def expired(self, today: str) -> set[int]:
        query = "SELECT row FROM memories WHERE expires < ?"
        return {row for (row,) in self._db.execute(query, (today,))}

    def size(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM memories").fetchone()[0])

    def texts(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT row, text FROM memories"))

    def memories(self, rows: Iterable[int]) -> list[Memory]:
        """Return the memories at `rows`. Of two rows for one memory, the first counts."""
        query = "SELECT * FROM memories WHERE row = ?"
        found: dict[object, Memory] = {}
        for row in rows:
            memory = _memory(*self._db.execute(query, (row,)).fetchone()[1:])
            found.setdefault((memory.file, memory.line) if memory.file else row, memory)
        return list(found.values())


def with_index(
    project: Project, stores: Sequence[Store], use: Callable[[SearchIndex], T], cached: bool = True
) -> T:
    """Call `use` with an index of the stores and their archives, as they are now."""

    def filled_and_used(index: SearchIndex) -> T:
        _fill(project, stores, index)
        result = use(index)
        index.save()
        return result

    sources = [(str(store.active.path), store.active.scope) for store in stores]
    # Users' stores are small and many, so they are indexed in memory and leave no copy on disk.
    if cached and stores and stores[0].active.scope != "user":
        with suppress(OSError, FileError):
            path = cache.index_path(project.home, [__version__, VERSION, rules(), *sources])
            try:
                with closing(SearchIndex(path)) as index:
                    return filled_and_used(index)
            except sqlite3.Error as error:
                if "locked" not in str(error):
                    path.unlink()
    with stores[0].cached(SearchIndex) if stores else closing(SearchIndex()) as index:
        return filled_and_used(index)


def best_first(scores: Mapping[int, float]) -> list[int]:
    """Return the rows by falling score. On a tie, the nearest file wins, then the newest memory."""
    return sorted(scores, key=lambda row: (scores[row], row), reverse=True)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def _fill(project: Project, stores: Sequence[Store], index: SearchIndex) -> None:
    """Index the lists whose fingerprints the index does not have."""
    known = index.fingerprints()
    for position, store in enumerate(stores):
        for archived in (False, True):
            number = 2 * position + (not archived)  # Of two equal matches, the later one wins.
            try:
                memory_list = store.archive if archived else store.active
                fingerprint = memory_list.fingerprint()
                if not fingerprint or known.get(number) != fingerprint:
                    # A list with a problem gets no fingerprint, so it is reported every time.
                    is_sound = memory_list.ensure_readable()
                    index.put(number, fingerprint if is_sound else "", memory_list.segments())
            except FileError as error:
                access.leave_out(project, store, error)
                index.put(number, "", [])


def _columns(memory: Memory) -> tuple[object, ...]:
    file = memory.file and os.fsencode(memory.file)
    return file, *("\n".join(getattr(memory, name)) for name in _LISTS), *_values(memory)


def _memory(file: bytes | None, *values: Any) -> Memory:
    data = dict(zip([*_LISTS, *_FIELDS], values, strict=True))
    data |= {flag: bool(data[flag]) for flag in ("pinned", "archived")}
    data |= {name: tuple(data[name].split("\n")) if data[name] else () for name in _LISTS}
    return Memory(file=Path(os.fsdecode(file)) if file else None, **data)


def _rarity(rows: int, size: int) -> float:
    """The inverse document frequency, as FTS5 has it."""
    return max(math.log((size - rows + 0.5) / (rows + 0.5)), 1e-6)


def _phrase(term: str) -> str:
    """Quote a term for FTS5. Ideographs are indexed in pairs, so a single one is a prefix."""
    return f'"{term}"*' if len(term) == 1 and term > "\u2e7f" else f'"{term}"'
