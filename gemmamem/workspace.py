"""The public entry to everything that gemmamem does.

Each method imports what it needs when it is called, because start-up time is most of the time
that a command takes.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import overload

from gemmamem.disk.paths import PathLike, confined, is_inside, real
from gemmamem.errors import FileError, NotFoundError, RefusedError
from gemmamem.model import AddResult, Memory, MemoryFile, Snapshot
from gemmamem.places import discovery
from gemmamem.places.project import Project


def _log_warning(message: str) -> None:
    import logging

    logging.getLogger("gemmamem").warning(message)


class Workspace:
    """The memories that apply in the folder `path`.

    Every call reads the files afresh, and is safe beside other threads and processes. Relative
    paths are taken from `path`. What a call leaves out or cannot do without failing is passed to
    `on_warning`, by default the `gemmamem` logger. Errors derive from `GemmamemError`.
    """

    def __init__(
        self, path: PathLike = ".", *, on_warning: Callable[[str], None] | None = None
    ) -> None:
        if not os.path.isdir(path):
            raise NotFoundError(f"{os.fspath(path)} is not a folder.")
        self.path = real(path)
        self._warn = on_warning or _log_warning

    @property
    def root(self) -> Path:
        """The top folder of the project."""
        return self._project().root

    def add(
        self,
        text: str,
        *,
        scope: str | None = None,
        for_: PathLike | None = None,
        create: bool = False,
        target: PathLike | None = None,
        category: str | None = None,
        pin: bool = False,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> AddResult:
        """Save one fact. A duplicate changes nothing and is no error."""
        return self.add_many(
            [text],
            scope=scope,
            for_=for_,
            create=create,
            target=target,
            category=category,
            pin=pin,
            dry_run=dry_run,
            allow_secret=allow_secret,
        )[0]

    def add_many(
        self,
        texts: Iterable[str],
        *,
        scope: str | None = None,
        for_: PathLike | None = None,
        create: bool = False,
        target: PathLike | None = None,
        category: str | None = None,
        pin: bool = False,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> list[AddResult]:
        """Save several facts in one write. If one is refused, none is saved."""
        from gemmamem.context import upkeep
        from gemmamem.disk.locks import locked
        from gemmamem.memories import adding
        from gemmamem.places import routing
        from gemmamem.stores.markdown import FileShelf

        project = self._project()
        entries = [adding.new_entry(t, category, pin=pin, allow_secret=allow_secret) for t in texts]
        route = routing.Route(scope, for_, create, target)
        shelf = FileShelf(project, routing.resolve(project, route, dry_run=dry_run))
        with locked(*[shelf.folder] * (not dry_run)):
            results = adding.add(shelf, entries, dry_run=dry_run)
        if not dry_run and any(result.status == "added" for result in results):
            upkeep.after_change(project, [shelf.path])
        return results

    def memories(self, *, all: bool = False, scope: str | None = None) -> list[Memory]:
        """Return the memories of the chain, or with `all` of the tree, in merge and file order."""
        from gemmamem.stores.markdown import FileShelf

        project = self._project()
        found = []
        for source in _sources(project, all):
            try:
                if scope in (None, source.scope):
                    found += FileShelf(project, source).memories()
            except FileError as error:
                project.warn(f"{error} It is left out.")
        return found

    def files(self, path: PathLike | None = None, *, all: bool = False) -> list[MemoryFile]:
        """Return the memory files that apply to `path`, or with `all` those of the tree."""
        from gemmamem.context.printed import summaries

        project = self._project(path)
        return summaries(project, _sources(project, all))

    def context(
        self,
        path: PathLike | None = None,
        *,
        all: bool = False,
        budget: int | None = None,
        format: str = "markdown",
    ) -> str:
        """Return the files that apply to `path`, merged, as `markdown`, `json` or `gemini`."""
        project = self._project(path)
        if format != "gemini":
            from gemmamem.context.printed import merged

            return merged(project, _sources(project, all), budget, format)
        if all or budget is not None:
            raise RefusedError("--format gemini shows what Gemini CLI loads: no --all or --budget.")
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
        from gemmamem.context import upkeep

        return upkeep.refresh(self._project(), output, changed, check=check, if_live=if_live)

    def snapshot(self, *, check: bool = False, staged: bool = False) -> list[Snapshot]:
        """Write the project's snapshots; with `staged`, from and to git's index too.

        With `check`, write nothing and raise `StaleError` if one is out of date.
        """
        from gemmamem.context import snapshots

        return snapshots.run(self._project(), check=check, staged=staged)

    def _project(self, path: PathLike | None = None) -> Project:
        project = Project(self.path, self._warn)
        if path is None:
            return project
        given = Path(os.path.abspath(self.path / path))
        if project.scannable and is_inside(given, project.root):
            confined(given, project.root, os.fspath(path))
        return project.at(given.parent if os.path.isfile(given) else given)


def _sources(project: Project, all: bool) -> list[discovery.Source]:
    return discovery.tree(project) if all else discovery.chain(project)
