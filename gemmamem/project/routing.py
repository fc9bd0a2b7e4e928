"""Decides which file a new memory goes to."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.paths import PathLike, confined, in_real_folder, is_inside, real
from gemmamem.errors import RefusedError
from gemmamem.project import discovery, ownership, private, scan
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.project.settings import ADD_SCOPES


class Route(NamedTuple):
    """The routing options of `add`."""

    scope: str | None = None
    for_: PathLike | None = None
    create: bool = False
    target: PathLike | None = None
    user: str | None = None

    @property
    def names_file(self) -> bool:
        return self._replace(user=None) != Route()

    def check(self) -> None:
        if sum(way is not None for way in (self.scope, self.for_, self.target, self.user)) > 1:
            raise RefusedError("A memory goes to only one place.", remedy="one-destination")
        if self.create and self.for_ is None:
            raise RefusedError("No folder is named for the new file.", remedy="folder-to-create")
        if self.scope not in (None, *ADD_SCOPES):
            raise RefusedError(f"The scope must be one of {', '.join(ADD_SCOPES)}.")


def resolve(project: Project, route: Route, *, dry_run: bool = False) -> Source:
    """Return the file that `route` names. Unless `dry_run`, a private folder is claimed."""
    route.check()
    if route.target is not None:
        return _target(project, os.fspath(route.target))
    if route.for_ is not None:
        return _nearest(project, _folder_of(project, route.for_), create=route.create)
    scope = route.scope or project.settings.default_scope
    if scope == "global":
        sources = discovery.global_sources(project)
        return _existing(sources) or sources[0]
    if scope == "private":
        slug = ownership.slug_for(project, claim=not dry_run)
        return Source(private.memory_file(project.home, slug), "private", project.root)
    return _nearest(project, project.root if scope == "project" else project.folder)


def _existing(sources: Sequence[Source]) -> Source | None:
    return next((s for s in sources if os.path.lexists(s.path) and not s.path.is_dir()), None)


def _folder_of(project: Project, given: PathLike) -> Path:
    if "\0" in os.fspath(given):
        raise RefusedError("A path cannot hold a NUL character.")
    path = real(project.folder / given)
    if not is_inside(path, project.root):
        raise RefusedError(f"{given} lies outside the project at {project.root}.")
    confined(path, project.root, given)
    names_file = os.path.isfile(path) or (not os.path.exists(path) and bool(path.suffix))
    return path.parent if names_file else path


def _nearest(project: Project, folder: Path, *, create: bool = False) -> Source:
    """Return the nearest memory file at or above `folder`, or with `create` the one in it."""

    def candidates(place: Path) -> list[Source]:
        snapshots = [project.root / name for name in project.snapshots]
        paths = [path for name in project.names if (path := place / name) not in snapshots]
        return [discovery.project_source(project, path) for path in paths or [place / "GEMINI.md"]]

    folders = [folder] if create else project.folders_from_root(folder)[::-1]
    if create and scan.excluded_folders(project, {folder} - {project.root}):
        project.warn(
            f"{project.show(folder)} is an ignored folder: only commands run in it see its file."
        )
    found = _existing([source for place in folders for source in candidates(place)])
    if not found and create and not folder.is_dir():
        raise RefusedError(f"The folder {folder} does not exist. Create it first.")
    if not os.path.isdir(folder):
        project.warn(f"There is no folder {project.show(folder)}, so a file above it is used.")
    return found or candidates(folders[-1])[0]


def _target(project: Project, given: str) -> Source:
    """Return the existing memory file at the absolute path `given`, or refuse it."""

    def refuse(rule: str) -> RefusedError:
        return RefusedError(f"The target {rule}.", remedy="no-target")

    path = Path(given)
    if not path.is_absolute() or "\0" in given:
        raise refuse(f"must be an absolute path, and {given!r} is not")
    if ".." in path.parts:
        raise refuse("must have no '..' part")
    spelled = in_real_folder(path)
    for source in discovery.global_sources(project):
        if spelled == real(source.path.parent) / source.path.name:
            return source
    for source in discovery.private_sources(project):
        if spelled == real(source.path) and spelled.is_file():
            return source
    # The project is that of the path as typed, so a linked folder cannot lead out of it.
    if is_inside(path, project.root) and project.scannable:
        confined(path, project.root)
    owner = project.at(spelled.parent)
    # With no repository, the file's own folder would pass for a root.
    if owner.repository is None and discovery.belongs(project, spelled.parent):
        owner = project
    if path.name not in owner.names:
        raise refuse(f"must be named {' or '.join(owner.names)}, not {path.name!r}")
    if not os.path.isfile(path):
        raise refuse(f"must be an existing file, and {given} is not")
    return discovery.project_source(owner, spelled)
