"""Ranks memories for a query."""

from collections.abc import Sequence
from dataclasses import replace

from gemmamem.errors import RefusedError
from gemmamem.memory import Memory, MemoryContext
from gemmamem.places.project import Project
from gemmamem.recall.block import block
from gemmamem.recall.indexing import with_index
from gemmamem.recall.search_index import SearchIndex, best_first
from gemmamem.recall.terms import distinct, has_only_stop_words, query_terms, stop_word_scores
from gemmamem.stores import access
from gemmamem.stores.blanking import for_model
from gemmamem.stores.interface import MemoryList
from gemmamem.text.stamps import has_expired

DEFAULT_LIMIT = 10
#: Below this cosine, a memory that shares no word with the query is no match.
LEAST_SIMILARITY = 0.3
_MEANING_WEIGHT = 2  # Where shared words count 1.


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
        expired = index.expired(project.today)
        rows = [row for row in best_first(scores) if row not in expired]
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
        if not has_expired(memory.expires, project.today)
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
