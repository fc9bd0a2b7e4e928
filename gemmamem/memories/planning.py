"""Plans how entries enter a store: duplicates stay out, and the oldest give way to the limit."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from gemmamem.disk.paths import real
from gemmamem.markdown.entry import Entry, Splice, joined, joined_stamp, oldest_first
from gemmamem.markdown.stamps import Stamp
from gemmamem.model.core import SHARED, Memory
from gemmamem.project.project import Project
from gemmamem.stores.interface import Store, Write


class Plan(NamedTuple):
    writes: list[Write]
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
    present = store.active.duplicates_of([*active, *archived])
    incoming = _unknown(active, present)
    evicted = _over_limit(project, store, incoming, spare) if incoming else []
    old = store.archive.duplicates_of([*incoming, *archived])
    on_demand = _unknown(archived, [*present, *incoming, *old])
    leaving, arriving = set(evicted), {entry.key for entry in incoming}
    staying = [entry for entry in incoming if entry not in leaving]
    revived = {entry.key for entry in staying}
    removed = [entry for entry in evicted if entry.key not in arriving]
    restamped = _restamps([e for e in present if e not in leaving], active) if restamp else []
    writes = [
        to_archive(
            project, store, [*(_unknown(archived, present) if restamp else on_demand), *evicted]
        ),
        (store.active, Splice(staying, removed, restamped)),
        (store.archive, Splice(remove=[entry for entry in old if entry.key in revived])),
    ]
    return Plan(writes, [*incoming, *on_demand], evicted)


def to_archive(project: Project, store: Store, entries: Sequence[Entry]) -> Write:
    """Plan to copy entries into the archive."""
    old = store.archive.duplicates_of(entries)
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


def renewed(old: Entry, new: Stamp) -> Entry:
    was = old.stamp
    stamp = new._replace(category=new.category or was.category, pinned=new.pinned or was.pinned)
    return old.restamped(stamp._replace(unknown=was.unknown, cues=new.cues or was.cues))


def _restamps(held: Sequence[Entry], arriving: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Pair each held duplicate of an arriving entry with itself under a stamp for both."""
    twins = {entry.key: entry for entry in joined(arriving)}
    new = [(e, e.restamped(joined_stamp(e, twins[e.key]))) for e in held if e.key in twins]
    return [(old, entry) for old, entry in new if old != entry]


def _unknown(entries: Iterable[Entry], known: Iterable[Entry]) -> list[Entry]:
    """Return one entry for each that is not `known`, with the labels of all its copies."""
    keys = {entry.key for entry in known}
    return [entry for entry in joined(entries) if entry.key not in keys]


def _over_limit(
    project: Project, store: Store, incoming: list[Entry], spare: Collection[str]
) -> list[Entry]:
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


def locate(store: Store, entries: Sequence[Entry]) -> list[Memory]:
    """Return the store's memory for each of `entries`, an active one by preference."""
    found = store.active.located(entries)
    found |= store.archive.located([entry for entry in entries if entry.key not in found])
    return [found[entry.key] for entry in entries]
