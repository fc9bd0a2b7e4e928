"""Deletes memories for good."""

from collections.abc import Iterator, Sequence

from gemmamem.disk.paths import PathLike
from gemmamem.errors import RefusedError
from gemmamem.memories import lookup
from gemmamem.memories.aftermath import after_erasure
from gemmamem.memories.lookup import Match
from gemmamem.memories.moving import removals
from gemmamem.model import ClearResult, Memory
from gemmamem.places.project import Project
from gemmamem.places.routing import Route
from gemmamem.stores import access
from gemmamem.stores.markdown import FileShelf
from gemmamem.stores.shelf import Shelf, Store, UserStore, holding, write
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
            for store, shelf in access.readable(project, owners, archived=True)
            for match in _all_of(store, shelf)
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
        doomed = [m for s in stores for shelf in (s.active, s.archive) for m in _all_of(s, shelf)]
        write(removals(doomed), dry_run=dry_run)
        for store in () if dry_run else stores:
            store.archive.discard()
            if isinstance(store, UserStore):
                store.active.discard()
                store.ledger.erase()
        remaining = list(_remains(project, stores, user))
    if not dry_run:
        after_erasure(
            project, [store.active for store in stores], [match.entry.text for match in doomed]
        )
    return ClearResult(deleted=[match.memory for match in doomed], remaining=remaining)


def _all_of(store: Store, shelf: Shelf) -> list[Match]:
    return [
        Match(store, shelf, *pair) for pair in zip(shelf.entries(), shelf.memories(), strict=True)
    ]


def _remains(project: Project, stores: Sequence[Store], user: str | None) -> Iterator[str]:
    for shelf in (shelf for store in stores for shelf in (store.active, store.archive)):
        if not isinstance(shelf, FileShelf):
            continue
        document = shelf.document
        headings = {line for section in document.sections for line in section.heading.lines}
        if any(n not in headings and not is_blank(line) for n, line in enumerate(document.lines)):
            yield f"{shelf.name} keeps its other text."
        if shelf.scope in ("private", "user") and not shelf.archived:
            ours = (shelf.source.path, shelf.source.archive)
            for path in sorted(shelf.path.parent.iterdir()):
                if path not in ours:
                    yield f"{project.show(path)} is not gemmamem's, and stays."
    if user is not None and stores[0].active.path is None:
        folder = UserFiles(project, user).source.path.parent
        if folder.exists():
            yield f"{project.show(folder)} stays. Clear it with GEMMAMEM_DATABASE_URL unset."
    if project.repository and any(s.active.scope in ("project", "directory") for s in stores):
        yield "What was committed stays in git's history, and in a snapshot until it is rebuilt."
