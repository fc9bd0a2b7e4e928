"""Adds facts to a store."""

from collections.abc import Sequence
from datetime import datetime

from gemmamem import limits
from gemmamem.errors import RefusedError
from gemmamem.memories import inserting
from gemmamem.memories.transaction import Transaction
from gemmamem.memory import AddResult, Memory
from gemmamem.places.project import Project
from gemmamem.places.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import Store
from gemmamem.text.credentials import find_credentials, refuse_credentials
from gemmamem.text.entries import Entry
from gemmamem.text.facts import clean_category, clean_fact
from gemmamem.text.similarity import most_similar
from gemmamem.text.stamps import Stamp, format_time

#: Past this many facts at once, nobody reads the hints, and their cost would be quadratic.
MOST_WITH_HINTS = 50


def vetted(fact: str, stamp: Stamp, *, allow_secret: bool) -> Stamp:
    """Refuse a credential, or else return the stamp that says whether one was allowed."""
    if not allow_secret:
        refuse_credentials(fact)
    return stamp._replace(allowed=allow_secret and bool(find_credentials(fact)))


def new_entry(
    text: str, category: str | None, *, pin: bool = False, allow_secret: bool = False
) -> Entry:
    """Return the entry for a fact given now, or refuse it."""
    fact = clean_fact(text)
    refuse_credentials(category or "")
    stamp = Stamp(format_time(datetime.now()), clean_category(category), pinned=pin)
    return Entry.from_fact(fact, vetted(fact, stamp, allow_secret=allow_secret))


def new_entries(
    texts: Sequence[str], category: str | None, *, pin: bool, allow_secret: bool
) -> list[Entry]:
    entries = []
    for number, text in enumerate(texts, 1):
        try:
            entries.append(new_entry(text, category, pin=pin, allow_secret=allow_secret))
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
) -> list[AddResult]:
    store = access.routed(project, route, dry_run=dry_run)
    with Transaction(project, "add", [store], dry_run=dry_run) as transaction:
        if on_demand:
            plan = inserting.plan(project, store, archived=entries)
        else:
            entries = _revived(store, entries)
            plan = inserting.plan(project, store, entries, spare=[e.id for e in entries[-1:]])
        transaction.write(plan.writes)
        memories = inserting.locate(store, [entry.id for entry in entries])
        evicted = inserting.locate(store, [entry.id for entry in plan.evicted])
    new = set(map(id, plan.new))
    for entry, memory in zip(entries, memories, strict=True):
        wanted = entry.stamp
        unmet = wanted.pinned > memory.pinned or wanted.category not in (None, memory.category)
        if unmet and id(entry) not in new:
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
            diff="".join(changed.diff() for changed in transaction.changed) if dry_run else None,
        )
        for entry, memory, similar in zip(
            entries, memories, _similar(project, store, memories), strict=True
        )
    ]


def _revived(store: Store, entries: Sequence[Entry]) -> list[Entry]:
    """A fact that returns from the archive keeps its wording and labels, with today's date."""
    archived = {entry.id: entry for entry in store.archive.entries()}

    def merged(new: Entry, old: Entry) -> Entry:
        category, pinned = new.stamp.category or old.stamp.category, new.stamp.pinned
        stamp = new.stamp._replace(category=category, pinned=pinned or old.stamp.pinned)
        return old.restamped(stamp._replace(unknown=old.stamp.unknown))

    return [merged(e, archived[e.id]) if e.id in archived else e for e in entries]


def _similar(project: Project, store: Store, memories: list[Memory]) -> list[list[Memory]]:
    if len(memories) > MOST_WITH_HINTS:
        return [[] for _ in memories]
    others = [] if store.active.scope == "user" else access.visible(project)
    stores = [store, *(other for other in others if other.key != store.key)]
    stores = [other for other in stores if other is store or other.active.size() < limits.MIB]
    lists = [memory_list for _, memory_list in access.readable(project, stores)]
    held = [
        (memory_list, entry, n)
        for memory_list in lists
        for n, entry in enumerate(memory_list.entries())
    ]
    found = []
    for number, memory in enumerate(memories):
        later = {other.id for other in memories[number:]}  # A fact replaces only earlier ones.
        rest = [h for h in held if h[1].id not in later or h[0] is not store.active]
        positions = most_similar(memory.text, [entry.text for _, entry, _ in rest])
        found.append([rest[n][0].memory(*rest[n][1:]) for n in positions])
    return found
