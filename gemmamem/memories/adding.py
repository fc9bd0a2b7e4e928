"""Adds facts to a store, replaces the memories that they outdate, and finds similar ones."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import accumulate, chain

from gemmamem import limits
from gemmamem.credentials import find_credentials, refuse_credentials
from gemmamem.disk.reading import file_size
from gemmamem.errors import MemoryWarning, RefusedError
from gemmamem.language.similarity import Vocabulary, most_similar
from gemmamem.markdown.entry import Entry, clean_fact
from gemmamem.markdown.labels import Labels
from gemmamem.markdown.moments import rebased
from gemmamem.markdown.stamps import Stamp, format_time, has_expired
from gemmamem.memories import after_write, lookup, planning
from gemmamem.memories.lookup import Match
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import AddResult, Memory
from gemmamem.project.project import Project
from gemmamem.project.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store

#: Past this many facts at once, nobody reads the hints of similar memories.
_MOST_WITH_HINTS = 50


def add(
    project: Project,
    route: Route,
    entries: Sequence[Entry],
    *,
    on_demand: bool = False,
    dry_run: bool = False,
    replaces: lookup.Query | None = None,
) -> list[AddResult]:
    """Save `entries` as one change, update the documents, and say what became of each."""
    if replaces and len(entries) != 1:
        raise RefusedError("Only a single fact can replace memories.")
    with _transaction_for(project, route, replaces, dry_run=dry_run) as (transaction, store, old):
        entries = [planning.with_patterns_for(project, store.active, entry) for entry in entries]
        if not old:
            entries = planning.with_earlier_labels(project, store, entries, on_demand=on_demand)
            plan = planning.plan_addition(project, store, entries, on_demand=on_demand)
        else:
            entries = [_inheriting(project, store, entries[0], old)]
            if store is old[0].store and not store.active.find(entries):
                entries = [entries[0].with_under(old[0].entry.under)]
                on_demand = on_demand or (old[0].memory.archived and not route.names_file)
            plan = planning.plan_replacement(project, store, entries[0], old, archived=on_demand)
        became = {match.entry.id: entries[0].id for match in old}
        written = transaction.write(plan.writes, became=became, saved={store: entries})
        memories = planning.locate(store, entries)
        evicted = planning.locate(store, plan.evicted)
    after_write.follow_up(project, written)
    similar = _similar(project, store, memories)

    new = set(map(id, plan.new))
    for entry, memory in zip(entries, memories, strict=True):
        warn_if_expired(project, entry)
        if id(entry) not in new and _lacks_labels(memory, entry.stamp):
            cause = "is a duplicate, and keeps its labels. Edit it to change them."
            project.warn(MemoryWarning.about(memory.id, cause))
    last = plan.new[-1] if plan.new else None
    diff = "".join(staged.diff() for staged in transaction.staged.values()) if dry_run else None
    return [
        AddResult(
            status="added" if id(entry) in new else "duplicate",
            memory=memory,
            evicted=evicted if entry is last else [],
            similar=alike,
            replaced=[match.memory for match in old],
            diff=diff,
        )
        for entry, memory, alike in zip(entries, memories, similar, strict=True)
    ]


def new_entries(texts: Sequence[str], labels: Labels, *, allow_secret: bool) -> list[Entry]:
    """Return the entries for facts given now, or refuse them all."""
    now, entries = datetime.now(), []
    stamp = labels.on(Stamp(format_time(now)), now)
    for number, text in enumerate(texts, 1):
        try:
            fact = clean_fact(text)
            entries.append(
                Entry.from_fact(fact, checked_stamp(fact, stamp, allow_secret=allow_secret))
            )
        except RefusedError as error:
            if len(texts) == 1:
                raise
            raise error.framed(f"Fact {number}: ", " None was saved.") from None
    return entries


def checked_stamp(fact: str, stamp: Stamp, *, allow_secret: bool) -> Stamp:
    """Refuse a credential, or else return the stamp that says whether one was allowed."""
    if not allow_secret:
        refuse_credentials(fact)
        refuse_credentials(" ".join([*stamp.cues, *stamp.when]))
    return stamp._replace(allowed=allow_secret and bool(find_credentials(fact)))


def warn_if_expired(project: Project, entry: Entry) -> None:
    if entry.stamp.has_expired(project.today):
        cause = f"has expired already: its last day was {entry.stamp.until}."
        project.warn(MemoryWarning.about(entry.id, cause))


def _lacks_labels(memory: Memory, wanted: Stamp) -> bool:
    """Tell whether `memory` differs from a label that was asked for."""
    pairs: list[tuple[object, object]] = [
        (wanted.pinned, memory.pinned),
        (wanted.category, memory.category),
        (wanted.until, memory.expires),
        (wanted.cues, memory.cues),
        (wanted.when, memory.when),
    ]
    return any(asked and asked != present for asked, present in pairs)


@contextmanager
def _transaction_for(
    project: Project, route: Route, replaces: lookup.Query | None, *, dry_run: bool
) -> Iterator[tuple[Transaction, Store, list[Match]]]:
    """Yield a transaction, the store to add to, and the memories to replace.

    With no route, a fact goes where the first memory that it replaces is.
    """
    if not replaces:
        store = access.routed(project, route, dry_run=dry_run)
        with Transaction(project, "add", [store], dry_run=dry_run) as transaction:
            yield transaction, store, []
        return
    routed = access.routed(project, route, dry_run=dry_run) if route != Route() else None
    with lookup.found(project, replaces, "add", routed, dry_run=dry_run) as (transaction, matches):
        yield transaction, routed or matches[0].store, matches


def _inheriting(project: Project, store: Store, entry: Entry, old: Sequence[Match]) -> Entry:
    """Return `entry`, for `store`, with the category, pin and `when` of those that it replaces."""
    labels = old[0].entry.stamp._replace(when=(), pinned=any(m.entry.stamp.pinned for m in old))
    try:
        if not entry.stamp.when:
            moved = rebased(old[0].entry, old[0].memory_list.base, store.active.base)
            labels = labels._replace(when=moved.stamp.when)
    except RefusedError:
        cause = "lacks the old memory's `when`, which is for files outside its folder."
        project.warn(MemoryWarning.about(entry.id, cause))
    return entry.restamped(planning.inheriting(entry.stamp, labels))


def _similar(project: Project, store: Store, added: Sequence[Memory]) -> list[list[Memory]]:
    """Return the memories similar to each one that was just added to `store`."""
    if len(added) > _MOST_WITH_HINTS:
        return [[] for _ in added]
    lists = _lists_to_compare(project, store)
    search_texts = [memory_list.search_texts() for memory_list in lists]
    texts, starts = list(chain(*search_texts)), [0, *accumulate(map(len, search_texts))]

    def at(position: int) -> tuple[MemoryList, Memory]:
        number = bisect_right(starts, position) - 1
        return lists[number], lists[number].memory_at(position - starts[number])

    def may_be_hint(later: set[str], position: int) -> bool:
        memory_list, memory = at(position)
        is_later = memory.id in later and memory_list is store.active
        return not is_later and not has_expired(memory.expires, project.today)

    found = []
    with store.cached(Vocabulary) as vocabulary:
        for number, memory in enumerate(added):
            wanted = partial(may_be_hint, {other.id for other in added[number:]})
            positions = most_similar(memory.text, texts, wanted, vocabulary)
            found.append([at(position)[1] for position in positions])
    return found


def _lists_to_compare(project: Project, store: Store) -> list[MemoryList]:
    others = [] if store.active.scope == "user" else access.visible(project)
    small = (s for s in others if s.key != store.key and file_size(s.active.path) < limits.MIB)
    return [memory_list for _, memory_list in access.readable(project, [store, *small])]
