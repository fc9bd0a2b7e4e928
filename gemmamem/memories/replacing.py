"""Saves a fact and takes out those that it outdates, as one change."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gemmamem.memories import inserting, lookup
from gemmamem.memories.lookup import Match
from gemmamem.memories.transaction import Transaction
from gemmamem.places.project import Project
from gemmamem.places.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import Store
from gemmamem.text.entries import Entry, Splice


@contextmanager
def outdated(
    project: Project, route: Route, query: lookup.Query, *, dry_run: bool
) -> Iterator[tuple[Transaction, Store, list[Match]]]:
    """Yield the old memories, and the new one's store: with no route, that of the first."""
    routed = access.routed(project, route, dry_run=dry_run) if route != Route() else None
    with lookup.found(project, query, "add", routed, dry_run=dry_run) as (transaction, matches):
        yield transaction, routed or matches[0].store, matches


def inheriting(entry: Entry, old: Sequence[Match]) -> Entry:
    category = entry.stamp.category or old[0].entry.stamp.category
    pinned = entry.stamp.pinned or any(match.entry.stamp.pinned for match in old)
    stamp = entry.stamp._replace(category=category, pinned=pinned)
    return entry.restamped(stamp).with_under(old[0].entry.under)


def plan(
    project: Project, store: Store, entry: Entry, old: Sequence[Match], *, archived: bool
) -> inserting.Plan:
    """The fact takes the place of the first old memory on its list, if one is there."""
    destination = store.archive if archived else store.active
    here = [m for m in old if m.memory_list is destination and m.entry.under == entry.under]
    leaving = {id(match.entry) for match in old}
    staying = [
        (memory_list, other)
        for memory_list in (store.active, destination)
        for other in memory_list.entries()
        if other.key == entry.key and id(other) not in leaving
    ]
    if any(not other.stamp.has_expired(project.today) for _, other in staying):
        return inserting.Plan(lookup.removals(old), [], [])
    if staying:
        memory_list, expired = staying[0]
        renewal = Splice(replace=[(expired, inserting.renewed(expired, entry.stamp))])
        return inserting.Plan([(memory_list, renewal), *lookup.removals(old)], [entry], [])
    if not here and archived:
        writes = [inserting.to_archive(project, store, [entry]), *lookup.removals(old)]
        return inserting.Plan(writes, [entry], [])
    if not here:
        added = inserting.plan(project, store, [entry], spare=[entry.key])
        rest = [m for m in old if m.store is not store or m.entry.key != entry.key]
        return added._replace(writes=[*added.writes, *lookup.removals(rest)])
    first = min(here, key=lambda match: match.memory.line or 0)
    writes = [(destination, Splice(replace=[(first.entry, entry)]))]
    writes += lookup.removals([match for match in old if match is not first])
    twins = [e for e in store.archive.entries() if e.key == entry.key and id(e) not in leaving]
    return inserting.Plan([*writes, (store.archive, Splice(remove=twins))], [entry], [])
