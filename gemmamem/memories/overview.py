"""Counts, lists and searches all memories at once, and finds the known projects.

It serves `stats` and the page.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.context import live_documents
from gemmamem.context.merged import total_tokens
from gemmamem.errors import FileError
from gemmamem.history import recorder
from gemmamem.language.words import estimate_tokens
from gemmamem.model.core import Memory
from gemmamem.model.reports import Stats
from gemmamem.phrases import has_words
from gemmamem.project import private
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.recall.search import best_matches
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store

_MOST_RANKED = 200


class Tally(NamedTuple):
    stats: Stats
    by_file: Counter[Path | None]


class Inventory(NamedTuple):
    version: str
    stores: Sequence[Store]
    sources: list[Source]
    memories: list[Memory]  # Archived ones too. In merge order, and in each list newest first.


def tally(project: Project, *, all: bool = False, user: str | None = None) -> Tally:
    stores = access.visible(project, all=all, user=user)
    entries = {
        memory_list: memory_list.entries() for _, memory_list in access.readable(project, stores)
    }
    active = [entry for group in entries.values() for entry in group]
    archives = access.readable(project, stores, archived=True)
    automatic = sum(entry.stamp.auto for entry in active)
    categories = Counter(entry.stamp.category for entry in active if entry.stamp.category)
    if user is None:
        sources = [memory_list.source for memory_list in entries if memory_list.source]
        tokens = total_tokens(project, sources)
    else:
        tokens = estimate_tokens("".join(f"- {entry.text}\n" for entry in active))
    stats = Stats(
        total=len(active),
        explicit=len(active) - automatic,
        automatic=automatic,
        archived=sum(len(memory_list.entries()) for _, memory_list in archives),
        by_category=dict(categories.most_common()),
        by_scope=dict(
            Counter(memory_list.scope for memory_list, group in entries.items() for _ in group)
        ),
        tokens=tokens,
        limit=project.settings.limit,
    )
    by_file = {memory_list.path: len(group) for memory_list, group in entries.items() if group}
    return Tally(stats, Counter(by_file))


def version(project: Project, user: str | None) -> str:
    """Return a value that changes whenever a memory does. It parses no file."""
    return _version(access.visible(project, all=True, user=user))


def inventory(project: Project, user: str | None) -> Inventory:
    stores = access.visible(project, all=True, user=user)
    return Inventory(
        _version(stores),
        stores,
        [store.active.source for store in stores if store.active.source],
        [
            memory
            for _, memory_list in access.readable_with_archives(project, stores)
            for memory in reversed(memory_list.memories())
        ],
    )


def search(
    project: Project, stores: Sequence[Store], among: Sequence[Memory], query: str
) -> list[Memory]:
    """Return `recall`'s matches in its order, then those that merely contain what was typed.

    The second kind finds half a word, and the expired memories that `recall` passes over.
    """
    ranked = best_matches(project, stores, query, _MOST_RANKED)
    ranks = {(memory.file, memory.line, memory.id): n for n, memory in enumerate(ranked)}
    ids, words = {memory.id for memory in ranked}, query.casefold().split()
    found = []
    for memory in among:
        rank = ranks.get((memory.file, memory.line, memory.id)) if memory.id in ids else None
        if rank is not None or has_words(memory, words):
            found.append((len(ranks) if rank is None else rank, memory))
    return [memory for _, memory in sorted(found, key=lambda pair: pair[0])]


def known_projects(project: Project) -> list[Path]:
    """Return the roots that have a private folder, a live document or a change on record."""
    folders = {*private.slugs(project.home), *live_documents.read_list(project)}
    with recorder.opened(project) as history:
        for record in history.log.newest_first() if history else ():
            folders |= {Path(change.file.root) for change in record.files if change.file.root}
    others = (Project(folder, lambda _: None) for folder in folders if os.path.isdir(folder))
    return sorted({project.root, *(other.root for other in others if other.scannable)})


def _version(stores: Sequence[Store]) -> str:
    fingerprints = [
        _fingerprint(memory_list)
        for store in stores
        for memory_list in (store.active, store.archive)
    ]
    return hashlib.sha256(ascii(fingerprints).encode()).hexdigest()[:16]


def _fingerprint(memory_list: MemoryList) -> object:
    try:
        return memory_list.name, memory_list.fingerprint() or memory_list.entries()
    except FileError as error:
        return str(error)
