"""Ranks memories for a query, and lays them out as text for a prompt."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby, repeat
from operator import attrgetter

from gemmamem.errors import RefusedError
from gemmamem.language.words import estimate_tokens
from gemmamem.markdown.entry import effective_dates
from gemmamem.markdown.escapes import escape
from gemmamem.markdown.stamps import has_expired
from gemmamem.model.core import Memory, MemoryContext
from gemmamem.phrases import NO_CATEGORY, RECALL_TITLE, count, full_text
from gemmamem.project.project import Project
from gemmamem.recall.index import SearchIndex, best_first, with_index
from gemmamem.recall.keys import distinct_words, has_only_stop_words, query_terms, stop_word_scores
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store
from gemmamem.stores.redacting import for_model, placed_text

DEFAULT_LIMIT = 10
#: Below this cosine, a memory that shares no word with the query is no match.
LEAST_SIMILARITY = 0.3
_MEANING_WEIGHT = 2  # Where shared words count 1.


class _LastBlock:
    """A user's last answer without a query, cached with what was asked."""

    asked: object = None
    block: MemoryContext


def recall(
    project: Project,
    query: str | None,
    *,
    limit: int | None = None,
    budget: int | None = None,
    all: bool = False,
    user: str | None = None,
) -> MemoryContext:
    """Return the memories that best match `query`, or with no query all that fit."""
    if min(limit or 0, budget or 0) < 0:
        raise RefusedError("A limit or a budget cannot be negative.")
    if not query or query.isspace():
        stores = access.visible(project, all=all, user=user)
        lists = [memory_list for _, memory_list in access.readable(project, stores)]
        if user is None:
            return _everything(project, lists, budget, limit)
        with stores[0].cached(_LastBlock) as last:  # Each chat of a user starts by asking for it.
            asked = (lists[0].fingerprint(), project.today, budget, limit)
            if not (asked[0] and asked == last.asked):
                last.asked, last.block = asked, _everything(project, lists, budget, limit)
            return replace(last.block, memories=list(last.block.memories))

    is_here = user is None and not all
    stores = access.searched(project) if is_here else access.visible(project, all=all, user=user)
    found = [for_model(project, memory) for memory in best_matches(project, stores, query, limit)]
    return block(found, ranked=True, budget=budget, text=partial(placed_text, project))


def best_matches(
    project: Project, stores: Sequence[Store], query: str, limit: int | None
) -> list[Memory]:
    """Return the unexpired memories that best match `query`, as they are stored."""

    def best(index: SearchIndex) -> list[Memory]:
        scores = index.scores(distinct_words(query_terms(query)))
        if has_only_stop_words(query):
            scores |= stop_word_scores(query, index.texts())
        if project.settings.semantic:
            from gemmamem.recall.semantic import similarities

            scores = _blend(scores, similarities(project, query, index.texts()))
        expired = index.expired(project.today)
        rows = [row for row in best_first(scores) if row not in expired]
        return index.memories(rows[: DEFAULT_LIMIT if limit is None else limit])

    return with_index(project, stores, best)


def by_category(memories: Sequence[Memory]) -> list[Memory]:
    return sorted(memories, key=_category_order)


def block(
    memories: Sequence[Memory],
    *,
    ranked: bool,
    budget: int | None = None,
    limit: int | None = None,
    text: Callable[[Memory], str] = full_text,
) -> MemoryContext:
    """Lay out the memories that fit the budget and the limit.

    If `ranked`, the first ones are chosen, and stay in order. Otherwise they come in merge order,
    are chosen pinned first, then nearest, then newest, and are laid out by category.
    """
    order = range(len(memories)) if ranked else _by_worth(memories)
    most = len(order) if limit is None else min(limit, len(order))
    line = cache(lambda position: _line(memories[position], text))

    @cache
    def with_best(number: int) -> MemoryContext:
        chosen = sorted(order[:number])
        if not ranked:
            chosen.sort(key=lambda position: _category_order(memories[position]))
        lines = [(memories[position].category, line(position)) for position in chosen]
        left_out = len(order) - number
        return MemoryContext(
            context=_text(lines, left_out, ranked),
            memories=[memories[position] for position in chosen],
            left_out=left_out,
        )

    def too_long(number: int) -> bool:
        return budget is not None and estimate_tokens(with_best(number).context) > budget

    if budget is not None:  # A cheap upper bound first: count the texts without their layout.
        texts = [memories[position].text for position in order[:most]]
        most = bisect_right(
            range(1, most + 1), budget, key=lambda n: estimate_tokens("".join(texts[:n]))
        )
    if not too_long(most):
        return with_best(most)
    return with_best(max(bisect_left(range(most), True, key=too_long) - 1, 0))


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


def _category_order(memory: Memory) -> tuple[bool, str | None]:
    return memory.category is None, memory.category


def _by_worth(memories: Sequence[Memory]) -> list[int]:
    """Return their positions, the worthiest first."""
    worth: list[tuple[bool, int, str, int]] = []
    for nearness, (_, group) in enumerate(groupby(memories, attrgetter("file"))):
        members = list(group)
        dates = effective_dates([memory.created for memory in members])
        pinned = [memory.pinned for memory in members]
        worth += zip(pinned, repeat(nearness), dates, range(len(worth), len(memories)))
    return [position for _, _, _, position in sorted(worth, reverse=True)]


def _line(memory: Memory, text: Callable[[Memory], str]) -> str:
    date = f" ({memory.created[:10]})" if memory.created else ""
    return f"- {escape(text(memory))}{date}"


def _text(memories: Sequence[tuple[str | None, str]], left_out: int, ranked: bool) -> str:
    """Return the text of a block, from each memory's category and line."""
    lines = [RECALL_TITLE]
    for category, group in groupby(memories, lambda pair: "" if ranked else pair[0] or NO_CATEGORY):
        lines += ["", f"{category}:"] if category else [""]
        lines += [line for _, line in group]
    if left_out:
        lines += ["", f"({count(left_out, 'memory')} left out.)"]
    elif not memories:
        lines += ["", "(No memory matches.)" if ranked else "(No memories yet.)"]
    return "\n".join(lines) + "\n"
