"""The public entry to everything that gemmamem does.

Each method imports what it needs when it is called, because start-up time is most of the time
that a command takes.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from gemmamem import limits
from gemmamem.disk.paths import PathLike, confined, is_inside, real
from gemmamem.errors import FileError, NotFoundError, RefusedError
from gemmamem.model.core import AddResult, Memory
from gemmamem.project import repair
from gemmamem.project.project import Project

if TYPE_CHECKING:
    from datetime import date

    from gemmamem.context.merged import Cost
    from gemmamem.context.watch import Watcher
    from gemmamem.markdown.labels import Labels
    from gemmamem.memories.editing import Edit
    from gemmamem.memories.overview import Inventory, Tally
    from gemmamem.model.core import MemoryContext
    from gemmamem.model.reports import (
        Change,
        ClearResult,
        Doubt,
        ExtractResult,
        Finding,
        Importable,
        ImportResult,
        MemoryFile,
        MoveResult,
        Proposal,
        Snapshot,
        Stats,
        TidyResult,
    )
    from gemmamem.model.sync_results import SyncResult
    from gemmamem.project.routing import Route
    from gemmamem.state.last_runs import LastRun


def _log_warning(message: str) -> None:
    import logging

    logging.getLogger("gemmamem").warning(message)


class Workspace:
    """The memories that apply in the folder `path`.

    Every call reads the files afresh, and is safe beside other threads and processes. Relative
    paths are taken from `path`. What a call leaves out or cannot do without failing is passed to
    `on_warning`, by default the `gemmamem` logger. Errors derive from `GemmamemError`.
    `actor` is who history says made the changes. `on_change` is given the number of each change
    that `undo` can reverse.
    """

    def __init__(
        self,
        path: PathLike = ".",
        *,
        on_warning: Callable[[str], None] | None = None,
        actor: str = "python",
        on_change: Callable[[int], None] | None = None,
    ) -> None:
        if not os.path.isdir(path):
            raise NotFoundError(f"{os.fspath(path)} is not a folder.")
        self.path = real(path)
        self._warn = on_warning or _log_warning
        self._on_change = on_change or (lambda number: None)
        self._actor = " ".join(actor.split())[: limits.ACTOR_CHARACTERS] or "python"

    @property
    def root(self) -> Path:
        """The top folder of the project."""
        return self._project(dry_run=True).root

    def add(
        self,
        text: str,
        *,
        scope: str | None = None,
        for_: PathLike | None = None,
        create: bool = False,
        target: PathLike | None = None,
        user: str | None = None,
        category: str | None = None,
        pin: bool = False,
        on_demand: bool = False,
        dry_run: bool = False,
        allow_secret: bool = False,
        replaces: str | Iterable[str] = (),
        in_: PathLike | None = None,
        expires: str | date | None = None,
        cues: str | Iterable[str] | None = None,
        when: str | Iterable[str] | None = None,
    ) -> AddResult:
        """Save one fact. A duplicate changes nothing and is no error.

        `replaces` takes ids, of memories in the file `in_` if that is given. `expires` is the
        last day, or a time such as `7d`. `cues` are words that should recall it. `when` has the
        moments at which an agent is told it, such as `*.snap` or `$ git push`.
        """
        return self.add_many(
            [text],
            scope=scope,
            for_=for_,
            create=create,
            target=target,
            user=user,
            category=category,
            pin=pin,
            on_demand=on_demand,
            dry_run=dry_run,
            allow_secret=allow_secret,
            replaces=replaces,
            in_=in_,
            expires=expires,
            cues=cues,
            when=when,
        )[0]

    def add_many(
        self,
        texts: Iterable[str],
        *,
        scope: str | None = None,
        for_: PathLike | None = None,
        create: bool = False,
        target: PathLike | None = None,
        user: str | None = None,
        category: str | None = None,
        pin: bool = False,
        on_demand: bool = False,
        dry_run: bool = False,
        allow_secret: bool = False,
        replaces: str | Iterable[str] = (),
        in_: PathLike | None = None,
        expires: str | date | None = None,
        cues: str | Iterable[str] | None = None,
        when: str | Iterable[str] | None = None,
    ) -> list[AddResult]:
        """Save several facts in one write. If one is refused, none is saved."""
        from gemmamem.markdown.labels import Labels
        from gemmamem.memories import adding
        from gemmamem.project.routing import Route

        labels = Labels(category, pin, expires, cues, when)
        entries = adding.new_entries(_listed(texts), labels, allow_secret=allow_secret)
        route, old = Route(scope, for_, create, target, user), None
        if ids := _listed(replaces):
            from gemmamem.memories.lookup import Query

            old = Query(ids, in_, user)
        with self._call(user, dry_run=dry_run) as project:
            return adding.add(
                project, route, entries, on_demand=on_demand, dry_run=dry_run, replaces=old
            )

    def memories(
        self,
        *,
        all: bool = False,
        scope: str | None = None,
        user: str | None = None,
        category: str | None = None,
        source: str | None = None,
        archived: bool = False,
        older_than: str | None = None,
    ) -> list[Memory]:
        """Return the memories of the chain, or with `all` of the tree, in merge and file order."""
        from gemmamem.memories import listing

        filters = listing.Filters(scope, category, source, archived, older_than)
        with self._call(user) as project:
            return listing.memories(project, filters, all=all, user=user)

    def memory(self, id: str, *, in_: PathLike | None = None, user: str | None = None) -> Memory:
        """Return the memory that `id` names, as `edit` would find it."""
        from gemmamem.memories import lookup

        with self._call(user) as project:
            return lookup.one(project, lookup.Query([id], in_, user)).memory

    def recall(
        self,
        query: str | None = None,
        *,
        limit: int | None = None,
        budget: int | None = None,
        all: bool = False,
        user: str | None = None,
    ) -> list[Memory]:
        """Return the best matches for `query`, archived ones too; with none, all by category."""
        return self.memory_context(query, limit=limit, budget=budget, all=all, user=user).memories

    def memory_context(
        self,
        query: str | None = None,
        *,
        limit: int | None = None,
        budget: int | None = None,
        all: bool = False,
        user: str | None = None,
    ) -> MemoryContext:
        """Like `recall`, with the text for a prompt, which fits `budget`."""
        from gemmamem.recall import search

        with self._call(user) as project:
            return search.recall(project, query, limit=limit, budget=budget, all=all, user=user)

    def edit(
        self,
        id: str,
        text: str | None = None,
        *,
        category: str | None = None,
        pin: bool | None = None,
        expires: str | date | None = None,
        cues: str | Iterable[str] | None = None,
        when: str | Iterable[str] | None = None,
        keep: bool = False,
        allow_secret: bool = False,
        editor: Callable[[str], str | None] | None = None,
        in_: PathLike | None = None,
        user: str | None = None,
    ) -> Memory:
        """Change what is given, and return the memory, whose id follows its text.

        An empty label removes it, and `keep` drops the `auto` mark. `editor` is given the
        present text, and returns the new one or None.
        """
        from gemmamem.markdown.labels import Labels
        from gemmamem.memories import editing, lookup

        wanted = editing.Edit(text, Labels(category, pin, expires, cues, when), keep, allow_secret)
        with self._call(user) as project:
            return editing.edit(project, lookup.Query([id], in_, user), wanted, editor)

    def move(
        self,
        *ids: str,
        scope: str | None = None,
        for_: PathLike | None = None,
        create: bool = False,
        target: PathLike | None = None,
        user: str | None = None,
        in_: PathLike | None = None,
    ) -> list[MoveResult]:
        """Move memories, with their stamps.

        `user` alone is the destination. Beside another destination, it is where they come from.
        """
        from gemmamem.memories import lookup, moving
        from gemmamem.project.routing import Route

        route = Route(scope, for_, create, target)
        if route == Route():
            route, user = Route(user=user), None
        with self._call() as project:
            return moving.move(project, lookup.Query(ids, in_, user), route)

    def archive(
        self, *ids: str, in_: PathLike | None = None, user: str | None = None
    ) -> list[MoveResult]:
        """Move memories to their archives, where they cost no tokens."""
        from gemmamem.memories import lookup, moving

        with self._call(user) as project:
            return moving.archive(project, lookup.Query(ids, in_, user))

    def restore(
        self, *ids: str, in_: PathLike | None = None, user: str | None = None
    ) -> list[MoveResult]:
        """Bring memories back from their archives."""
        from gemmamem.memories import lookup, moving

        with self._call(user) as project:
            return moving.restore(project, lookup.Query(ids, in_, user))

    def remove(
        self,
        *ids: str,
        in_: PathLike | None = None,
        everywhere: bool = False,
        extra_copies: bool = False,
        user: str | None = None,
    ) -> list[Memory]:
        """Take memories out, so that `undo` can bring them back. One unknown id stops all."""
        from gemmamem.memories import lookup, removing

        query = lookup.Query(ids, in_, user, everywhere)
        with self._call(user) as project:
            return removing.remove(project, query, extra_copies=extra_copies)

    def history(
        self,
        id: str | None = None,
        *,
        actor: str | None = None,
        since: str | None = None,
        limit: int = 20,
    ) -> list[Change]:
        """Return the changes here, newest first. `since` is a date or an age; 0 is no limit."""
        from datetime import datetime

        from gemmamem.markdown.labels import parse_past
        from gemmamem.memories import commits

        start = None if since is None else parse_past(since, datetime.now())
        with self._call() as project:
            return commits.with_commits(project, id, actor, start, limit)

    def undo(self, change: int | None = None, *, dry_run: bool = False) -> Change:
        """Reverse a change, by default the newest, and return the change that does so."""
        from gemmamem.memories import undoing

        with self._call(dry_run=dry_run) as project:
            return undoing.undo(project, change, dry_run=dry_run)

    def review(self, *, all: bool = False, user: str | None = None) -> list[Memory]:
        """Return the automatic memories, archived ones too, that await `decide`."""
        from gemmamem.memories import reviewing

        with self._call(user) as project:
            return reviewing.automatic_memories(project, all=all, user=user)

    def doubts(self, *, all: bool = False, user: str | None = None) -> list[Doubt]:
        """Return the memories that a chat may have outdated, and that await `settle`."""
        from gemmamem.memories import reviewing

        with self._call(user) as project:
            return reviewing.doubted(project, all=all, user=user)

    def settle(
        self, id: str, decision: str, *, in_: PathLike | None = None, user: str | None = None
    ) -> None:
        """`keep` a doubted memory as it is, or `remove` or `delete` it."""
        from gemmamem.memories import lookup, reviewing

        with self._call(user) as project:
            reviewing.settle(project, lookup.Query([id], in_, user), decision)

    def decide(
        self,
        id: str,
        decision: str,
        *,
        editor: Callable[[str], str | None] | None = None,
        in_: PathLike | None = None,
        user: str | None = None,
    ) -> None:
        """`keep` an automatic memory, `move` it to the project, or `remove` or `delete` it."""
        from gemmamem.memories import lookup, reviewing

        with self._call(user) as project:
            reviewing.decide(project, lookup.Query([id], in_, user), decision, editor)

    def delete(
        self,
        *ids: str,
        in_: PathLike | None = None,
        everywhere: bool = False,
        user: str | None = None,
        dry_run: bool = False,
    ) -> list[Memory]:
        """Delete memories for good, and return every copy that went. One unknown id stops all."""
        from gemmamem.memories import deleting, lookup

        query = lookup.Query(ids, in_, user, everywhere)
        with self._call(user, dry_run=dry_run) as project:
            return deleting.delete(project, query, dry_run=dry_run)

    def clear(
        self,
        *,
        scope: str | None = None,
        target: PathLike | None = None,
        user: str | None = None,
        dry_run: bool = False,
    ) -> ClearResult:
        """Delete all memories of one scope, file or user, archived ones too, without asking."""
        from gemmamem.memories import deleting

        with self._call(user, dry_run=dry_run) as project:
            return deleting.clear(project, scope, target, user, dry_run=dry_run)

    def stats(self, *, all: bool = False, user: str | None = None) -> Stats:
        """Count the memories of the chain, or with `all` of the tree, and their tokens."""
        from gemmamem.memories import overview

        with self._call(user) as project:
            return overview.tally(project, all=all, user=user).stats

    def check(self, *, user: str | None = None) -> list[Finding]:
        """Return the problems of the whole tree."""
        from gemmamem.tidying.check import check

        with self._call(user) as project:
            return check(project, user)

    def tidy(self, *, user: str | None = None) -> list[Proposal]:
        """Return proposals about the global and private files and the tree. It changes nothing."""
        from gemmamem.tidying import proposals

        with self._call(user) as project:
            return proposals.find(project, proposals.readable_lists(project, user), user)

    def tidy_apply(
        self,
        proposals: Iterable[Proposal] | None = None,
        *,
        swap: bool = False,
        user: str | None = None,
    ) -> TidyResult:
        """Carry out proposals; by default the certain ones about the user's own files.

        With `swap`, the second memory of each goes, and the first stays.
        """
        from gemmamem.tidying import applying

        chosen = applying.certain(self.tidy(user=user)) if proposals is None else list(proposals)
        with self._call(user) as project:
            return applying.apply(project, chosen, user, swap=swap)

    def tidy_keep(self, *ids: str, user: str | None = None) -> list[Proposal]:
        """Stop the proposal about just these memories, and return it.

        Keeping an expired memory lifts its last day.
        """
        from gemmamem.tidying import applying

        with self._call(user) as project:
            return applying.keep(project, ids, self.tidy(user=user), user)

    def tidy_prompt(self, *, budget: int | None = None) -> str:
        """Return the whole job of tidying as a prompt, within `budget` tokens."""
        from gemmamem.tidying import agent_job

        with self._call() as project:
            return agent_job.prompt(project, budget)

    def import_(
        self,
        file: PathLike | None = None,
        *,
        from_: str | None = None,
        tracked: bool = True,
        scope: str | None = None,
        for_: PathLike | None = None,
        create: bool = False,
        target: PathLike | None = None,
        user: str | None = None,
        on_demand: bool = False,
        allow_secret: bool = False,
        prose: bool = False,
        dry_run: bool = False,
        again: bool = False,
        rules: bool = True,
    ) -> ImportResult:
        """Import a file, a folder, or the memories of the tool `from_`, in one change.

        Unless `tracked`, a tool's or a folder's files that git tracks are passed over. Unless
        `rules`, so are a tool's rule files. What came once is left out, unless `again`.
        """
        from gemmamem.project.routing import Route
        from gemmamem.transfer.importing import ImportOptions, import_

        route = Route(scope, for_, create, target, user)
        options = ImportOptions(
            route, on_demand, allow_secret, prose, dry_run, tracked, again, rules
        )
        with self._call(dry_run=dry_run) as project:
            return import_(project, file, from_, options)

    def importable(self, *, tracked: bool = True, rules: bool = True) -> list[Importable]:
        """Return the other tools that have memories for this project or user."""
        from gemmamem.transfer.gathering import importable

        with self._call() as project:
            return importable(project, tracked=tracked, rules=rules)

    def export(
        self, *, format: str = "json", scope: str | None = None, user: str | None = None
    ) -> Any:
        """Return the tree's memories, archived ones too, as data for `json.dump`."""
        from gemmamem.transfer.exporting import export

        with self._call(user) as project:
            return export(project, format, scope, user)

    def extract(
        self,
        transcript: PathLike | Iterable[Mapping[str, Any]],
        *,
        user: str | None = None,
        dry_run: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> ExtractResult:
        """Save the lasting facts of a chat, given as a file or as `{"role", "content"}` messages.

        `progress` is told the number of each chunk that goes to the model, and the total.
        """
        from gemmamem.extraction.extracting import extract

        with self._call(user, dry_run=dry_run) as project:
            return extract(project, transcript, user, dry_run, progress)

    def sync(
        self,
        remote: PathLike | None = None,
        *,
        dry_run: bool = False,
        yes: bool = False,
        squash: bool = False,
        unattended: bool = False,
    ) -> SyncResult:
        """Merge the global and private files with a git repository. `remote` is remembered.

        With `unattended`, git never asks for a password, and gets two minutes.
        """
        from gemmamem.sync.run import sync

        address = None if remote is None else os.fspath(remote)
        with self._call(dry_run=dry_run, private_folders=False) as project:
            return sync(
                project, address, dry_run=dry_run, yes=yes, squash=squash, unattended=unattended
            )

    def sync_stop(self) -> bool:
        """Forget the sync repository, and tell whether there was one."""
        from gemmamem.sync.run import stop

        with self._call(private_folders=False) as project:
            return stop(project)

    def files(self, path: PathLike | None = None, *, all: bool = False) -> list[MemoryFile]:
        """Return the memory files that apply to `path`, or with `all` those of the tree."""
        from gemmamem.context.merged import applying, summaries

        with self._call(at=path) as project:
            return summaries(project, applying(project, all=all, name_passed_over=True))

    def context(
        self,
        path: PathLike | None = None,
        *,
        all: bool = False,
        budget: int | None = None,
        format: str = "markdown",
    ) -> str:
        """Return the files that apply to `path`, merged, as `markdown`, `json` or `gemini`."""
        with self._call(at=path) as project:
            if format != "gemini":
                from gemmamem.context.merged import applying, merged

                return merged(project, applying(project, all=all), budget, format)
            if all or budget is not None:
                raise RefusedError(
                    "That format shows just what Gemini CLI loads.", remedy="whole-startup"
                )
            from gemmamem.context.gemini import gemini_context

            return gemini_context(project)

    @overload
    def refresh(self, *, output: PathLike | None = None, check: bool = False) -> Path: ...

    @overload
    def refresh(
        self,
        *,
        output: PathLike | None = None,
        check: bool = False,
        changed: PathLike | None = None,
        if_live: bool = False,
    ) -> Path | None: ...

    def refresh(
        self,
        *,
        output: PathLike | None = None,
        check: bool = False,
        changed: PathLike | None = None,
        if_live: bool = False,
    ) -> Path | None:
        """Write the live document and return its path.

        With `check`, write nothing and raise `StaleError` if it is out of date. Return None
        where the `changed` file plays no part, or with `if_live` where no document exists.
        """
        from gemmamem.context import live_inputs

        with self._call(dry_run=check, private_folders=changed is None) as project:
            saved = None if changed is None else live_inputs.saved_file(project, changed)
            if saved and not live_inputs.may_concern_any(project, saved):
                return None  # An editor calls this at every save.
            from gemmamem.context import live

            return live.refresh(project, output, saved, check=check, if_live=if_live)

    def snapshot(self, *, check: bool = False, staged: bool = False) -> list[Snapshot]:
        """Write the project's snapshots; with `staged`, from and to git's index too.

        With `check`, write nothing and raise `StaleError` if one is out of date.
        """
        from gemmamem.context.snapshots import writer

        with self._call(dry_run=check) as project:
            return writer.run(project, check=check, staged=staged)

    def _project(self, *, dry_run: bool) -> Project:
        with _as_our_errors():
            project = Project(self.path, self._warn, self._actor, dry_run=dry_run)
        project.on_change = self._on_change
        return project

    @contextmanager
    def _call(
        self,
        user: str | None = None,
        *,
        at: PathLike | None = None,
        dry_run: bool = False,
        private_folders: bool = True,
    ) -> Iterator[Project]:
        """Yield the project for one call, as seen from the path `at`, with its repairs made.

        A call for a `user` has no use for the private folders.
        """
        with _as_our_errors():
            project = self._project(dry_run=dry_run)
            if at is not None:
                given = Path(os.path.abspath(self.path / at))
                if project.scannable and is_inside(given, project.root):
                    confined(given, project.root, os.fspath(at))
                project = project.at(given.parent if os.path.isfile(given) else given)
            needed = private_folders and user is None
            with repair.around(project, project.warn, private_folders=needed):
                yield project


class FrontEndWorkspace(Workspace):
    """A workspace with the further calls that our own front ends need. These are not public."""

    _shared: Project | None = None

    @contextmanager
    def as_one_call(self, user: str | None, *, dry_run: bool) -> Iterator[None]:
        """Let the calls in the block share what they find and read. It is for one thread."""
        with self._call(user, dry_run=dry_run) as self._shared:
            try:
                yield
            finally:
                self._shared = None

    @contextmanager
    def _call(self, *arguments: Any, **options: Any) -> Iterator[Project]:
        if self._shared:
            yield self._shared
        else:
            with super()._call(*arguments, **options) as project:
                yield project

    def project(self) -> Project:
        """Return the project as it is now, for its root, its settings and its names of files."""
        return self._shared or self._project(dry_run=True)

    def removal_command(self, memory: Memory, user: str | None, *, located: bool) -> list[str]:
        """Return the arguments that take `memory` out safely.

        They say where it is if that is asked for, or if its id alone would not find it.
        """
        from gemmamem.memories import removing

        with self._call(user) as project:
            return removing.removal_arguments(project, memory, user, located=located)

    def redacted(self, memories: Iterable[Memory]) -> list[Memory]:
        """Return the memories without their credentials, as a model may see them."""
        from gemmamem.stores.redacting import for_model

        project = self.project()
        return [for_model(project, memory) for memory in memories]

    def placed_texts(self, memories: Iterable[Memory]) -> list[str]:
        """Return each memory's full text, after the name of the subfolder that it is for."""
        from gemmamem.stores.redacting import placed_text

        project = self.project()
        return [placed_text(project, memory) for memory in memories]

    def further_context(self, path: PathLike, *, budget: int | None) -> str:
        """Like `context`, without the files that apply in the workspace's own folder."""
        from gemmamem.context.merged import applying, merged

        with self._call(at=path) as project:
            here = {source.path for source in applying(project.at(self.path), all=False)}
            further = [source for source in applying(project, all=False) if source.path not in here]
            return merged(project, further, budget, "markdown")

    def costs(self) -> list[Cost]:
        """Like `files` for the whole tree, with the tokens of each file's imports."""
        from gemmamem.context.merged import applying, costs

        with self._call() as project:
            return costs(project, applying(project, all=True, name_passed_over=True))

    def as_typed(self, id: str, *, in_: PathLike | None, user: str | None) -> Edit:
        """Return the text that an editor shows for a memory, and whether it is Markdown."""
        from gemmamem.memories import editing, lookup

        with self._call(user, dry_run=True) as project:
            return editing.as_typed(lookup.one(project, lookup.Query([id], in_, user)).entry)

    def add_typed(
        self,
        text: str,
        labels: Labels,
        route: Route,
        *,
        under: Sequence[str],
        is_markdown: bool,
        on_demand: bool,
        allow_secret: bool,
    ) -> AddResult:
        """Like `add`, for a text in the form that `as_typed` gives, under these headings."""
        from gemmamem.memories import adding, editing

        wanted = editing.Edit(text, labels, allow_secret=allow_secret, is_markdown=is_markdown)
        entry = editing.as_new_entry(wanted, under)
        with self._call(route.user) as project:
            return adding.add(project, route, [entry], on_demand=on_demand)[0]

    def propose_again(self, kind: str, ids: Sequence[str]) -> None:
        """Undo a `tidy_keep`."""
        from gemmamem.tidying import applying

        with self._call() as project:
            applying.propose_again(project, kind, ids)

    def doubt_again(self, doubts: Sequence[Doubt]) -> None:
        """Undo a `settle` that kept the memory."""
        from gemmamem.memories import reviewing

        with self._call() as project:
            reviewing.doubt_again(project, doubts)

    def tally(self, *, all: bool, user: str | None) -> Tally:
        """Like `stats`, with the number of memories in each file."""
        from gemmamem.memories import overview

        with self._call(user, private_folders=False) as project:
            return overview.tally(project, all=all, user=user)

    def last_extraction(self) -> LastRun | None:
        from gemmamem.state import last_runs

        return last_runs.last_extraction(self.project())

    def inventory(self, user: str | None) -> Inventory:
        """Return every memory of the tree or of the user, with a `version` of them all."""
        from gemmamem.memories import overview

        with self._call(user, private_folders=False) as project:
            return overview.inventory(project, user)

    def version(self, user: str | None) -> str:
        from gemmamem.memories import overview

        with self._call(user, private_folders=False) as project:
            return overview.version(project, user)

    def search(
        self, inventory: Inventory, among: Sequence[Memory], query: str, user: str | None
    ) -> list[Memory]:
        from gemmamem.memories import overview

        with self._call(user, private_folders=False) as project:
            return overview.search(project, inventory.stores, among, query)

    def authors(self) -> Mapping[str, str]:
        """Return, by id, who last saved each memory."""
        from gemmamem.history import queries

        with self._call(private_folders=False) as project:
            return queries.authors(project)

    def commits(self) -> Callable[[Memory], Change | None]:
        """Return what finds the commit that added a team's memory."""
        from gemmamem.memories.commits import Commits

        with self._call(private_folders=False) as project:
            return Commits(project).adding

    def known_projects(self) -> list[Path]:
        from gemmamem.memories import overview

        with self._call(private_folders=False) as project:
            return overview.known_projects(project)

    def watcher(self, output: Path | None, *, poll: bool, tell: Callable[[str], None]) -> Watcher:
        from gemmamem.context.watch import Watcher

        return Watcher(self._project(dry_run=False), output, poll, tell)


@contextmanager
def _as_our_errors() -> Iterator[None]:
    """Raise a `FileError` in place of the error of any system call."""
    try:
        yield
    except OSError as error:
        raise FileError.of(error) from error
    except ValueError as error:
        if "null" not in str(error):
            raise
        raise RefusedError("A path cannot hold a NUL character.") from error


def _listed(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
