"""Changes memories safely: lock the stores, verify the edits, record them in history, write them.

An operation enters a `Transaction`, reads the stores, and passes its plan to `write`. Once the
locks are released, it passes the result to `after_write.follow_up`.
"""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem.credentials import WITHHELD
from gemmamem.disk.erase_failures import EraseFailures
from gemmamem.errors import FileError
from gemmamem.history import recorder
from gemmamem.history.baselines import Baselines
from gemmamem.history.records import File, FileChange, Record
from gemmamem.markdown.compare import Revision
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.memories import journaling
from gemmamem.project.project import Project
from gemmamem.stores.interface import MemoryList, Staged, Store, Write


class Written(NamedTuple):
    """What a change did, for `after_write` to follow up."""

    #: Each memory file that was written, with the text that it had.
    files: Mapping[Path, str] = {}
    #: The texts that must leave every cache, since no undo can bring them back.
    erased: Sequence[str] | None = None


class Transaction:
    """Holds some stores for one change, which `action` names in history.

    A dry run locks and writes nothing.
    """

    def __init__(
        self,
        project: Project,
        action: str,
        stores: Sequence[Store],
        *,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> None:
        self.project, self.stores, self.dry_run = project, stores, dry_run
        self.staged: dict[MemoryList, Staged] = {}
        self.record = Record(0, 0, actor or project.actor, action)
        self._held = ExitStack()

    def __enter__(self) -> "Transaction":
        with ExitStack() as stack:
            if not self.dry_run:
                folders = (folder for store in self.stores for folder in store.folders())
                stack.enter_context(self.project.files.locked(*folders))
                for store in self.stores:
                    stack.enter_context(store.held())
            self._held = stack.pop_all()
        return self

    def __exit__(self, *failure: object) -> None:
        self._held.__exit__(*failure)  # type: ignore[arg-type]

    @cached_property
    def history(self) -> recorder.History | None:
        """The history, or None if it is off. It stays locked until the transaction ends."""
        return self._held.enter_context(recorder.opened(self.project))

    def write(
        self,
        writes: Sequence[Write],
        *,
        became: Mapping[str, str] | None = None,
        undoes: Record | None = None,
        saved: Mapping[Store, Sequence[Entry]] | None = None,
    ) -> Written:
        """Make the edits in order, as one change. All are verified before any is written.

        Put a destination before its source, so that a crash in between duplicates a memory and
        does not lose it. `became` pairs old ids with their new ones. `saved` has the entries that
        were explicitly saved, duplicates included, for sync's journal.
        """
        became = became or {}
        steps = self.stage(writes)
        self.record = self._as_record(became, undoes)
        if self.dry_run:
            return Written()
        with self._recorded():
            journaling.note(self.project, self.record, self.stores, self.revisions, became, saved)
            files = self.commit(steps)
        if self.record.number:
            self.project.on_change(self.record.number)
        return Written(files, self._unrecoverable(writes, became) if became else None)

    def stage(self, writes: Sequence[Write]) -> list[MemoryList]:
        """Verify the edits, and return the list that each step writes."""
        writes = [(memory_list, edit) for memory_list, edit in writes if any(edit)]
        self.staged = {
            memory_list: memory_list.stage([edit for other, edit in writes if other is memory_list])
            for memory_list in dict(writes)
        }
        return [memory_list for memory_list, _ in writes]

    @property
    def revisions(self) -> dict[File, Revision]:
        """The staged change of each file that has a history."""
        return {
            file: staged.revision
            for memory_list, staged in self.staged.items()
            if (file := history_file(memory_list)) and staged.revision
        }

    def commit(
        self, steps: Sequence[MemoryList], failures: EraseFailures | None = None
    ) -> dict[Path, str]:
        """Write the staged steps, and return the old text of each memory file among them.

        With `failures`, a file that another program has open is noted there, and the rest go on.
        """
        for number, memory_list in enumerate(steps):
            # A database must commit before a file loses what was moved from it.
            file_follows = any(later.path for later in steps[number + 1 : number + 2])
            try:
                with failures.collect("Delete the memory again") if failures else nullcontext():
                    memory_list.commit(durable=file_follows)
            except FileError as error:
                error.written = [earlier.name for earlier in dict.fromkeys(steps[:number])]
                raise
        return {
            file.location: revision.before.text
            for file, revision in self.revisions.items()
            if not file.archived
        }

    def _as_record(self, became: Mapping[str, str], undoes: Record | None) -> Record:
        changes = [
            FileChange.of(file, revision, became)._replace(
                created=not os.path.exists(file.location)
            )
            for file, revision in self.revisions.items()
        ]
        files = changes
        if undoes and not changes:
            files = [FileChange(change.file) for change in undoes.files]
        return self.record._replace(
            time=time.time(),
            undoes=undoes.number if undoes else 0,
            with_user=len(changes) < len(self.staged),
            files=files,
        )

    @contextmanager
    def _recorded(self) -> Iterator[None]:
        """Record the change before the block writes it, so that no removed text is ever lost."""
        history, watched = None, {}
        try:
            # A sync may change only prose, which history does not record.
            concerns_memories = self.record.undoes or self.record.ids()
            if concerns_memories and (history := self.history):
                for file, revision in self.revisions.items():
                    if name := history.watched_name(file):
                        watched[name] = revision
                        history.record_external_edits_of(name)
                self.record = history.log.begin(self.record)
        except (FileError, OSError) as error:
            self._go_on_without_history(FileError.of(error))
            history = None
        try:
            yield
        except BaseException:
            with suppress(FileError, OSError):  # If this fails, the next command does it.
                if history:
                    history.settle()
            raise
        if history:
            with history.warning_on_failure():
                history.log.finish()
                for file, revision in watched.items():
                    history.advance_baseline(file, revision)

    def _go_on_without_history(self, error: FileError) -> None:
        """Warn of `error`, or raise it if the change would lose a memory for good."""
        if self.record.removed() or self.record.undoes:
            error.cause += " Without history this could not be undone, so nothing was changed."
            raise error
        self.project.warn(f"{error} The change is made, but is not in the history.")
        for file in self.revisions:
            with suppress(FileError, OSError):  # Or it would later be blamed on another program.
                Baselines(recorder.folder(self.project)).drop(file)

    def _unrecoverable(
        self, writes: Sequence[Write], became: Mapping[str, str]
    ) -> list[str] | None:
        """Return the replaced wordings that history did not record, and warn of them."""
        recorded = self.record.removed() if self.record.number else []
        in_history = {copy.id for _, copy in recorded if WITHHELD not in copy.lines}
        lost = [
            entry.text
            for _, edit in writes
            for entry in (edit.leaving if isinstance(edit, Splice) else ())
            if entry.id not in in_history and became.get(entry.id, entry.id) != entry.id
        ]
        has_secret = any(
            WITHHELD in copy.lines and copy.id in became.values() for _, copy in self.record.added()
        )
        if (lost or has_secret) and self.project.settings.history_days:
            self.project.warn(
                "This cannot be undone: history keeps no credential, and nothing of a user's."
            )
        return lost or None


def history_file(memory_list: MemoryList) -> File | None:
    """Return the list's file as history and sync name it, or None for a user's store."""
    source = memory_list.source
    return File.of(source, memory_list.archived) if source and source.scope != "user" else None
