"""A user's memories as rows in PostgreSQL, so that several servers can share them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, LiteralString

from gemmamem.stores import database
from gemmamem.stores.extracted_chats import ExtractedChats, TurnCounts
from gemmamem.stores.interface import MemoryList, UserStore
from gemmamem.text.entries import Entry, Splice
from gemmamem.text.stamps import parse_stamp

_BATCH = 500  # Rows in one call, so that a large import is not taken for a silent server.


class DatabaseStore(UserStore):
    def __init__(self, url: str, user: str) -> None:
        self._url, self._user = url, user
        self._connection: database.Connection | None = None
        self._active, self._archive = _Rows(self, archived=False), _Rows(self, archived=True)
        self.key, self.chats = (url, user), _Chats(self)

    @property
    def active(self) -> MemoryList:
        return self._active

    @property
    def archive(self) -> MemoryList:
        return self._archive

    @contextmanager
    def held(self) -> Iterator[None]:
        with database.transaction(self._url) as connection:
            connection.execute(database.LOCK, [f"gemmamem user {self._user}"])
            self._connection = connection
            try:
                yield
            finally:
                self._connection = None

    def select(self, query: LiteralString, *values: object) -> list[Any]:
        """In every statement here, the first value is the user's name."""
        if self._connection:
            return self._connection.execute(query, [self._user, *values]).fetchall()
        with database.transaction(self._url) as connection:
            return connection.execute(query, [self._user, *values]).fetchall()

    def execute(self, statement: LiteralString, rows: Sequence[Sequence[object]]) -> None:
        assert self._connection, "the store must be held"
        if len(rows) == 1:
            self._connection.execute(statement, [self._user, *rows[0]])
            return
        for start in range(0, len(rows), _BATCH):
            batch = [[self._user, *row] for row in rows[start : start + _BATCH]]
            self._connection.cursor().executemany(statement, batch)

    def make_durable(self) -> None:
        assert self._connection, "the store must be held"
        self._connection.commit()


class _Rows(MemoryList):
    def __init__(self, store: DatabaseStore, *, archived: bool) -> None:
        self._store, self.archived, self.scope = store, archived, "user"
        self.name = "the database's archive" if archived else "the database"
        self._entries: list[Entry] | None = None
        self._staged: list[Splice] = []

    def entries(self) -> list[Entry]:
        if self._entries is None:
            query = (
                "SELECT id, text, markdown, stamp FROM gemmamem_memories "
                "WHERE user_name = %s AND archived = %s ORDER BY position"
            )
            self._entries = [
                Entry(id, text, markdown or text, parse_stamp(stamp), stamp)
                for id, text, markdown, stamp in self._store.select(query, self.archived)
            ]
        return self._entries

    def stage(self, splices: Sequence[Splice]) -> None:
        self._staged = list(splices)
        for splice in splices:
            gone = {entry.id for entry in splice.remove}
            edited = {old.id: new for old, new in splice.replace}
            kept = (edited.get(e.id, e) for e in self.entries() if e.id not in gone)
            self._entries = [*kept, *splice.append]

    def commit(self) -> None:
        change, archived = self._staged.pop(0), self.archived
        self._store.execute(
            "DELETE FROM gemmamem_memories WHERE (user_name, archived, id) = (%s, %s, %s)",
            [(archived, entry.id) for entry in change.remove],
        )
        self._store.execute(
            "WITH old (user_name, archived, id) AS (VALUES (%s, %s, %s)) "
            "UPDATE gemmamem_memories m SET (id, text, markdown, stamp) = (%s, %s, %s, %s) "
            "FROM old WHERE (m.user_name, m.archived, m.id) = "
            "(old.user_name, old.archived, old.id)",
            [(archived, old.id, *_columns(new)) for old, new in change.replace],
        )
        self._store.execute(
            "INSERT INTO gemmamem_memories (user_name, archived, id, text, markdown, stamp) "
            "VALUES (%s, %s, %s, %s, %s, %s)",
            [(archived, *_columns(entry)) for entry in change.append],
        )

    def make_durable(self) -> None:
        self._store.make_durable()

    def forget(self) -> None:
        self._entries = None

    def discard(self) -> None:
        """With its rows gone, nothing is left of a list."""

    def diff(self) -> str:
        lines = [
            f"{sign}- {entry.body} {entry.comment}\n"
            for splice in self._staged
            for sign, entries in (("-", splice.remove), ("+", splice.append))
            for entry in entries
        ]
        return "".join([f"--- {self.name}\n+++ {self.name}\n", *lines])


def _columns(entry: Entry) -> tuple[str, str, str | None, str]:
    return entry.id, entry.text, None if entry.body == entry.text else entry.body, entry.comment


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
