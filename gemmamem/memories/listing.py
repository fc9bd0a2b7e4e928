"""Lists the memories that pass some filters."""

from datetime import datetime
from typing import NamedTuple

from gemmamem.errors import RefusedError
from gemmamem.markdown.entry import effective_dates
from gemmamem.markdown.labels import clean_category, parse_past
from gemmamem.markdown.stamps import format_time
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.stores import access


class Filters(NamedTuple):
    scope: str | None = None
    category: str | None = None
    source: str | None = None
    archived: bool = False
    older_than: str | None = None


def memories(project: Project, filters: Filters, *, all: bool, user: str | None) -> list[Memory]:
    category, source = clean_category(filters.category), filters.source
    if source not in (None, "explicit", "automatic"):
        raise RefusedError("The source must be explicit or automatic.")
    before = None
    if filters.older_than is not None:
        before = format_time(parse_past(filters.older_than, datetime.now()))
    stores = access.visible(project, all=all, user=user, scope=filters.scope)
    return [
        memory
        for _, memory_list in access.readable(project, stores, archived=filters.archived)
        for memory in _older(memory_list.memories(), before)
        if category in (None, memory.category) and source in (None, memory.source)
    ]


def _older(memories: list[Memory], before: str | None) -> list[Memory]:
    if before is None:
        return memories
    dates = effective_dates([memory.created for memory in memories])
    return [memory for memory, date in zip(memories, dates, strict=True) if date < before]
