"""Moves memories to another file, into the archive, and back. A memory keeps its stamp."""

from collections.abc import Sequence

from gemmamem.errors import RefusedError
from gemmamem.memories import inserting, lookup
from gemmamem.memories.follow_up import after_change
from gemmamem.memories.lookup import Match, Query
from gemmamem.model import MoveResult
from gemmamem.places.project import Project
from gemmamem.places.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store, Write, write
from gemmamem.text.entries import Entry, Splice
from gemmamem.text.imports import gemini_imports


def move(project: Project, query: Query, route: Route) -> list[MoveResult]:
    """An archived memory goes to the destination's archive."""
    if route == Route():
        raise RefusedError("Say where to, with --scope, --for, --target or --user.")
    destination = access.routed(project, route)
    with lookup.found(project, query, destination) as (matches, _):
        moving = [match for match in matches if match.store is not destination]
        active, archived = (
            [m.entry for m in moving if m.memory_list.archived is a] for a in (False, True)
        )
        plan = inserting.plan(
            project, destination, active, archived, spare={e.id for e in active}, restamp=True
        )
        changed = write([*plan.writes, *removals(moving)])
        for match in moving:
            if gemini_imports(match.entry.body):
                project.warn(
                    f"{match.entry.id} has an @import, whose path now starts from its new file."
                )
        results = _results(destination, matches, plan.evicted)
    after_change(project, changed)
    return results


def archive(project: Project, query: Query) -> list[MoveResult]:
    with lookup.found(project, query) as (matches, _):
        active = [match for match in matches if not match.memory_list.archived]
        writes = [
            inserting.shelve(store, [m.entry for m in group])
            for store, group in _by_store(active).items()
        ]
        changed = write([*writes, *removals(active)])
        results = [_result(m, m.store.archive) for m in matches]
    after_change(project, changed)
    return results


def restore(project: Project, query: Query) -> list[MoveResult]:
    with lookup.found(project, query._replace(archives_first=True)) as (matches, _):
        groups, plans = _by_store(matches), {}
        writes: list[Write] = []
        for store, group in groups.items():
            entries = [match.entry for match in group]
            plans[store] = inserting.plan(project, store, entries, spare={e.id for e in entries})
            # The plan clears from the archive only what was not active as well.
            new = {entry.id for entry in plans[store].new}
            twins = [m for m in group if m.memory_list.archived and m.entry.id not in new]
            writes += [*plans[store].writes, *removals(twins)]
        changed = write(writes)
        results = [
            r for store in groups for r in _results(store, groups[store], plans[store].evicted)
        ]
    after_change(project, changed)
    return results


def removals(matches: Sequence[Match]) -> list[Write]:
    entries: dict[MemoryList, list[Entry]] = {}
    for match in matches:
        entries.setdefault(match.memory_list, []).append(match.entry)
    return [(memory_list, Splice(remove=leaving)) for memory_list, leaving in entries.items()]


def _by_store(matches: Sequence[Match]) -> dict[Store, list[Match]]:
    groups: dict[Store, list[Match]] = {}
    for match in matches:
        groups.setdefault(match.store, []).append(match)
    return groups


def _result(match: Match, memory_list: MemoryList) -> MoveResult:
    memory = memory_list.memory(*memory_list.by_id()[match.entry.id])
    return MoveResult(before=match.memory, memory=memory, evicted=[])


def _results(store: Store, matches: Sequence[Match], evicted: Sequence[Entry]) -> list[MoveResult]:
    memories = inserting.locate(store, [match.entry.id for match in matches])
    pushed = inserting.locate(store, [entry.id for entry in evicted])
    return [
        MoveResult(before=match.memory, memory=memory, evicted=pushed * (match is matches[-1]))
        for match, memory in zip(matches, memories, strict=True)
    ]
