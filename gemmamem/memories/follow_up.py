"""What follows a write: the documents and caches that drew on the old text are brought along."""

from collections.abc import Sequence
from pathlib import Path

from gemmamem.places.project import Project
from gemmamem.stores.interface import MemoryList


def after_change(project: Project, lists: Sequence[MemoryList]) -> None:
    if paths := _loaded(lists):
        from gemmamem.context import live_updates

        live_updates.after_change(project, paths)


def after_erasure(project: Project, lists: Sequence[MemoryList], texts: Sequence[str]) -> None:
    """Leave no copy of `texts` in anything that we derived from the lists."""
    from gemmamem.recall import cache

    cache.erase(project.home, texts)
    if paths := _loaded(lists):
        from gemmamem.context import live_updates

        live_updates.after_erasure(project, paths)


def _loaded(lists: Sequence[MemoryList]) -> list[Path]:
    return [s.path for s in lists if s.path and not s.archived and s.scope != "user"]
