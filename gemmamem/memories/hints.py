"""Finds the memories that a new one may repeat or replace, for whoever added it to judge."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, chain

from gemmamem import limits
from gemmamem.memory import Memory
from gemmamem.places.project import Project
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store
from gemmamem.text.similarity import most_similar
from gemmamem.text.stamps import has_expired
from gemmamem.text.vocabulary import Vocabulary

#: Past this many facts at once, nobody reads the hints.
MOST_WITH_HINTS = 50


def similar(project: Project, store: Store, added: Sequence[Memory]) -> list[list[Memory]]:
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
