"""Which memory files apply, in merge order."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.locks import TEMPORARY
from gemmamem.disk.paths import OutsideError, confined, identity, is_inside
from gemmamem.disk.stat_cache import StatCache
from gemmamem.disk.writing import sweep
from gemmamem.memory import Scope
from gemmamem.places import private
from gemmamem.places.gemini_settings import PROSE_NAME
from gemmamem.places.project import Project, marked


class Source(NamedTuple):
    """A memory file, which need not exist yet."""

    path: Path
    scope: Scope
    folder: Path | None = None  # Where it applies; None is everywhere.
    boundary: Path | None = None  # What its links must stay inside.

    @property
    def archive(self) -> Path:
        return self.path.with_name(archive_name(self.path.name))


def archive_name(name: str) -> str:
    return f"{name.removesuffix('.md')}.archive.md"


def memory_names(project: Project) -> dict[str, str]:
    """Map the name of each memory file, and that of its archive, to the former."""
    return {own: name for name in project.names for own in (name, archive_name(name))}


def chain(project: Project, *, archives: bool = False) -> list[Source]:
    """Return the files that apply in the current folder.

    With `archives`, a file counts even if only its archive exists.
    """
    folders = project.way_down()
    paths = [folder / name for folder in folders for name in project.names]
    return assemble(project, paths, private_sources(project, folders), archives=archives)


def tree(
    project: Project, known: Iterable[Path] | None = None, stat_cache: StatCache | None = None
) -> list[Source]:
    """Return the files of the whole project. With `known`, those stand in for a search."""
    if known is None:
        from gemmamem.places.scan import scan

        known = scan(project, project.names)
    return assemble(project, known, private_sources(project), stat_cache=stat_cache)


def tree_with_archives(project: Project) -> list[Source]:
    from gemmamem.places.scan import scan

    names = memory_names(project)
    found = scan(project, list(names))
    paths = [path.with_name(names.get(path.name, path.name)) for path in found]
    return assemble(project, paths, private_sources(project), archives=True)


def global_sources(project: Project) -> list[Source]:
    # A project's settings have no say in which files outside it are read.
    return [Source(project.home.gemini / name, "global") for name in project.user_gemini.file_names]


def unlisted_global_sources(project: Project) -> list[Source]:
    """Return the files beside the global one that `context.fileName` may once have listed."""
    folder = project.home.gemini
    listed = {identity(source.path) for source in global_sources(project)}
    present = os.listdir(folder) if os.path.isdir(folder) else []
    names = sorted({re.sub(r"\.archive\.md$", ".md", name) for name in present})
    paths = (folder / name for name in names if re.fullmatch(PROSE_NAME, name))
    unique = {identity(path): path for path in paths if not os.path.isdir(path)}
    return [Source(path, "global") for key, path in unique.items() if key not in listed]


def personal_sources(project: Project) -> list[Source]:
    return [*global_sources(project), *private_sources(project)]


def project_source(project: Project, path: Path) -> Source:
    root, folder = project.root, path.parent
    if folder in project.top_folders:
        return Source(path, "project", root, root)
    return Source(path, "directory", folder, root)


def project_sources(project: Project, paths: Iterable[Path], names: Sequence[str]) -> list[Source]:
    """Return the root's files and `paths`, parents before children."""
    top = [folder / name for folder in project.top_folders for name in names]
    below = sorted(
        {path for path in paths if path.name in names} - set(top),
        key=lambda path: (path.parts[:-1], names.index(path.name)),
    )
    return [project_source(project, path) for path in top + below]


def private_sources(project: Project, folders: Sequence[Path] | None = None) -> list[Source]:
    """Return the private files of `folders`, or of every folder of the project."""
    if project.tell:
        private.hide_from_git(project.home, project.tell)
    if not (slugs := private.slugs(project.home)):
        return []
    from gemmamem.places import ownership

    found = [
        Source(private.memory_file(project.home, slug), "private", folder)
        for slug, folder in ownership.folders(project, slugs).items()
        if (folder in folders if folders else belongs(project, folder))
    ]
    return sorted(found, key=lambda source: source.folder.parts if source.folder else ())


def other_checkouts_files(project: Project) -> set[Path]:
    """Return the private files that apply here and that another checkout saves to."""
    from gemmamem.places import ownership

    return {private.memory_file(project.home, slug) for slug in ownership.borrowed(project)}


def belongs(project: Project, folder: Path) -> bool:
    if not is_inside(folder, project.root):
        return False
    between = project.way_down(folder)[1:]
    return not between or (project.scannable and not marked(between, (".git",)))


def assemble(
    project: Project,
    paths: Iterable[Path],
    privates: Sequence[Source],
    *,
    archives: bool = False,
    stat_cache: StatCache | None = None,
) -> list[Source]:
    """Return the files that exist, each physical one once, less links out of the project."""
    found: dict[object, Source] = {}
    in_project = project_sources(project, paths, project.names)
    candidates = [*global_sources(project), *in_project, *privates]
    stat_cache = stat_cache or StatCache()
    _clean_up(project, candidates, stat_cache)
    for source in candidates:
        path = source.path
        if not stat_cache.is_file(path) and not (archives and _has_only_archive(source)):
            if os.path.islink(path) and not os.path.exists(path):
                project.warn(f"{project.show(path)} is a link that leads nowhere.")
            continue
        key = stat_cache.identity(path)
        if key not in found:
            try:
                stat_cache.confined(path, source.boundary)
                found[key] = source
            except OutsideError as error:
                project.warn(f"{project.show(path)} {error.cause}")
    return list(found.values())


def _has_only_archive(source: Source) -> bool:
    return not os.path.exists(source.path) and os.path.exists(source.archive)


def _clean_up(project: Project, sources: Sequence[Source], stat_cache: StatCache) -> None:
    """Remove the temporary files that a killed command left beside these files."""
    for source in sources:
        path = source.path
        is_link = not stat_cache.is_plain(path) and os.path.islink(path)
        if is_link or os.access(str(path).removesuffix(path.name) + TEMPORARY, os.F_OK):
            with suppress(OutsideError):
                sweep(confined(source.path, source.boundary).parent)
                sweep(confined(source.path.parent, source.boundary))
    sweep(project.own_folder)
    sweep(project.home.data / "history")
