"""Keeps the parsed rows of recent users, each under the version that the database gave them."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gemmamem.extras import needs
from gemmamem.memory import Memory
from gemmamem.text.entries import Entry

with needs("postgres"):
    from cachetools import LRUCache

MOST_MEMORIES = 100_000
_CHARACTERS = 200  # A longer memory counts as several,
_OVERHEAD = 100  # and a user's empty search index is as large as this many.


@dataclass
class UserRows:
    """What is known of one version. Threads share its lists, so none is changed in place."""

    version: str | None  # None where the database has none, as for a user with no memories.
    #: These two are filled on demand. The key says whether the list is the archive.
    entries: dict[bool, list[Entry]] = field(default_factory=dict)
    memories: dict[bool, list[Memory]] = field(default_factory=dict)
    kept: dict[object, Any] = field(default_factory=dict)  # See `Store.kept`.

    def size(self) -> int:
        lists = list(self.entries.values())
        characters = sum([len(entry.body) for entries in lists for entry in entries])
        return _OVERHEAD + max(sum(map(len, lists)), characters // _CHARACTERS)


_users: LRUCache[object, UserRows] = LRUCache(MOST_MEMORIES, UserRows.size)
_lock = threading.Lock()


def get(key: object, version: str | None) -> UserRows:
    """Return what is known of this version, which may be nothing. Any other is dropped."""
    with _lock:
        rows = _users.get(key)
        if rows and rows.version == version:
            return rows
        _users.pop(key, None)
    return UserRows(version)


def put(key: object, rows: UserRows) -> None:
    with _lock:
        _users.pop(key, None)
        if rows.version and any(rows.entries.values()):
            with suppress(ValueError):  # They alone would overfill the cache.
                _users[key] = rows
