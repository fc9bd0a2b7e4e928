"""Locates and erases recall's cache files: the search indexes and the vectors.

Any of them may be deleted at any time.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from gemmamem.disk import open_files
from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.project.home import Home

VECTORS = "vectors.sqlite"
MOST_INDEXES = 32


def folder(home: Home) -> Path:
    return home.data / "cache"


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def index_path(home: Home, lists: Sequence[object]) -> Path:
    """Return the file of the index for these lists, making room for it if it is new."""
    path = folder(home) / f"index-{text_key(ascii(lists)).hex()}.sqlite"
    if not path.exists():
        home.prepare_data()
        path.parent.mkdir(exist_ok=True)
        with suppress(OSError):
            for old in sorted(path.parent.glob("index-*"), key=os.path.getmtime)[:-MOST_INDEXES]:
                old.unlink()
    return path


def erase(home: Home, texts: Sequence[str], failures: EraseFailures) -> None:
    """Remove every trace of `texts` from the caches.

    Indexes are deleted whole. Vectors are slow to make, so those of other texts stay.
    """
    for path in folder(home).glob("index-*"):
        with failures.collect(REMOVE_IT, any_failure=True):
            open_files.remove(path)
    vectors = folder(home) / VECTORS
    if vectors.exists():
        import sqlite3

        try:
            with closing(sqlite3.connect(vectors)) as db, db:
                db.execute("PRAGMA secure_delete = ON")
                db.executemany("DELETE FROM vectors WHERE text = ?", ([text_key(t)] for t in texts))
        except sqlite3.Error:
            with failures.collect(REMOVE_IT, any_failure=True):
                open_files.remove(vectors)
