"""Lists and counts memories."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from gemmamem.errors import RefusedError
from gemmamem.memory import Memory
from gemmamem.model import Stats
from gemmamem.places import discovery
from gemmamem.places.project import Project
from gemmamem.stores import access
from gemmamem.text.entries import effective_dates
from gemmamem.text.facts import clean_category
from gemmamem.text.stamps import format_time
from gemmamem.text.tokens import estimate_tokens


class Filters(NamedTuple):
    scope: str | None = None
    category: str | None = None
    source: str | None = None
    archived: bool = False
    older_than: str | None = None


def memories(project: Project, filters: Filters, *, all: bool, user: str | None) -> list[Memory]:
    scope, _, source, archived, older_than = filters
    category = clean_category(filters.category)
    if source not in (None, "explicit", "automatic"):
        raise RefusedError("The source must be explicit or automatic.")
    stores = access.visible(project, all=all, user=user, scope=scope)
    return [
        memory
        for _, memory_list in access.readable(project, stores, archived=archived)
        for memory in _older(memory_list.memories(), older_than)
        if category in (None, memory.category) and source in (None, memory.source)
    ]


def _older(memories: list[Memory], age: str | None) -> list[Memory]:
    if age is None:
        return memories
    from gemmamem.text.dates import parse_past

    limit = format_time(parse_past(age, datetime.now()))
    dates = effective_dates([memory.created for memory in memories])
    return [memory for memory, date in zip(memories, dates, strict=True) if date < limit]


def stats(project: Project, *, all: bool = False, user: str | None = None) -> Stats:
    if user is None:  # This comes first, so that two parsed copies of a file are never held.
        from gemmamem.context.merged_text import total_tokens

        sources = discovery.tree(project) if all else discovery.chain(project)
        tokens = total_tokens(project, sources)
    stores = access.visible(project, all=all, user=user)
    lists = [memory_list for _, memory_list in access.readable(project, stores)]
    active = [entry for memory_list in lists for entry in memory_list.entries()]
    archives = access.readable(project, stores, archived=True)
    automatic = sum(entry.stamp.auto for entry in active)
    categories = Counter(entry.stamp.category for entry in active if entry.stamp.category)
    if user is not None:
        tokens = estimate_tokens("".join(f"- {entry.text}\n" for entry in active))
    return Stats(
        total=len(active),
        explicit=len(active) - automatic,
        automatic=automatic,
        archived=sum(len(memory_list.entries()) for _, memory_list in archives),
        by_category=dict(categories.most_common()),
        by_scope=dict(Counter(m.scope for m in lists for _ in m.entries())),
        tokens=tokens,
        limit=project.settings.limit,
    )
