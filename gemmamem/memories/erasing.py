"""Deletes memories for good."""

from collections.abc import Iterator, Sequence

from gemmamem.disk.paths import PathLike
from gemmamem.errors import RefusedError
from gemmamem.memories import lookup
from gemmamem.memories.follow_up import after_erasure
from gemmamem.memories.lookup import Match
from gemmamem.memories.moving import removals
from gemmamem.model import ClearResult, Memory
from gemmamem.places.project import Project
from gemmamem.places.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, Store, UserStore, holding, write
from gemmamem.stores.markdown import MarkdownList
from gemmamem.stores.users import UserFiles
from gemmamem.text.lines import is_blank


def delete(project: Project, query: lookup.Query) -> list[Memory]:
    with lookup.found(project, query) as (matches, stores):
        ids = {match.entry.id for match in matches}
        owners = stores if query.in_ is None else list(dict.fromkeys(m.store for m in matches))
        for match in matches:
            match.store.archive.entries()  # If it cannot be read, a copy might stay.
        copies = [
            match
            for store, memory_list in access.readable(project, owners, archived=True)
            for match in _all_of(store, memory_list)
            if match.entry.id in ids and match not in matches
        ]
        doomed = matches + copies
        write(removals(doomed))
    after_erasure(
        project, [match.store.active for match in doomed], [match.entry.text for match in doomed]
    )
    return [match.memory for match in doomed]


def clear(
    project: Project, scope: str | None, target: PathLike | None, user: str | None, *, dry_run: bool
) -> ClearResult:
    if sum(choice is not None for choice in (scope, target, user)) != 1:
        raise RefusedError("Say what to clear with one of --scope, --target and --user.")
    if scope is None:
        stores = [access.routed(project, Route(target=target, user=user))]
    else:
        stores = access.visible(project, all=scope in ("directory", "private"), scope=scope)
    with holding(stores):
        doomed = [
            m
            for s in stores
            for memory_list in (s.active, s.archive)
            for m in _all_of(s, memory_list)
        ]
        write(removals(doomed), dry_run=dry_run)
        for store in () if dry_run else stores:
            store.archive.discard()
            if isinstance(store, UserStore):
                store.active.discard()
                store.chats.erase()
        remaining = list(_remains(project, stores, user))
    if not dry_run:
        after_erasure(
            project, [store.active for store in stores], [match.entry.text for match in doomed]
        )
    return ClearResult(deleted=[match.memory for match in doomed], remaining=remaining)


def _all_of(store: Store, memory_list: MemoryList) -> list[Match]:
    return [
        Match(store, memory_list, *pair)
        for pair in zip(memory_list.entries(), memory_list.memories(), strict=True)
    ]


def _remains(project: Project, stores: Sequence[Store], user: str | None) -> Iterator[str]:
    for memory_list in (
        memory_list for store in stores for memory_list in (store.active, store.archive)
    ):
        if not isinstance(memory_list, MarkdownList):
            continue
        document = memory_list.document
        headings = {line for section in document.sections for line in section.heading.lines}
        if any(n not in headings and not is_blank(line) for n, line in enumerate(document.lines)):
            yield f"{memory_list.name} keeps its other text."
        if memory_list.scope in ("private", "user") and not memory_list.archived:
            ours = (memory_list.source.path, memory_list.source.archive)
            for path in sorted(memory_list.path.parent.iterdir()):
                if path not in ours:
                    yield f"{project.show(path)} is not gemmamem's, and stays."
    if user is not None and stores[0].active.path is None:
        folder = UserFiles(project, user).source.path.parent
        if folder.exists():
            yield f"{project.show(folder)} stays. Clear it with GEMMAMEM_DATABASE_URL unset."
    if project.repository and any(s.active.scope in ("project", "directory") for s in stores):
        yield "What was committed stays in git's history, and in a snapshot until it is rebuilt."
