"""What follows a write: the documents and caches that drew on the old text are brought along."""

from collections.abc import Sequence
from pathlib import Path

from gemmamem.places.project import Project
from gemmamem.stores.shelf import Shelf


def after_change(project: Project, shelves: Sequence[Shelf]) -> None:
    if paths := _loaded(shelves):
        from gemmamem.context import upkeep

        upkeep.after_change(project, paths)


def after_erasure(project: Project, shelves: Sequence[Shelf], texts: Sequence[str]) -> None:
    """Leave no copy of `texts` in anything that we derived from the shelves."""
    from gemmamem.recall import cache

    cache.erase(project.home, texts)
    if paths := _loaded(shelves):
        from gemmamem.context import upkeep

        upkeep.after_erasure(project, paths)


def _loaded(shelves: Sequence[Shelf]) -> list[Path]:
    return [s.path for s in shelves if s.path and not s.archived and s.scope != "user"]
