"""Opens the stores that a command reads, or the one that it writes to."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from gemmamem.disk.paths import identity
from gemmamem.errors import FileError, RefusedError
from gemmamem.model.core import Scope
from gemmamem.project import discovery, routing
from gemmamem.project.project import Project
from gemmamem.stores.files import FileStore
from gemmamem.stores.interface import MemoryList, Store, UserStore
from gemmamem.stores.users import UserFiles, check_name


def user_store(project: Project, name: str) -> UserStore:
    """Return a user's store: in the database if one is set, or else in files."""
    if url := os.environ.get("GEMMAMEM_DATABASE_URL"):
        from gemmamem.stores.postgres.store import DatabaseStore

        return DatabaseStore(url, check_name(name))
    return UserFiles(project, name)


def visible(
    project: Project, *, all: bool = False, user: str | None = None, scope: str | None = None
) -> list[Store]:
    """Return the stores of the chain, of the tree, or of one user, in merge order."""
    if scope not in (None, *get_args(Scope)):
        raise RefusedError(f"The scope must be one of {', '.join(get_args(Scope))}.")
    if user is not None:
        return [user_store(project, user)] if scope in (None, "user") else []
    sources = (
        discovery.tree_with_archives(project) if all else discovery.chain(project, archives=True)
    )
    return [FileStore(project, source) for source in sources if scope in (None, source.scope)]


def searched(project: Project, *, hurried: bool = False) -> list[Store]:
    """Return the stores of the chain and of the folders below. A hook is `hurried`."""
    sources = discovery.chain_and_below(project, hurried=hurried)
    return [FileStore(project, source) for source in sources]


def routed(project: Project, route: routing.Route, *, dry_run: bool = False) -> Store:
    """Return the store that a write along `route` goes to."""
    route.check()
    if route.user is not None:
        return user_store(project, route.user)
    source = routing.resolve(project, route, dry_run=dry_run)
    if (
        source.folder
        and source.is_in_project
        and (len(project.names) > 1 or source.path.is_symlink())
    ):
        # A file with two names has one archive: beside the name by which it is listed.
        listed = discovery.chain(project.at(source.folder))
        source = next((s for s in listed if identity(s.path) == identity(source.path)), source)
    return FileStore(project, source)


def readable(
    project: Project, stores: Iterable[Store], *, archived: bool = False
) -> Iterator[tuple[Store, MemoryList]]:
    """Yield one list of each store, and warn of those that cannot be read."""
    for store in stores:
        try:
            memory_list = store.archive if archived else store.active
            memory_list.ensure_readable()
        except FileError as error:
            leave_out(project, store, error)
        else:
            yield store, memory_list


def leave_out(project: Project, store: Store, error: FileError) -> None:
    """Warn that a list cannot be read. For a user's, which is all that was asked for, raise."""
    if store.active.scope == "user":
        raise error
    project.warn_left_out(error)


def readable_with_archives(
    project: Project, stores: Sequence[Store]
) -> Iterator[tuple[Store, MemoryList]]:
    """Yield the active lists, then the archives."""
    yield from readable(project, stores)
    yield from readable(project, stores, archived=True)
