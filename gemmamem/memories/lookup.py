"""Finds memories by id or whole text: in the chain, then its archives, then the tree."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gemmamem.credentials import REDACTED, redacted
from gemmamem.disk.paths import PathLike, identity
from gemmamem.errors import AmbiguousError, NotFoundError
from gemmamem.markdown.entry import Entry, Splice, id_prefixes, is_id, is_named, memory_key
from gemmamem.markdown.lines import one_line
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import Memory
from gemmamem.phrases import full_text, has_words
from gemmamem.project.project import Project
from gemmamem.stores import access
from gemmamem.stores.interface import ListSplice, MemoryList, Store


class Query(NamedTuple):
    """The ids to find, and where to look."""

    ids: Sequence[str]
    in_: PathLike | None = None  # FILE, or FILE:LINE.
    user: str | None = None
    everywhere: bool = False
    archives_first: bool = False
    all_copies: bool = False  # Several matches of one id are no reason to refuse.


class Match(NamedTuple):
    """A memory that was found, with the store and list that have it."""

    store: Store
    memory_list: MemoryList
    entry: Entry
    memory: Memory


@contextmanager
def found(
    project: Project,
    query: Query,
    action: str,
    also: Store | None = None,
    *,
    dry_run: bool = False,
    last: Sequence[Store] = (),
    elsewhere: Callable[[Transaction, str], bool] = lambda *_: False,
) -> Iterator[tuple[Transaction, list[Match]]]:
    """Yield a transaction on the stores that matter, and `also`, with the matches of every id.

    The stores of `last` are searched with the tree. `elsewhere` may answer for an id that no store
    has.
    """
    chain = access.visible(project, user=query.user)
    prefixes = tuple(prefix for id in query.ids for prefix in id_prefixes(id))
    beyond: list[Store] = []
    moving_to = also if action == "move" else None
    tree_searched = query.user is not None
    while True:
        if not tree_searched and (query.everywhere or query.in_ is not None):
            beyond, tree_searched = _stores_beyond_chain(project, chain, prefixes), True
        # One file must have one store object, or its edits would be staged twice.
        near, far = (
            [also if also and also.key == store.key else store for store in group]
            for group in (chain, [*beyond, *last])
        )
        stores = list(dict.fromkeys([*near, *far, *([also] if also else [])]))
        with Transaction(project, action, stores, dry_run=dry_run) as transaction:
            groups = {
                id: _matches(project, [near, far], id, query, moving_to, tree_searched)
                for id in query.ids
            }
            if tree_searched or all(groups.values()):
                for id in groups:
                    if not groups[id] and not elsewhere(transaction, id):
                        raise _not_found(project, near, id, query)
                unique = {
                    (match.memory_list, match.memory): match
                    for group in groups.values()
                    for match in group
                }
                yield transaction, list(unique.values())
                return
        beyond, tree_searched = _stores_beyond_chain(project, chain, prefixes), True


def one(project: Project, query: Query) -> Match:
    """Return the first match, without taking a lock."""
    with found(project, query, "", dry_run=True) as (_, matches):
        return matches[0]


def removals(matches: Sequence[Match]) -> list[ListSplice]:
    """Return the edits that take `matches` out of their lists."""
    entries: dict[MemoryList, list[Entry]] = {}
    for match in matches:
        entries.setdefault(match.memory_list, []).append(match.entry)
    return [(memory_list, Splice(remove=leaving)) for memory_list, leaving in entries.items()]


def ambiguity(project: Project, id: str, memories: Sequence[Memory]) -> AmbiguousError:
    """Return the error for an id that matches several memories."""
    lines = [f"{id.strip().lower() if is_id(id) else 'That text'} matches several memories:"]
    is_shared = len(set(map(memory_key, memories))) > len({memory.id for memory in memories})
    names = [memory_key(memory) if is_shared else memory.id for memory in memories]
    for name, memory in zip(names, memories, strict=True):
        # A user's store is one list, and its path is the operator's business.
        shown = memory.file and memory.scope != "user" and project.show(memory.file)
        place = f"{shown}:{memory.line}  " if shown else ""
        lines.append(f"  {name}  {place}{full_text(memory)}")
    if len(set(names)) > 1:
        return AmbiguousError(
            "\n".join([*lines, "Give more digits." if is_id(id) else "Give its id."])
        )
    return AmbiguousError("\n".join(lines), remedy="pick-file")


def is_at(project: Project, memory: Memory, place: PathLike) -> bool:
    """Tell whether `memory` is at `place`, which is FILE or FILE:LINE.

    The file may be typed from this folder, or as our own messages spell it.
    """
    name, line = re.findall(r"(?s)^(.*?)(?::(\d+))?$", str(place))[0]
    path = memory.file
    if path is None or (line and int(line) != memory.line):
        return False
    typed = project.folder / name
    if os.path.exists(typed):
        return identity(typed) == identity(path)
    return bool(name == project.show(path))


def _not_found(project: Project, stores: Sequence[Store], id: str, query: Query) -> NotFoundError:
    where = "" if query.in_ is None else f" in {query.in_}"
    if is_id(id):
        return NotFoundError(
            f"No memory{where} has the id {id.strip().lower()}. List the memories to see their "
            f"ids; an edit gives a memory a new one.{_hint_for_words(project, stores, id)}"
        )
    # Words that were typed without quotes come as several ids.
    hint = _hint_for_words(project, stores, " ".join(query.ids))
    which = f"{redacted(one_line(id), REDACTED)[:60]!r}"
    return NotFoundError(
        f"{which} is no id, nor the whole text of a memory{where}. An id is 8 hex digits, and its "
        f"first 4 will do.{hint or _hint_for_words(project, stores, id)}"
    )


def _hint_for_words(project: Project, stores: Sequence[Store], typed: str) -> str:
    """List the memories that someone who typed words in the place of an id may mean."""
    wanted = typed.casefold().split()
    lines = [
        f"\n  {memory.id}  {full_text(memory)}"
        for _, memory_list in access.readable_with_archives(project, stores)
        for memory in memory_list.memories()
        if wanted and has_words(memory, wanted)
    ]
    more = f"\n  and {len(lines) - 20:,} more" if len(lines) > 20 else ""
    return f" These memories have those words:{''.join(lines[:20])}{more}" if lines else ""


def _stores_beyond_chain(
    project: Project, chain: Sequence[Store], prefixes: tuple[str, ...]
) -> list[Store]:
    """Return the tree's other stores that have a memory with one of the `prefixes`."""
    near = {store.key for store in chain}
    stores = [store for store in access.visible(project, all=True) if store.key not in near]
    having = (
        store
        for store, memory_list in access.readable_with_archives(project, stores)
        if any(is_named(entry, prefixes) for entry in memory_list.entries())
    )
    return list(dict.fromkeys(having))


def _matches(
    project: Project,
    groups: list[list[Store]],
    id: str,
    query: Query,
    destination: Store | None,
    tree_searched: bool,
) -> list[Match]:
    """Return the matches of one id, or refuse it as ambiguous."""
    matches = _nearest(project, groups, id_prefixes(id), query)
    if len({m.entry.key for m in matches}) == 1 and any(m.store is destination for m in matches):
        # A move that was interrupted has left one copy at its destination, and one to be moved.
        rest = [[store for store in group if store is not destination] for group in groups]
        matches = _nearest(project, rest, (matches[0].entry.key,), query) or (
            matches if tree_searched else []
        )
    picked = query.everywhere or query.all_copies or query.in_ is not None
    # The same words under two headings are two memories, unless every copy is asked for.
    takes_all = query.everywhere or query.all_copies
    kinds = {m.entry.with_under(()).key if takes_all else m.entry.key for m in matches}
    if len(kinds) > 1 or (len(matches) > 1 and not picked):
        raise ambiguity(project, id, [match.memory for match in matches])
    return matches


def _nearest(
    project: Project, groups: list[list[Store]], prefixes: tuple[str, ...], query: Query
) -> list[Match]:
    """Return the matches in the first lists that have any, or with `everywhere` in all."""
    matches: list[Match] = []
    for stores in groups:
        for archived in (query.archives_first, not query.archives_first):
            if matches and not query.everywhere:
                break
            tier = [
                Match(store, memory_list, *found)
                for store, memory_list in access.readable(project, stores, archived=archived)
                for found in memory_list.find(_named(memory_list, prefixes))
            ]
            matches += [m for m in tier if query.in_ is None or is_at(project, m.memory, query.in_)]
    return matches


def _named(memory_list: MemoryList, prefixes: tuple[str, ...]) -> list[Entry]:
    return [entry for entry in memory_list.entries() if is_named(entry, prefixes)]
