"""Opens the stores that a command reads, or the one that it writes to."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from gemmamem.errors import FileError
from gemmamem.places import discovery
from gemmamem.places.project import Project
from gemmamem.stores.markdown import FileShelf, FileStore
from gemmamem.stores.shelf import Shelf, Store, UserStore

if TYPE_CHECKING:
    from gemmamem.places.routing import Route


def user_store(project: Project, name: str) -> UserStore:
    from gemmamem.stores.users import UserFiles, check_name

    if url := os.environ.get("GEMMAMEM_DATABASE_URL"):
        from gemmamem.stores.postgres import DatabaseStore

        return DatabaseStore(url, check_name(name))
    return UserFiles(project, name)


def visible(project: Project, *, all: bool = False, user: str | None = None) -> list[Store]:
    """Return the stores of the chain, of the tree, or of one user, in merge order."""
    if user is not None:
        return [user_store(project, user)]
    if all:
        return [FileStore(project, source) for source in discovery.tree_with_archives(project)]
    return [FileStore(project, source) for source in discovery.chain(project, archives=True)]


def routed(project: Project, route: "Route", *, dry_run: bool = False) -> Store:
    from gemmamem.places import routing

    route.check()
    if route.user is not None:
        return user_store(project, route.user)
    return FileStore(project, routing.resolve(project, route, dry_run=dry_run))


def readable(
    project: Project, stores: Iterable[Store], *, archived: bool = False
) -> Iterator[tuple[Store, Shelf]]:
    """Yield one shelf of each store, and warn of those that cannot be read."""
    for store in stores:
        try:
            shelf = store.archive if archived else store.active
            shelf.entries()
        except FileError as error:
            if store.active.scope == "user":  # It is all that was asked for.
                raise
            project.warn(f"{error} It is left out.")
            continue
        if isinstance(shelf, FileShelf) and shelf.document.conflict:
            project.warn(str(shelf.document.conflict))
        yield store, shelf
