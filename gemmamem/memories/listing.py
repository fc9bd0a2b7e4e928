"""Lists and counts memories."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gemmamem.errors import RefusedError
from gemmamem.memory import Memory
from gemmamem.model import Stats
from gemmamem.places.project import Project
from gemmamem.stores import access
from gemmamem.stores.markdown import MarkdownList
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


class Tally(NamedTuple):
    stats: Stats
    by_file: Counter[Path | None]


def memories(project: Project, filters: Filters, *, all: bool, user: str | None) -> list[Memory]:
    scope, _, source, archived, older_than = filters
    category = clean_category(filters.category)
    if source not in (None, "explicit", "automatic"):
        raise RefusedError("The source must be explicit or automatic.")
    before = None
    if older_than is not None:
        from gemmamem.text.dates import parse_past

        before = format_time(parse_past(older_than, datetime.now()))
    stores = access.visible(project, all=all, user=user, scope=scope)
    return [
        memory
        for _, memory_list in access.readable(project, stores, archived=archived)
        for memory in _older(memory_list.memories(), before)
        if category in (None, memory.category) and source in (None, memory.source)
    ]


def _older(memories: list[Memory], before: str | None) -> list[Memory]:
    if before is None:
        return memories
    dates = effective_dates([memory.created for memory in memories])
    return [memory for memory, date in zip(memories, dates, strict=True) if date < before]


def tally(project: Project, *, all: bool = False, user: str | None = None) -> Tally:
    stores = access.visible(project, all=all, user=user)
    entries = {held: held.entries() for _, held in access.readable(project, stores)}
    active = [entry for group in entries.values() for entry in group]
    archives = access.readable(project, stores, archived=True)
    automatic = sum(entry.stamp.auto for entry in active)
    categories = Counter(entry.stamp.category for entry in active if entry.stamp.category)
    if user is None:
        from gemmamem.context.merged_text import total_tokens

        tokens = total_tokens(project, [held for held in entries if isinstance(held, MarkdownList)])
    else:
        tokens = estimate_tokens("".join(f"- {entry.text}\n" for entry in active))
    stats = Stats(
        total=len(active),
        explicit=len(active) - automatic,
        automatic=automatic,
        archived=sum(len(memory_list.entries()) for _, memory_list in archives),
        by_category=dict(categories.most_common()),
        by_scope=dict(Counter(held.scope for held, group in entries.items() for _ in group)),
        tokens=tokens,
        limit=project.settings.limit,
    )
    return Tally(stats, Counter({h.path: len(group) for h, group in entries.items() if group}))
