"""Moves memories to another file, into the archive, and back. A memory keeps its stamp."""

from collections.abc import Sequence

from gemmamem.credentials import find_credentials
from gemmamem.errors import RefusedError
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.imports import gemini_imports
from gemmamem.markdown.moments import rebased
from gemmamem.memories import after_write, lookup, planning
from gemmamem.memories.lookup import Match, Query, removals
from gemmamem.model.core import SHARED
from gemmamem.model.reports import MoveResult
from gemmamem.project.project import Project
from gemmamem.project.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store, Write


def move(project: Project, query: Query, route: Route, *, keep: bool = False) -> list[MoveResult]:
    """Move memories to the store that `route` names.

    An archived memory goes to the destination's archive. `keep` drops the `auto` mark.
    """
    if route == Route():
        raise RefusedError("Say where to.", remedy="one-destination")
    destination = access.routed(project, route)
    with lookup.found(project, query, "move", destination) as (transaction, matches):
        moving = [match for match in matches if match.store is not destination]
        active: list[Entry] = []
        archived: list[Entry] = []
        for _, origin, entry, _ in moving:
            arriving = rebased(entry, origin.base, destination.active.base)
            (archived if origin.archived else active).append(arriving)
        if destination.active.scope in SHARED:
            _refuse_credentials([m.entry for m in moving if m.memory.scope not in SHARED])
        if keep:
            active, archived = _without_auto_mark(active), _without_auto_mark(archived)
        plan = planning.plan(
            project, destination, active, archived, spare={e.key for e in active}, restamp=True
        )
        writes = [*plan.writes, *removals(moving)]
        written = transaction.write(writes, saved={destination: active + archived})
        for match in moving:
            if gemini_imports(match.entry.body):
                project.warn(
                    f"{match.entry.id} has an @import, whose path now starts from its new file."
                )
        results = _results(destination, matches, plan.evicted)
    after_write.follow_up(project, written)
    return results


def archive(project: Project, query: Query) -> list[MoveResult]:
    with lookup.found(project, query, "archive") as (transaction, matches):
        active = [match for match in matches if not match.memory_list.archived]
        writes = [
            planning.to_archive(project, store, [m.entry for m in group])
            for store, group in _by_store(active).items()
        ]
        written = transaction.write([*writes, *removals(active)])
        results = [_result(match, match.store.archive) for match in matches]
    after_write.follow_up(project, written)
    return results


def restore(project: Project, query: Query) -> list[MoveResult]:
    query = query._replace(archives_first=True)
    with lookup.found(project, query, "restore") as (transaction, matches):
        groups, plans = _by_store(matches), {}
        writes: list[Write] = []
        for store, group in groups.items():
            entries = [match.entry for match in group]
            plans[store] = planning.plan(project, store, entries, spare={e.key for e in entries})
            # The plan clears from the archive only what was not active as well.
            new = {entry.key for entry in plans[store].new}
            twins = [m for m in group if m.memory_list.archived and m.entry.key not in new]
            writes += [*plans[store].writes, *removals(twins)]
        written = transaction.write(writes)
        results = []
        for store, group in groups.items():
            results += _results(store, group, plans[store].evicted)
    after_write.follow_up(project, written)
    return results


def _without_auto_mark(entries: Sequence[Entry]) -> list[Entry]:
    return [entry.restamped(entry.stamp._replace(auto=False)) for entry in entries]


def _refuse_credentials(entries: Sequence[Entry]) -> None:
    for entry in entries:
        found = find_credentials(" ".join([*entry.under, entry.text, entry.comment]))
        if found and not entry.stamp.allowed:
            raise RefusedError(
                f"{entry.id} holds what looks like {found[0].kind}, and may be committed there. "
                "Edit it out; if it is no secret, add `allowed` to the memory's stamp."
            )


def _by_store(matches: Sequence[Match]) -> dict[Store, list[Match]]:
    groups: dict[Store, list[Match]] = {}
    for match in matches:
        groups.setdefault(match.store, []).append(match)
    return groups


def _result(match: Match, memory_list: MemoryList) -> MoveResult:
    memory = memory_list.find([match.entry])[0].memory
    return MoveResult(before=match.memory, memory=memory, evicted=[])


def _results(store: Store, matches: Sequence[Match], evicted: Sequence[Entry]) -> list[MoveResult]:
    memories = planning.locate(store, [match.entry for match in matches])
    evicted_memories = planning.locate(store, evicted)
    return [
        MoveResult(
            before=match.memory,
            memory=memory,
            evicted=evicted_memories if match is matches[-1] else [],
        )
        for match, memory in zip(matches, memories, strict=True)
    ]
