"""Adds facts to a store."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from typing import TYPE_CHECKING

from gemmamem.errors import RefusedError
from gemmamem.memories import hints, inserting
from gemmamem.memories.transaction import Transaction
from gemmamem.memory import AddResult, Memory
from gemmamem.places.project import Project
from gemmamem.places.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import Store
from gemmamem.text.credentials import find_credentials, refuse_credentials
from gemmamem.text.entries import Entry, Splice
from gemmamem.text.facts import clean_fact
from gemmamem.text.labels import Labels
from gemmamem.text.stamps import Stamp, format_time

if TYPE_CHECKING:
    from gemmamem.memories.lookup import Match, Query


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
            from gemmamem.memories import replacing

            if len(entries) != 1:
                raise RefusedError("Only a single fact can replace memories.")
            outdated = replacing.outdated(project, route, replaces, dry_run=dry_run)
            transaction, store, old = stack.enter_context(outdated)
            if route._replace(user=None) == Route():
                entries = [replacing.inheriting(entries[0], old)]
                on_demand = on_demand or old[0].memory.archived
            plan = replacing.plan(project, store, entries[0], old, archived=on_demand)
        else:
            store = access.routed(project, route, dry_run=dry_run)
            transaction = stack.enter_context(Transaction(project, "add", [store], dry_run=dry_run))
            entries, plan = _plan(project, store, entries, on_demand)
        became = {match.entry.id: entries[0].id for match in old}
        transaction.write(plan.writes, became=became, saved={store: entries})
        memories = inserting.locate(store, entries)
        evicted = inserting.locate(store, plan.evicted)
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
            entries, memories, hints.similar(project, store, memories), strict=True
        )
    ]


def _plan(
    project: Project, store: Store, entries: Sequence[Entry], on_demand: bool
) -> tuple[list[Entry], inserting.Plan]:
    """An archived or expired fact comes back with its wording and labels, dated today."""
    held = [(m, e) for m in (store.archive, store.active) for e in m.duplicates_of(entries)]
    expired = {e.key: (m, e) for m, e in held if e.stamp.has_expired(project.today)}
    dormant = {} if on_demand else {e.key: e for m, e in held if m.archived}
    dormant |= {key: entry for key, (_, entry) in expired.items()}
    entries = [
        inserting.renewed(dormant[e.key], e.stamp) if e.key in dormant else e for e in entries
    ]
    if on_demand:
        plan = inserting.plan(project, store, archived=entries)
    else:
        plan = inserting.plan(project, store, entries, spare=[e.key for e in entries[-1:]])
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
