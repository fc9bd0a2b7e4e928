"""Gives a search index of some stores that is up to date, from a cache where there is one."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import TypeVar

from gemmamem import __version__
from gemmamem.errors import FileError
from gemmamem.project.project import Project
from gemmamem.recall import cache
from gemmamem.recall.index import VERSION, SearchIndex, segments
from gemmamem.recall.keys import rules
from gemmamem.stores import access
from gemmamem.stores.files import FileStore, MarkdownList
from gemmamem.stores.interface import Store

T = TypeVar("T")


def with_index(
    project: Project, stores: Sequence[Store], use: Callable[[SearchIndex], T], cached: bool = True
) -> T:
    """Call `use` with an index of the stores and their archives, as they are now."""
    files = [store for store in stores if isinstance(store, FileStore)]
    # Users' stores are small and many, so they are indexed in memory and leave no copy on disk.
    if cached and files and files[0].source.scope != "user":
        key = [
            __version__,
            VERSION,
            rules(),
            *((str(store.source.path), store.source.scope) for store in files),
        ]
        with suppress(OSError, FileError):
            path = cache.index_path(project.home, key)
            try:
                with closing(SearchIndex(path)) as index:
                    _bring_up_to_date(project, files, index)
                    result = use(index)
                    index.save()
                    return result
            except sqlite3.Error as error:
                if "locked" not in str(error):
                    path.unlink()
    if stores and not files:
        return _with_kept_index(stores[0], use)
    with closing(SearchIndex()) as index:
        for archived in (False, True):
            for store, memory_list in access.readable(project, stores, archived=archived):
                index.put(_number(stores.index(store), archived), "", segments(memory_list))
        return use(index)


def _with_kept_index(store: Store, use: Callable[[SearchIndex], T]) -> T:
    with store.kept(SearchIndex) as index:
        known = index.fingerprints()
        for memory_list in (store.active, store.archive):
            number, fingerprint = _number(0, memory_list.archived), memory_list.fingerprint()
            if not fingerprint or known.get(number) != fingerprint:
                index.put(number, fingerprint, segments(memory_list))
        index.save()
        return use(index)


def _number(position: int, archived: bool) -> int:
    return 2 * position + (not archived)


def _bring_up_to_date(project: Project, stores: Sequence[FileStore], index: SearchIndex) -> None:
    known = index.fingerprints()
    for position, store in enumerate(stores):
        for archived in (False, True):
            number = _number(position, archived)
            try:
                memory_list: MarkdownList = store.archive if archived else store.active
                if known.get(number) != (fingerprint := memory_list.fingerprint()):
                    conflict = memory_list.document.conflict
                    # A file with a problem gets no fingerprint, so it is reported every time.
                    index.put(number, "" if conflict else fingerprint, segments(memory_list))
                    if conflict:
                        project.warn(str(conflict))
            except FileError as error:
                project.warn(f"{error} It is left out.")
                index.put(number, "", [])
