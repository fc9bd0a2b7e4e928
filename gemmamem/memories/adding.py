"""Adds facts to a store, replaces the memories that they outdate, and finds similar ones."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from itertools import accumulate, chain
from typing import TYPE_CHECKING

from gemmamem import limits
from gemmamem.credentials import find_credentials, refuse_credentials
from gemmamem.errors import RefusedError
from gemmamem.language.similarity import Vocabulary, most_similar
from gemmamem.markdown.entry import Entry, Splice, clean_fact
from gemmamem.markdown.labels import Labels
from gemmamem.markdown.stamps import Stamp, format_time, has_expired
from gemmamem.memories import lookup, planning
from gemmamem.memories.lookup import Match
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import AddResult, Memory
from gemmamem.project.project import Project
from gemmamem.project.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store

if TYPE_CHECKING:
    from gemmamem.memories.lookup import Match, Query

#: Past this many facts at once, nobody reads the hints.
MOST_WITH_HINTS = 50


def vetted(fact: str, stamp: Stamp, *, allow_secret: bool) -> Stamp:
    """Refuse a credential, or else return the stamp that says whether one was allowed."""
    if not allow_secret:
        refuse_credentials(fact)
        refuse_credentials(" ".join(stamp.cues))
    return stamp._replace(allowed=allow_secret and bool(find_credentials(fact)))


def new_entries(texts: Sequence[str], labels: Labels, *, allow_secret: bool) -> list[Entry]:
    """Return the entries for facts given now, or refuse them all."""
    now, entries = datetime.now(), []
    stamp = labels.on(Stamp(format_time(now)), now)
    for number, text in enumerate(texts, 1):
        try:
            fact = clean_fact(text)
            entries.append(Entry.from_fact(fact, vetted(fact, stamp, allow_secret=allow_secret)))
        except RefusedError as error:
            if len(texts) == 1:
                raise
            raise error.framed(f"Fact {number}: ", " None was saved.") from None
    return entries


def add(
    project: Project,
    route: Route,
    entries: Sequence[Entry],
    *,
    on_demand: bool = False,
    dry_run: bool = False,
    replaces: "Query | None" = None,
) -> list[AddResult]:
    old: list[Match] = []
    with ExitStack() as stack:
        if replaces:
            if len(entries) != 1:
                raise RefusedError("Only a single fact can replace memories.")
            outdated = _holding_outdated(project, route, replaces, dry_run=dry_run)
            transaction, store, old = stack.enter_context(outdated)
            if route._replace(user=None) == Route():
                entries = [inheriting(entries[0], old)]
                on_demand = on_demand or old[0].memory.archived
            plan = _replacement_plan(project, store, entries[0], old, archived=on_demand)
        else:
            store = access.routed(project, route, dry_run=dry_run)
            transaction = stack.enter_context(Transaction(project, "add", [store], dry_run=dry_run))
            entries, plan = _plan(project, store, entries, on_demand)
        became = {match.entry.id: entries[0].id for match in old}
        transaction.write(plan.writes, became=became, saved={store: entries})
        memories = planning.locate(store, entries)
        evicted = planning.locate(store, plan.evicted)
    new = set(map(id, plan.new))
    for entry, memory in zip(entries, memories, strict=True):
        if entry.stamp.has_expired(project.today):
            project.warn(f"{memory.id} has expired already: its last day was {entry.stamp.until}.")
        if id(entry) not in new and _lacks_labels(memory, entry.stamp):
            project.warn(
                f"{memory.id} is a duplicate, and keeps its labels. Edit it to change them."
            )
    last = plan.new[-1] if plan.new else None
    return [
        AddResult(
            status="added" if id(entry) in new else "duplicate",
            memory=memory,
            evicted=evicted if entry is last else [],
            similar=similar,
            replaced=[match.memory for match in old],
            diff="".join(changed.diff() for changed in transaction.changed) if dry_run else None,
        )
        for entry, memory, similar in zip(
            entries, memories, similar_memories(project, store, memories), strict=True
        )
    ]


def _plan(
    project: Project, store: Store, entries: Sequence[Entry], on_demand: bool
) -> tuple[list[Entry], planning.Plan]:
    """An archived or expired fact comes back with its wording and labels, dated today."""
    held = [(m, e) for m in (store.archive, store.active) for e in m.duplicates_of(entries)]
    expired = {e.key: (m, e) for m, e in held if e.stamp.has_expired(project.today)}
    dormant = {} if on_demand else {e.key: e for m, e in held if m.archived}
    dormant |= {key: entry for key, (_, entry) in expired.items()}
    entries = [
        planning.renewed(dormant[e.key], e.stamp) if e.key in dormant else e for e in entries
    ]
    if on_demand:
        plan = planning.plan(project, store, archived=entries)
    else:
        plan = planning.plan(project, store, entries, spare=[e.key for e in entries[-1:]])
    arriving, evicted = ({entry.key for entry in group} for group in (plan.new, plan.evicted))
    for entry in entries:
        if entry.key in expired and entry.key not in arriving | evicted:
            memory_list, old = expired.pop(entry.key)
            plan.writes.insert(0, (memory_list, Splice(replace=[(old, entry)])))
            plan.new.append(entry)
    return entries, plan


def _lacks_labels(memory: Memory, wanted: Stamp) -> bool:
    pairs: list[tuple[object, object]] = [
        (wanted.pinned, memory.pinned),
        (wanted.category, memory.category),
    ]
    pairs += [(wanted.until, memory.expires), (wanted.cues, memory.cues)]
    return any(asked and asked != held for asked, held in pairs)


@contextmanager
def _holding_outdated(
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


def _replacement_plan(
    project: Project, store: Store, entry: Entry, old: Sequence[Match], *, archived: bool
) -> planning.Plan:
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
        return planning.Plan(lookup.removals(old), [], [])
    if staying:
        memory_list, expired = staying[0]
        renewal = Splice(replace=[(expired, planning.renewed(expired, entry.stamp))])
        return planning.Plan([(memory_list, renewal), *lookup.removals(old)], [entry], [])
    if not here and archived:
        writes = [planning.to_archive(project, store, [entry]), *lookup.removals(old)]
        return planning.Plan(writes, [entry], [])
    if not here:
        added = planning.plan(project, store, [entry], spare=[entry.key])
        rest = [m for m in old if m.store is not store or m.entry.key != entry.key]
        return added._replace(writes=[*added.writes, *lookup.removals(rest)])
    first = min(here, key=lambda match: match.memory.line or 0)
    writes = [(destination, Splice(replace=[(first.entry, entry)]))]
    writes += lookup.removals([match for match in old if match is not first])
    twins = [e for e in store.archive.entries() if e.key == entry.key and id(e) not in leaving]
    return planning.Plan([*writes, (store.archive, Splice(remove=twins))], [entry], [])


def similar_memories(project: Project, store: Store, added: Sequence[Memory]) -> list[list[Memory]]:
    """Return the like memories of each one that was just added to `store`."""
    if len(added) > MOST_WITH_HINTS:
        return [[] for _ in added]
    lists = _lists(project, store)
    wordings = [memory_list.wordings() for memory_list in lists]
    texts, starts = list(chain(*wordings)), [0, *accumulate(map(len, wordings))]

    def at(position: int) -> tuple[MemoryList, Memory]:
        number = bisect_right(starts, position) - 1
        return lists[number], lists[number].memory_at(position - starts[number])

    def may_be_hint(later: set[str], position: int) -> bool:
        memory_list, memory = at(position)
        is_later = memory.id in later and memory_list is store.active
        return not is_later and not has_expired(memory.expires, project.today)

    found = []
    with store.kept(Vocabulary) as vocabulary:
        for number, memory in enumerate(added):
            wanted = partial(may_be_hint, {other.id for other in added[number:]})
            positions = most_similar(memory.text, texts, wanted, vocabulary)
            found.append([at(position)[1] for position in positions])
    return found


def _lists(project: Project, store: Store) -> list[MemoryList]:
    others = [] if store.active.scope == "user" else access.visible(project)
    small = (s for s in others if s.key != store.key and s.active.size() < limits.MIB)
    return [memory_list for _, memory_list in access.readable(project, [store, *small])]
