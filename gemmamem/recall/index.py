"""A full-text index of memories, in SQLite's FTS5. A change renews only its own segments."""

import hashlib
import math
import os
import sqlite3
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import chain, islice, pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gemmamem import limits
from gemmamem.markdown.lines import one_line
from gemmamem.model.core import Memory
from gemmamem.recall.keys import asked_keys, memory_keys
from gemmamem.stores.files import MarkdownList
from gemmamem.stores.interface import MemoryList

USUAL_ITEMS = 32

VERSION = 6
CUE_WEIGHT = 0.5  # Where a word of the fact itself counts 1.
_FIELDS = [field.name for field in fields(Memory) if field.name not in ("file", "cues", "under")]
_values = attrgetter(*_FIELDS)
_SCHEMA = f"""
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS lists (number INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS segments (first INTEGER PRIMARY KEY, digest BLOB NOT NULL, line INTEGER);
CREATE TABLE IF NOT EXISTS memories
    (row INTEGER PRIMARY KEY, file, cues, under, {", ".join(_FIELDS)});
CREATE INDEX IF NOT EXISTS expiring ON memories (expires) WHERE expires IS NOT NULL;
CREATE VIRTUAL TABLE IF NOT EXISTS search
    USING fts5(terms, labels, cues, tokenize = "ascii tokenchars '+#@'");
"""
_ROWS_PER_LIST = 1 << 40
_ROWS_PER_SEGMENT = 1 << 20  # More than a file can hold.
_IN_SEGMENT = f"rowid >= ?1 AND rowid < ?1 + {_ROWS_PER_SEGMENT}"
_ROWS_AT_ONCE = 66  # Older SQLite takes at most 999 values.

T = TypeVar("T")


class Segment(NamedTuple):
    memories: Callable[[], Sequence[Memory]]
    digest: bytes | int  # Of all that its memories are read from, except `line`.
    line: int = 0  # Where it starts in its file.


def segments(memory_list: MemoryList) -> list[Segment]:
    if isinstance(memory_list, MarkdownList):
        return list(_of_file(memory_list))

    def one(position: int) -> list[Memory]:
        return [memory_list.memory_at(position)]

    # A database's index is never saved, so a hash that differs in the next process will do.
    return [Segment(partial(one, n), hash(e)) for n, e in enumerate(memory_list.entries())]


def _of_file(memory_list: MarkdownList) -> Iterator[Segment]:
    """An item's own text decides whether it starts a segment, so a removal moves no other cut."""
    from gemmamem.markdown.loose_text import loose_paragraphs

    document = memory_list.document

    def memories(spans: Sequence[range]) -> list[Memory]:
        return list(map(memory_list.memory_of, document.items_in(spans)))

    checksums = map(zlib.crc32, map(str.encode, document.markdown))
    cuts = [n for n, checksum in enumerate(checksums) if not checksum % USUAL_ITEMS]
    for start, stop in pairwise(sorted({0, *cuts, len(document.spans)})):
        spans = document.spans[start:stop]
        first = spans[0].start
        is_dense = spans[-1].stop - first == len(spans)
        offsets = [] if is_dense else [span.start - first for span in spans]
        text = "\0\0".join(document.signatures[start:stop])  # No memory file has a NUL.
        digest = hashlib.sha256(f"{offsets}{text}".encode()).digest()
        yield Segment(partial(memories, spans), digest, first)
    # With the loose text below it, a memory has a second row, which that text's words find.
    for item, lines in loose_paragraphs(document):
        memory = memory_list.memory_of(item)
        text = one_line(" ".join([memory.text, *document.visible[lines.start : lines.stop]]))
        longer = [replace(memory, text=text[: limits.FACT_CHARACTERS + len(memory.text)])]
        yield Segment(longer.copy, hashlib.sha256(ascii(longer).encode()).digest())


class SearchIndex:
    """A row number encodes a memory's list, segment and position, so rows sort in merge order."""

    def __init__(self, path: Path | None = None) -> None:
        self._db = sqlite3.connect(
            path or ":memory:", timeout=2, isolation_level=None, check_same_thread=False
        )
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
        for table in ("segments", "memories", "search"):
            self._db.executemany(f"DELETE FROM {table} WHERE {_IN_SEGMENT}", ([n] for n in gone))
        self._add(new)
        self._db.execute("REPLACE INTO lists VALUES (?, ?)", (number, fingerprint))

    def _shift(self, first: int, lines: int) -> None:
        for table in ("segments", "memories"):
            change = f"UPDATE {table} SET line = line + ?2 WHERE {_IN_SEGMENT}"
            self._db.execute(change, (first, lines))

    def _add(self, segments: Mapping[int, Segment]) -> None:
        for some in batched(segments.items(), _ROWS_AT_ONCE):
            self._insert("segments", [(first, s.digest, s.line) for first, s in some])
        numbered = (row for first, s in segments.items() for row in enumerate(s.memories(), first))
        for rows in batched(numbered, _ROWS_AT_ONCE):
            self._insert("memories", [(n, *_columns(memory)) for n, memory in rows])
            keys = [(n, *memory_keys(memory)) for n, memory in rows]
            self._insert("search (rowid, terms, labels, cues)", keys)

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        """`executemany` hands over the GIL at each row, which halves a threaded server's speed."""
        places = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
        self._db.execute(f"INSERT INTO {table} VALUES {places}", [*chain(*rows)])

    def save(self) -> None:
        self._db.commit()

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
        query = "SELECT rowid FROM search WHERE search MATCH ?"
        phrases = (f"^{_phrase(key)}" if first else _phrase(key) for key in asked_keys(term))
        match = f"{column}: ({' OR '.join(phrases)})"
        return [row for (row,) in self._db.execute(query, (match,))]

    def with_cues(self, rows: Iterable[int]) -> list[int]:
        query = "SELECT 1 FROM memories WHERE row = ? AND cues != ''"
        return [row for row in rows if self._db.execute(query, (row,)).fetchone()]

    def expired(self, today: str) -> set[int]:
        query = "SELECT row FROM memories WHERE expires < ?"
        return {row for (row,) in self._db.execute(query, (today,))}

    def size(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM memories").fetchone()[0])

    def texts(self) -> dict[int, str]:
        return dict(self._db.execute("SELECT row, text FROM memories"))

    def memories(self, rows: Iterable[int]) -> list[Memory]:
        """Of two rows for one memory, the first counts."""
        query = "SELECT * FROM memories WHERE row = ?"
        found: dict[object, Memory] = {}
        for row in rows:
            memory = _memory(*self._db.execute(query, (row,)).fetchone()[1:])
            found.setdefault((memory.file, memory.line) if memory.file else row, memory)
        return list(found.values())


def best_first(scores: Mapping[int, float]) -> list[int]:
    """Return the rows. On a tie, the nearest file wins, and within it the newest memory."""
    return sorted(scores, key=lambda row: (scores[row], row), reverse=True)


def _columns(memory: Memory) -> tuple[object, ...]:
    file = memory.file and os.fsencode(memory.file)
    return file, ",".join(memory.cues), "\n".join(memory.under), *_values(memory)


def _memory(file: bytes | None, cues: str, under: str, *values: Any) -> Memory:
    data = dict(zip(_FIELDS, values, strict=True))
    data |= {flag: bool(data[flag]) for flag in ("pinned", "archived")}
    data["cues"] = tuple(cues.split(",")) if cues else ()
    data["under"] = tuple(under.split("\n")) if under else ()
    return Memory(file=Path(os.fsdecode(file)) if file else None, **data)


def _rarity(rows: int, size: int) -> float:
    """The inverse document frequency, as FTS5 has it."""
    return max(math.log((size - rows + 0.5) / (rows + 0.5)), 1e-6)


def _phrase(term: str) -> str:
    """Quote a term for FTS5. Ideographs are indexed in pairs, so a single one is a prefix."""
    return f'"{term}"*' if len(term) == 1 and term > "\u2e7f" else f'"{term}"'


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
