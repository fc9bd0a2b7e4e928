"""Removes every trace of erased texts from recall's caches."""

import os
import sqlite3
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from gemmamem.disk import open_files
from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.reading import file_size, read_text
from gemmamem.errors import FileError
from gemmamem.limits import MIB
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import fact_id
from gemmamem.model.core import Scope
from gemmamem.project.home import Home
from gemmamem.recall.cache import VECTORS, folder, text_key
from gemmamem.recall.index import SearchIndex
from gemmamem.stores.files import runs_of

#: A larger index takes the next prompt's hook too long to make again.
_SMALL_INDEX = MIB
_MOST_PRUNED = 4  # Each takes up to half a second.


def erase(home: Home, texts: Sequence[str], failures: EraseFailures) -> None:
    """Prune the newest large indexes, and delete the others. Other texts keep their vectors."""
    files = sorted(folder(home).glob("index-*"), key=_modified, reverse=True)
    large = [path for path in files if path.suffix == ".sqlite" and file_size(path) > _SMALL_INDEX]
    ids, digests = set(map(fact_id, texts)), cache(_digests_now)
    if (vectors := folder(home) / VECTORS).exists():
        indexed = (text for path in files for text in _indexed_texts(path, ids))
        _erase_vectors(vectors, [*texts, *indexed], failures)
    pruned = [path for path in large[:_MOST_PRUNED] if _prune(path, ids, digests)]
    for path in (path for path in files if path not in pruned):
        with failures.collect(REMOVE_IT, any_failure=True):
            open_files.remove(path)


def _modified(path: Path) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0


def _indexed_texts(path: Path, ids: Collection[str]) -> list[str]:
    with suppress(sqlite3.Error), closing(SearchIndex(path)) as index:
        return index.texts_of(ids)
    return []


def _prune(
    path: Path, ids: Collection[str], digests: Callable[[Path, Scope], Collection[bytes]]
) -> bool:
    with suppress(sqlite3.Error), closing(SearchIndex(path)) as index:
        index.prune(ids, digests)
        return True
    return False


def _digests_now(file: Path, scope: Scope) -> set[bytes]:
    with suppress(FileError):
        document = Document.of(read_text(file, str(file)) or "", str(file), scope)
        return {digest for _, digest in runs_of(document)}
    return set()


def _erase_vectors(vectors: Path, texts: Sequence[str], failures: EraseFailures) -> None:
    try:
        with closing(sqlite3.connect(vectors)) as db, db:
            db.execute("PRAGMA secure_delete = ON")
            db.executemany("DELETE FROM vectors WHERE text = ?", ([text_key(t)] for t in texts))
    except sqlite3.Error:
        with failures.collect(REMOVE_IT, any_failure=True):
            open_files.remove(vectors)
