"""Ranks memories for a query."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import TypeVar

from gemmamem import __version__
from gemmamem.errors import FileError, RefusedError
from gemmamem.memory import Memory
from gemmamem.model import MemoryContext
from gemmamem.places.project import Project
from gemmamem.recall import cache
from gemmamem.recall.block import block
from gemmamem.recall.pages import Page, pages
from gemmamem.recall.search_index import VERSION, SearchIndex
from gemmamem.recall.terms import (
    distinct,
    has_only_stop_words,
    query_terms,
    rules,
    stop_word_scores,
)
from gemmamem.stores import access
from gemmamem.stores.blanking import for_model
from gemmamem.stores.interface import MemoryList, Store
from gemmamem.stores.markdown import FileStore, MarkdownList
from gemmamem.text.entries import NEWEST

DEFAULT_LIMIT = 10
#: Below this cosine, a memory that shares no word with the query is no match.
LEAST_SIMILARITY = 0.3
_MEANING_WEIGHT = 2  # Where shared words count 1.
T = TypeVar("T")


def recall(
    project: Project,
    query: str | None,
    *,
    limit: int | None = None,
    budget: int | None = None,
    all: bool = False,
    user: str | None = None,
) -> MemoryContext:
    if min(limit or 0, budget or 0) < 0:
        raise RefusedError("A limit or a budget cannot be negative.")
    stores = access.visible(project, all=all, user=user)
    if not query or query.isspace():
        lists = [memory_list for _, memory_list in access.readable(project, stores)]
        if user is None:
            return _everything(project, lists, budget, limit)
        with stores[0].kept(_LastBlock) as last:  # Each chat of a user starts by asking for it.
            asked = (lists[0].fingerprint(), project.today, budget, limit)
            if not (asked[0] and asked == last.asked):
                last.asked, last.block = asked, _everything(project, lists, budget, limit)
            return replace(last.block, memories=list(last.block.memories))

    def best(index: SearchIndex) -> list[Memory]:
        scores = index.scores(distinct(query_terms(query)))
        if has_only_stop_words(query):
            scores |= stop_word_scores(query, index.texts())
        if project.settings.semantic:
            from gemmamem.recall.semantic import similarities

            scores = _blend(scores, similarities(project, query, index.texts()))
        # On a tie, the nearest file wins, and within it the newest memory.
        rows = sorted(
            scores.keys() - index.expired(project.today),
            key=lambda row: (scores[row], row),
            reverse=True,
        )
        return index.memories(rows[: DEFAULT_LIMIT if limit is None else limit])

    found = [for_model(project, memory) for memory in with_index(project, stores, best)]
    return block(found, ranked=True, budget=budget)


class _LastBlock:
    asked: object = None
    block: MemoryContext


def _everything(
    project: Project, lists: Sequence[MemoryList], budget: int | None, limit: int | None
) -> MemoryContext:
    memories = [
        for_model(project, memory)
        for memory_list in lists
        for memory in memory_list.memories()
        if (memory.expires or NEWEST) >= project.today
    ]
    return block(memories, ranked=False, budget=budget, limit=limit)


def _blend(lexical: dict[int, float], similarity: dict[int, float]) -> dict[int, float]:
    """Add the two scores, each scaled so that its best is 1."""
    top_words, top_meaning = max(lexical.values(), default=1), max([*similarity.values(), 0.01])
    return {
        row: lexical.get(row, 0) / top_words + _MEANING_WEIGHT * cosine / top_meaning
        for row, cosine in similarity.items()
        if row in lexical or cosine >= LEAST_SIMILARITY
    }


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
                index.put(_number(stores.index(store), archived), "", [Page(memory_list.memories)])
        return use(index)


def _with_kept_index(store: Store, use: Callable[[SearchIndex], T]) -> T:
    with store.kept(SearchIndex) as index:
        known = index.fingerprints()
        for memory_list in (store.active, store.archive):
            number, fingerprint = _number(0, memory_list.archived), memory_list.fingerprint()
            if not fingerprint or known.get(number) != fingerprint:
                index.put(number, fingerprint, [Page(memory_list.memories)])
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
                    index.put(number, "" if conflict else fingerprint, pages(memory_list))
                    if conflict:
                        project.warn(str(conflict))
            except FileError as error:
                project.warn(f"{error} It is left out.")
                index.put(number, "", [])
