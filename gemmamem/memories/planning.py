"""Plans the edits by which entries enter a store.

Duplicates stay out, and over the limit the oldest memories are evicted to the archive.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from gemmamem.disk.paths import real
from gemmamem.markdown.entry import Entry, Splice, merge_duplicates, merged_stamp, oldest_first
from gemmamem.markdown.moments import from_folder
from gemmamem.markdown.stamps import Stamp
from gemmamem.memories import lookup
from gemmamem.memories.lookup import Match
from gemmamem.model.core import SHARED, Memory
from gemmamem.project.project import Project
from gemmamem.stores.interface import ListSplice, MemoryList, Store


class Plan(NamedTuple):
    """The edits to make, and what they will do."""

    writes: list[ListSplice]
    new: list[Entry]  # Those that the store, or its active list, did not have.
    evicted: list[Entry]


def plan(
    project: Project,
    store: Store,
    active: Sequence[Entry] = (),
    archived: Sequence[Entry] = (),
    *,
    spare: Collection[str] = (),
    restamp: bool = False,
) -> Plan:
    """Plan to put entries on each list. One that is to be active leaves the archive.

    The keys in `spare` are not evicted. With `restamp`, a duplicate hands over its stamp. The
    caller holds the store.
    """
    in_active = _duplicates_in(store.active, [*active, *archived])
    new = _unknown(active, in_active)
    in_archive = _duplicates_in(store.archive, [*new, *archived])
    new_archived = _unknown(archived, [*in_active, *new, *in_archive])

    # The limit may evict new entries too, which then go straight to the archive.
    evicted = _over_limit(project, store, new, spare) if new else []
    evicted_set, new_keys = set(evicted), {entry.key for entry in new}
    appended = [entry for entry in new if entry not in evicted_set]
    removed = [entry for entry in evicted if entry.key not in new_keys]

    restamped = _restamps([e for e in in_active if e not in evicted_set], active) if restamp else []
    for_archive = _unknown(archived, in_active) if restamp else new_archived
    appended_keys = {entry.key for entry in appended}
    unarchived = [entry for entry in in_archive if entry.key in appended_keys]
    writes = [
        to_archive(project, store, [*for_archive, *evicted]),
        (store.active, Splice(appended, removed, restamped)),
        (store.archive, Splice(remove=unarchived)),
    ]
    return Plan(writes, [*new, *new_archived], evicted)


def to_archive(project: Project, store: Store, entries: Sequence[Entry]) -> ListSplice:
    """Plan to copy entries into the archive."""
    old = _duplicates_in(store.archive, entries)
    file, archive = store.active.path, store.archive.path
    is_linked = entries and file and file.is_symlink() and store.active.scope not in SHARED
    if is_linked and file and archive and not archive.is_symlink():
        folder = real(file).parent
        if folder != real(archive).parent:
            project.warn(
                f"{store.active.name} is a link into {project.show(folder)}, and its archive lies "
                f"outside that folder. To keep them together, move {store.archive.name} there and "
                "link it too."
            )
    return store.archive, Splice(_unknown(entries, old), (), _restamps(old, entries))


def locate(store: Store, entries: Sequence[Entry]) -> list[Memory]:
    """Return the store's memory for each of `entries`, an active one by preference."""
    found = {entry.key: memory for entry, memory in reversed(store.active.find(entries))}
    rest = [entry for entry in entries if entry.key not in found]
    found |= {entry.key: memory for entry, memory in reversed(store.archive.find(rest))}
    return [found[entry.key] for entry in entries]


def with_patterns_for(project: Project, memory_list: MemoryList, entry: Entry) -> Entry:
    """Return `entry` with a `when` that was just given made relative to the list's folder."""
    base = memory_list.base
    is_ambiguous = entry.stamp.when and base and project.root.joinpath(*base, *base).exists()
    return entry if is_ambiguous else from_folder(entry, project.root.as_posix(), base)


def with_earlier_labels(
    project: Project, store: Store, entries: Sequence[Entry], *, on_demand: bool
) -> list[Entry]:
    """Give each fact that is archived or expired its old wording and labels, dated today."""
    archived = _duplicates_in(store.archive, entries)
    dormant = {} if on_demand else {entry.key: entry for entry in archived}
    for entry in (*archived, *_duplicates_in(store.active, entries)):
        if entry.stamp.has_expired(project.today):
            dormant[entry.key] = entry
    return [_renewed(dormant[e.key], e.stamp) if e.key in dormant else e for e in entries]


def plan_addition(
    project: Project, store: Store, entries: Sequence[Entry], *, on_demand: bool
) -> Plan:
    """Plan to add facts. One whose duplicate has expired renews that where it stands."""
    if on_demand:
        insertion = plan(project, store, archived=entries)
    else:
        insertion = plan(project, store, entries, spare=[entry.key for entry in entries[-1:]])
    moving = {entry.key for entry in (*insertion.new, *insertion.evicted)}
    expired = {
        old.key: (memory_list, old)
        for memory_list in (store.archive, store.active)
        for old in _duplicates_in(memory_list, entries)
        if old.stamp.has_expired(project.today) and old.key not in moving
    }
    renewals: list[ListSplice] = []
    renewing = []
    for entry in entries:
        if entry.key in expired:
            memory_list, old = expired.pop(entry.key)
            renewals.append((memory_list, Splice(replace=[(old, entry)])))
            renewing.append(entry)
    return Plan([*renewals, *insertion.writes], [*insertion.new, *renewing], insertion.evicted)


def plan_replacement(
    project: Project, store: Store, entry: Entry, old: Sequence[Match], *, archived: bool
) -> Plan:
    """Plan for a fact to replace `old`. It takes the place of the first that is on its list."""
    destination = store.archive if archived else store.active
    here = [m for m in old if m.memory_list is destination and m.entry.under == entry.under]
    leaving = {id(match.entry) for match in old}
    staying = [
        (memory_list, other)
        for memory_list in (store.active, destination)
        for other in memory_list.entries()
        if other.key == entry.key and id(other) not in leaving
    ]
    for memory_list, twin in staying:
        if not twin.stamp.has_expired(project.today):
            labelled = twin.restamped(inheriting(twin.stamp, entry.stamp))
            labelling = Splice(replace=[] if labelled == twin else [(twin, labelled)])
            return Plan([(memory_list, labelling), *lookup.removals(old)], [], [])
    if staying:
        memory_list, expired = staying[0]
        renewal = Splice(replace=[(expired, _renewed(expired, entry.stamp))])
        return Plan([(memory_list, renewal), *lookup.removals(old)], [entry], [])
    if not here and archived:
        writes = [to_archive(project, store, [entry]), *lookup.removals(old)]
        return Plan(writes, [entry], [])
    if not here:
        added = plan(project, store, [entry], spare=[entry.key])
        rest = [m for m in old if m.store is not store or m.entry.key != entry.key]
        return added._replace(writes=[*added.writes, *lookup.removals(rest)])
    first = min(here, key=lambda match: match.memory.line or 0)
    writes = [(destination, Splice(replace=[(first.entry, entry)]))]
    writes += lookup.removals([match for match in old if match is not first])
    twins = [e for e in store.archive.entries() if e.key == entry.key and id(e) not in leaving]
    return Plan([*writes, (store.archive, Splice(remove=twins))], [entry], [])


def inheriting(stamp: Stamp, other: Stamp) -> Stamp:
    """Return `stamp` with the category, pin and `when` of `other`, where it has none."""
    stamp = stamp._replace(
        category=stamp.category or other.category,
        pinned=stamp.pinned or other.pinned,
        when=stamp.when or other.when,
    )
    return stamp._replace(created=stamp.created or other.created) if stamp.needs_date else stamp


def _renewed(old: Entry, new: Stamp) -> Entry:
    """Return `old` with the stamp `new`, which inherits any label but the expiry."""
    was = old.stamp
    stamp = inheriting(new, was)._replace(cues=new.cues or was.cues, unknown=was.unknown)
    return old.restamped(stamp)


def _duplicates_in(memory_list: MemoryList, entries: Collection[Entry]) -> list[Entry]:
    return [found.entry for found in memory_list.find(entries)]


def _restamps(stored: Sequence[Entry], arriving: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Pair each stored duplicate of an arriving entry with itself under a stamp for both."""
    twins = {entry.key: entry for entry in merge_duplicates(arriving)}
    new = [(e, e.restamped(merged_stamp(e, twins[e.key]))) for e in stored if e.key in twins]
    return [(old, entry) for old, entry in new if old != entry]


def _unknown(entries: Iterable[Entry], known: Iterable[Entry]) -> list[Entry]:
    """Return one entry for each that is not `known`, with the labels of all its copies."""
    keys = {entry.key for entry in known}
    return [entry for entry in merge_duplicates(entries) if entry.key not in keys]


def _over_limit(
    project: Project, store: Store, incoming: list[Entry], spare: Collection[str]
) -> list[Entry]:
    """Return the entries to evict so that `incoming` fits, and warn if too few may go."""
    limit, memory_list = project.settings.limit, store.active
    if not limit or memory_list.count() + len(incoming) <= limit:
        return []
    entries = [*memory_list.entries(), *incoming]
    excess = max(len(entries) - limit, 0)
    shared = memory_list.scope in SHARED
    oldest = () if shared else oldest_first(entries)
    evicted = list(islice((entry for entry in oldest if entry.key not in spare), excess))
    if len(evicted) < excess:
        reason = (
            "it belongs to the team"
            if shared
            else "pinned memories stay, as do those that just came"
        )
        project.warn(
            f"{memory_list.name} is over the limit of {limit} memories, and {reason}. "
            "Archive some to make room."
        )
    return evicted
