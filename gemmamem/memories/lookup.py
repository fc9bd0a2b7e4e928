"""Finds memories by id: in the chain, then its archives, then the tree."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gemmamem.disk.paths import PathLike, identity
from gemmamem.errors import AmbiguousError, NotFoundError
from gemmamem.model import Memory
from gemmamem.places.project import Project
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store, holding
from gemmamem.text.entries import Entry


class Query(NamedTuple):
    ids: Sequence[str]
    in_: PathLike | None = None  # FILE, or FILE:LINE.
    user: str | None = None
    everywhere: bool = False
    archives_first: bool = False


class Match(NamedTuple):
    store: Store
    memory_list: MemoryList
    entry: Entry
    memory: Memory


class Found(NamedTuple):
    matches: list[Match]
    stores: list[Store]  # All that are held.


@contextmanager
def found(project: Project, query: Query, also: Store | None = None) -> Iterator[Found]:
    """Hold the stores that matter, and `also`, and yield the matches of every id."""
    prefixes = [_prefix(id) for id in query.ids]
    chain = access.visible(project, user=query.user)
    beyond: list[Store] = []
    searched = query.user is not None
    while True:
        if not searched and (query.everywhere or query.in_ is not None):
            beyond, searched = _holders(project, chain, prefixes), True
        near, far = (
            [also if also and also.key == s.key else s for s in g] for g in (chain, beyond)
        )
        stores = list(dict.fromkeys([*near, *far, *([also] if also else [])]))
        with holding(stores):
            matches = [_matches(project, [near, far], prefix, query) for prefix in prefixes]
            if all(matches):
                unique = {
                    (m.memory_list, m.memory.line, m.entry): m for group in matches for m in group
                }
                yield Found(list(unique.values()), stores)
                return
        if searched:
            where = f" in {query.in_}" if query.in_ is not None else ""
            raise NotFoundError(
                f"No memory{where} has the id {prefixes[matches.index([])]}. "
                "List the memories to see their ids; an edit gives a memory a new one."
            )
        beyond, searched = _holders(project, chain, prefixes), True


def _prefix(id: str) -> str:
    if not re.fullmatch("[0-9a-f]{4,8}", prefix := id.strip().lower()):
        raise NotFoundError("That is no id: an id is 8 hex digits, and its first 4 will do.")
    return prefix


def _holders(project: Project, chain: Sequence[Store], prefixes: Sequence[str]) -> list[Store]:
    near = {store.key for store in chain}
    stores = [store for store in access.visible(project, all=True) if store.key not in near]
    holders = (
        store
        for archived in (False, True)
        for store, memory_list in access.readable(project, stores, archived=archived)
        if any(entry.id.startswith(tuple(prefixes)) for entry in memory_list.entries())
    )
    return list(dict.fromkeys(holders))


def _matches(project: Project, groups: list[list[Store]], prefix: str, query: Query) -> list[Match]:
    matches: list[Match] = []
    for stores in groups:
        for archived in (query.archives_first, not query.archives_first):
            if matches and not query.everywhere:
                break
            tier = [
                Match(store, memory_list, entry, memory_list.memory(entry, position))
                for store, memory_list in access.readable(project, stores, archived=archived)
                for position, entry in enumerate(memory_list.entries())
                if entry.id.startswith(prefix)
            ]
            matches += [m for m in tier if query.in_ is None or _is_in(project, m, query.in_)]
    picked = query.everywhere or query.in_ is not None
    if len({match.entry.id for match in matches}) > 1 or (len(matches) > 1 and not picked):
        lines = [
            f"  {m.entry.id}  {m.memory_list.name}:{m.memory.line}  {m.entry.text}" for m in matches
        ]
        same = len({match.entry.id for match in matches}) == 1
        advice = "Pick one with --in FILE (or FILE:LINE)." if same else "Give more digits."
        raise AmbiguousError("\n".join([f"{prefix} matches several memories:", *lines, advice]))
    return matches


def _is_in(project: Project, match: Match, place: PathLike) -> bool:
    """Take the file as typed here, or as our own messages spell it."""
    name, line = re.findall(r"(?s)^(.*?)(?::(\d+))?$", str(place))[0]
    path = match.memory_list.path
    if path is None or (line and int(line) != match.memory.line):
        return False
    typed = project.folder / name
    return (
        identity(typed) == identity(path)
        if os.path.exists(typed)
        else name == match.memory_list.name
    )
