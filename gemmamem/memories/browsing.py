"""All the memories of a tree or a user at one moment, for a front end that keeps them in view."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from gemmamem.errors import FileError
from gemmamem.memory import Memory
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.recall.search import recall
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store
from gemmamem.stores.markdown import FileStore
from gemmamem.text.wording import full_text

_MOST_RANKED = 200


class Inventory(NamedTuple):
    version: str
    sources: list[Source]
    memories: list[Memory]  # Archived ones too. In merge order, and in each list newest first.


def version(project: Project, user: str | None) -> str:
    """Return a value that changes whenever a memory does. It parses no file."""
    return _version(access.visible(project, all=True, user=user))


def inventory(project: Project, user: str | None) -> Inventory:
    stores = access.visible(project, all=True, user=user)
    return Inventory(
        _version(stores),
        [store.source for store in stores if isinstance(store, FileStore)],
        [
            memory
            for _, memory_list in access.readable_with_archives(project, stores)
            for memory in reversed(memory_list.memories())
        ],
    )


def search(project: Project, user: str | None, among: Sequence[Memory], query: str) -> list[Memory]:
    """Return `recall`'s matches in its order, then those that merely contain what was typed.

    The second kind finds half a word, and the expired memories that `recall` passes over.
    """
    ranked = recall(project, query, limit=_MOST_RANKED, all=True, user=user).memories
    ranks = {(memory.file, memory.line, memory.id): n for n, memory in enumerate(ranked)}
    ids, words = {memory.id for memory in ranked}, query.casefold().split()
    found = []
    for memory in among:
        rank = ranks.get((memory.file, memory.line, memory.id)) if memory.id in ids else None
        text = full_text(memory).casefold()
        if rank is not None or all(word in text for word in words):
            found.append((len(ranks) if rank is None else rank, memory))
    return [memory for _, memory in sorted(found, key=lambda pair: pair[0])]


def _version(stores: Sequence[Store]) -> str:
    marks = [_mark(held) for store in stores for held in (store.active, store.archive)]
    return hashlib.sha256(ascii(marks).encode()).hexdigest()[:16]


def _mark(memory_list: MemoryList) -> object:
    try:
        return memory_list.name, memory_list.fingerprint() or memory_list.entries()
    except FileError as error:
        return str(error)
