"""The one way to change memories: lock, plan, verify, write, record, follow up.

An operation enters a `Transaction`, reads the stores that it holds, and hands it a plan.
"""

import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property, lru_cache
from pathlib import Path

from gemmamem.credentials import WITHHELD
from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.errors import FileError
from gemmamem.history import recorder
from gemmamem.history.baselines import Baselines
from gemmamem.history.records import File, FileChange, Record
from gemmamem.markdown.entry import Entry
from gemmamem.memories import projects
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.state import sync_state
from gemmamem.stores.files import MarkdownList
from gemmamem.stores.interface import MemoryList, Store, Write


class Transaction:
    """`action` names the change in history. A dry run locks and writes nothing."""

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
        self.changed: list[MemoryList] = []
        self.record = Record(0, 0, actor or project.actor, action)
        self._held = ExitStack()
        self._paths: list[Path] = []  # The files whose live documents must follow.
        self._erased: list[str] | None = None
        self._is_for_good = False  # A delete or a clear, which must fail if a copy stays.
        self._earlier: dict[Path, str] = {}  # The text that each written file had.
        self._leftovers = EraseFailures()
        self._unsynced: set[str] = set()  # The ids that must leave the texts which sync keeps.

    def __enter__(self) -> "Transaction":
        with ExitStack() as stack:
            if not self.dry_run:
                stack.enter_context(locked(*(f for store in self.stores for f in store.folders())))
                for store in self.stores:
                    stack.enter_context(store.held())
                    store.active.forget()
                    store.archive.forget()
            self._held = stack.pop_all()
        return self

    def __exit__(self, *failure: object) -> None:
        self._held.__exit__(*failure)  # type: ignore[arg-type]
        if not self.dry_run and failure[0] is None:
            self._follow_up()
            self._leftovers.report()

    @cached_property
    def history(self) -> recorder.History | None:
        return self._held.enter_context(recorder.opened(self.project))

    def write(
        self,
        writes: Sequence[Write],
        *,
        became: Mapping[str, str] | None = None,
        undoes: Record | None = None,
        saved: Mapping[Store, Sequence[Entry]] | None = None,
    ) -> None:
        """Make the splices in order, as one change. `became` pairs old ids with their new ones.
        `saved` has what is put in a store on purpose, even if it was there.

        All are verified before any is written. Put a destination before its source, so that a
        crash in between leaves a memory twice and not never.
        """
        steps = self._stage(writes)
        files = self._recordable(self.changed)
        changes = [
            FileChange.between(file, m.as_read, m.document, became or {})._replace(
                created=not os.path.exists(m.path)
            )
            for file, m in files
        ]
        self.record = self.record._replace(
            time=time.time(),
            undoes=undoes.number if undoes else 0,
            with_user=len(files) < len(self.changed),
            files=changes
            or [FileChange(change.file) for change in (undoes.files if undoes else ())],
        )
        if not self.dry_run:
            with self._recorded(files):
                self._tell_sync(became or {}, saved or {}, ())
                self._commit(steps)
            if self.record.number:
                self.project.on_change(self.record.number)
            if became:
                self._erase_what_history_lacks(writes, became)

    def erase(
        self,
        writes: Sequence[Write],
        memories: Sequence[Memory],
        *,
        whole: bool = False,
        scope: str | None = None,
        also: Collection[str] = (),
    ) -> None:
        """Delete `memories` from every copy of ours.

        With `whole`, all history of the stores goes too, and of the project's files of `scope`.
        `also` has the ids of memories that only history may hold.
        """
        steps = self._stage(writes)
        if self.dry_run:
            return
        from gemmamem.history import purging

        texts = [memory.text for memory in memories]
        names = list(purging.names_of(entry for _, splice in writes for entry in splice.remove))
        ids = {name.id for name in names}
        names += map(purging.Name, {memory.id for memory in memories}.union(also) - ids)
        lists = [store.active for store in self.stores] if whole else self.changed
        files = [file for file, _ in self._recordable(lists)]
        self._paths += [m.path for m in lists if m.path and m.scope != "user"]
        history = self.history if self._may_have_history({n.id for n in names}) else None
        watched, erased = [], []
        deleted = [(f, e) for m, s in writes for f, _ in self._recordable([m]) for e in s.remove]
        if history:
            cleared = self._is_cleared(files if whole else [], scope)
            held = self._recordable([store.active for store in self.stores]) if also else []
            reached = [*files, *(file for file, _ in held)]
            erased = purging.purge(history, names, reached, cleared, self._leftovers)
            texts += [copy.entry.text for _, copy in erased]
            self._paths += {Path(file.path) for file, _ in erased}
            files = files or [file for file, _ in erased[:1]]
            watched = list(filter(None, map(history.watched_name, files)))
            for file in watched:
                with self._leftovers.noting(REMOVE_IT):
                    history.baselines.drop(file)
        in_history = [(file, copy.entry) for file, copy in erased]
        self._tell_sync({}, {}, in_history)
        if self.record.actor != "sync":
            self._unsynced = {entry.id for file, entry in deleted + in_history if not file.root}
        self._erased, self._is_for_good = texts, True
        self._commit(steps, erasing=True)
        if history:
            with self._only_warning():
                if memories and memories[0].scope != "user":
                    changes = [FileChange(file) for file in files]
                    record = self.record._replace(time=time.time(), files=changes)
                    history.append(record._replace(erased=len(memories)))
                for file in watched:
                    if not history.baselines.get(file):  # An old one would bring the text back.
                        history.notice(file)

    def _tell_sync(
        self,
        became: Mapping[str, str],
        saved: Mapping[Store, Sequence[Entry]],
        in_history: Sequence[tuple[File, Entry]],
    ) -> None:
        """A deletion is noted before a first sync too, which would else bring the memory back."""
        project, action = self.project, self.record.action
        if self.record.actor != "sync" and (action == "delete" or sync_state.has_joined(project)):
            from gemmamem.memories import journaling

            journaling.note(project, action, self.stores, self.changed, became, saved, in_history)

    def _is_cleared(self, files: Sequence[File], scope: str | None) -> Callable[[File], bool]:
        """History may know a file by another name, or know one that is gone."""
        targets = {real(file.path) for file in files}

        @lru_cache
        def is_cleared(file: File) -> bool:
            return real(file.path) in targets or (
                scope is not None and file.scope_in(self.project) == scope
            )

        return is_cleared

    def _may_have_history(self, ids: set[str]) -> bool:
        """A user's memory has one only if it was moved to or from another file."""
        if not self.stores or any(store.active.scope != "user" for store in self.stores):
            return True
        if not recorder.exists(self.project) or not self.history:
            return False
        moves = self.history.log.newest_first('"move"')
        return any(record.with_user and ids & record.ids() for record in moves)

    def _stage(self, writes: Sequence[Write]) -> list[MemoryList]:
        """Return the list that each step writes."""
        writes = [(memory_list, splice) for memory_list, splice in writes if any(splice)]
        self.changed = list(dict(writes))
        for memory_list in self.changed:
            memory_list.stage([splice for other, splice in writes if other is memory_list])
        return [memory_list for memory_list, _ in writes]

    def _commit(self, steps: Sequence[MemoryList], *, erasing: bool = False) -> None:
        for number, memory_list in enumerate(steps):
            try:
                if memory_list.path and number:
                    steps[number - 1].make_durable()
                with (
                    self._leftovers.noting("Delete the memory again") if erasing else nullcontext()
                ):
                    memory_list.commit()
            except FileError as error:
                error.written = [earlier.name for earlier in dict.fromkeys(steps[:number])]
                raise
            if memory_list.path and not memory_list.archived and memory_list.scope != "user":
                self._paths.append(memory_list.path)
                if isinstance(memory_list, MarkdownList):
                    self._earlier.setdefault(memory_list.path, memory_list.as_read.text)

    @staticmethod
    def _recordable(lists: Sequence[MemoryList]) -> list[tuple[File, MarkdownList]]:
        files = (m for m in lists if isinstance(m, MarkdownList) and m.scope != "user")
        return [(File.of(m.source, m.archived), m) for m in files]

    @contextmanager
    def _recorded(self, files: Sequence[tuple[File, MarkdownList]]) -> Iterator[None]:
        """Record the change before the block writes it, so that no removed text is ever lost."""
        history, watched = None, {}
        try:
            told = self.record.undoes or self.record.ids()  # A sync may change only prose.
            if told and (history := self.history):
                names = ((history.watched_name(file), m) for file, m in files)
                watched = {name: (m.as_read.text, m.document.text) for name, m in names if name}
                for file in watched:
                    history.notice(file)
                self.record = history.log.begin(self.record)
        except (FileError, OSError) as error:
            self._without_history(FileError.of(error), [file for file, _ in files])
            history = None
        try:
            yield
        except BaseException:
            with suppress(FileError, OSError):  # Or else the next command does it.
                if history:
                    history.settle()
            raise
        if history:
            with self._only_warning():
                history.log.finish()
                for file, (before, after) in watched.items():
                    history.follow(file, before, after)

    def _without_history(self, error: FileError, files: Sequence[File]) -> None:
        if self.record.removed() or self.record.undoes:
            error.cause += " Without history this could not be undone, so nothing was changed."
            raise error
        self.project.warn(f"{error} The change is made, but is not in the history.")
        for file in files:
            with suppress(FileError, OSError):  # Or it would later be blamed on another program.
                Baselines(recorder.folder(self.project)).drop(file)

    @contextmanager
    def _only_warning(self) -> Iterator[None]:
        try:
            yield
        except (FileError, OSError) as error:
            self.project.warn(
                f"The change is made, but the history is behind: {FileError.of(error)}"
            )

    def _erase_what_history_lacks(self, writes: Sequence[Write], became: Mapping[str, str]) -> None:
        """A wording that cannot come back should not linger in a cache either."""
        recorded = self.record.removed() if self.record.number else []
        kept = {copy.id for _, copy in recorded if WITHHELD not in copy.lines}
        went = (e for _, s in writes for e in (*s.remove, *(old for old, _ in s.replace)))
        lost = [e for e in went if e.id not in kept and became.get(e.id, e.id) != e.id]
        if lost:
            self._erased = [entry.text for entry in lost]
        secret = any(
            WITHHELD in c.lines and c.id in became.values() for _, c in self.record.added()
        )
        if (lost or secret) and self.project.settings.history_days:
            self.project.warn(
                "This cannot be undone: history keeps no credential, and nothing of a user's."
            )

    def _follow_up(self) -> None:
        """Bring along the documents and caches that drew on the old text."""
        if self._erased is not None:
            from gemmamem.recall import cache

            cache.erase(self.project.home, self._erased, self._leftovers)
        if paths := list(dict.fromkeys(self._paths)):
            from gemmamem.context import live_updates

            if self._erased is None:
                live_updates.after_change(self.project, paths)
            else:
                live_updates.after_erasure(self.project, paths, self._leftovers)
                if any(m.name in self._leftovers and not m.archived for m in self.changed):
                    for document in live_updates.documents(self.project):
                        self._leftovers.note(document, "follows the memory file.")
        self._update_snapshots()
        if self._unsynced:
            with self._leftovers.noting("Sync again", any_failure=True):
                sync_state.erase(self.project, self._unsynced)

    def _update_snapshots(self) -> None:
        # A snapshot that was stale may hold what is now deleted from an archive.
        archives = [m.path for m in self.changed if m.path and m.archived and self._is_for_good]
        owners = projects.with_snapshots(self.project, dict.fromkeys([*self._paths, *archives]))
        for owner, concerned in owners.items():
            from gemmamem.context.snapshots import writer

            earlier = {path: self._earlier[path] for path in concerned if path in self._earlier}
            for path, reason in writer.update(owner, concerned, earlier):
                if self._is_for_good:
                    self._leftovers.suspect(self.project.show(path), reason)
                else:
                    self.project.warn(f"{self.project.show(path)} was not updated: {reason}")
            if any(self.project.show(path) in self._leftovers for path in earlier):
                for path in (owner.root / name for name in owner.snapshots):
                    self._leftovers.note(self.project.show(path), "follows the memory file.")
        if self._erased:
            for owner in {*owners, self.project}:
                if owner.snapshots or os.path.isdir(owner.root / ".git" / "gemmamem"):
                    from gemmamem.context.snapshots import typed_lines

                    typed_lines.erase(owner, self._erased, self._leftovers)
