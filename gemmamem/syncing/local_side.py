"""This machine's side of one exchange: its files, which are held back, and their history."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from gemmamem.errors import FileError, GemmamemError
from gemmamem.history import recorder
from gemmamem.history.changes import OUTSIDE, Record
from gemmamem.memories.transaction import Transaction
from gemmamem.places.project import Project
from gemmamem.stores import sync_deletions
from gemmamem.stores.markdown import FileStore
from gemmamem.syncing import guards, local_files
from gemmamem.syncing.slots import Slots


class LocalSide:
    def __init__(self, project: Project, slots: Slots, *, dry_run: bool) -> None:
        self.project, self.sources, self.dry_run = project, slots.sources, dry_run
        self.files: dict[str, local_files.LocalFile] = {}
        self.deletions: dict[Path, list[sync_deletions.Deletion]] = {}
        self.held: dict[str, GemmamemError] = {}  # For each slot that is held back, why.

    def read(self, bases: Mapping[str, str]) -> None:
        """Read under the locks, so that no memory is caught between two files."""
        project = self.project
        stores = [FileStore(project, source) for group in self.sources.values() for source in group]
        with Transaction(project, "sync", stores, dry_run=self.dry_run):
            files, failures = local_files.read(project, self.sources)
            self.deletions = sync_deletions.unsent(project)
        self.held |= failures
        for file in files.values():
            try:
                for path, text in zip(file.paths, file.texts, strict=True):
                    if text and text != bases.get(file.name):
                        guards.check_text(text, file.name, project.show(path))
            except FileError as error:
                self.held[file.slot] = error
        self.files = {name: file for name, file in files.items() if file.slot not in self.held}

    def is_synced(self, name: str) -> bool:
        return name in self.files and self.files[name].slot not in self.held

    @cached_property
    def records(self) -> list[Record]:
        """The history, newest first."""
        if not recorder.exists(self.project):
            return []
        with recorder.opened(self.project) as history:
            return list(history.log.newest_first()) if history else []

    def removed_on_purpose(self) -> set[str]:
        """Return the ids that our own commands took out, and no other program touched since."""
        last_actor = {
            copy.id: r.actor
            for r in reversed(self.records)
            for _, copy in (*r.added(), *r.removed())
        }
        ours = {copy.id for r in self.records if r.actor != OUTSIDE for _, copy in r.removed()}
        return {id for id in ours if last_actor[id] != OUTSIDE}
