"""Finds the memory files that apply, in merge order, and those that Gemini CLI loads itself."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.paths import OutsideError, identity, is_inside, lineage
from gemmamem.project import last_scan, ownership, private
from gemmamem.project.files import Source, archive_name
from gemmamem.project.gemini_settings import PROSE_NAME
from gemmamem.project.project import Project, first_with_marker
from gemmamem.project.scan import scan


class GeminiStartup(NamedTuple):
    """The files that Gemini CLI loads when it starts, and the markers that end its search."""

    global_: list[Path]
    project: list[Path]
    private: list[Path]
    markers: tuple[str, ...]


def chain(project: Project, *, archives: bool = False) -> list[Source]:
    """Return the files that apply in the current folder.

    With `archives`, a file counts even if only its archive exists.
    """
    return applying_in(project, (), archives=archives)


def applying_in(
    project: Project, others: Iterable[Path], *, archives: bool = False
) -> list[Source]:
    """Return the files that apply in the current folder or in one of the `others`."""
    folders = folders_down_to(project, others)
    paths = [folder / name for folder in folders for name in project.names]
    return _existing_sources(project, paths, private_sources(project, folders), archives=archives)


def folders_down_to(project: Project, others: Iterable[Path]) -> list[Path]:
    """Return the project's folders from its root down to the current one, and to the `others`."""
    folders = dict.fromkeys(project.folders_from_root())
    for other in others:
        for folder in project.folders_from_root(other):
            if folder not in folders and not (os.path.isdir(folder) and belongs(project, folder)):
                break
            folders[folder] = None
    return list(folders)


def chain_and_below(project: Project, *, hurried: bool) -> list[Source]:
    """Return the chain and the files below the current folder, and those with only an archive."""
    folders = project.folders_from_root()
    paths = [folder / name for folder in folders for name in project.names]
    paths += [
        path for path in _scan_with_archives(project, hurried) if is_inside(path, project.folder)
    ]
    privates = [
        source
        for source in private_sources(project)
        if source.folder and (source.folder in folders or is_inside(source.folder, project.folder))
    ]
    return _existing_sources(project, paths, privates, archives=True)


def tree(project: Project, known: Iterable[Path] | None = None) -> list[Source]:
    """Return the files of the whole project. With `known`, those stand in for a search."""
    if known is None:
        known = scan(project, project.names)
    return _existing_sources(project, known, private_sources(project))


def tree_with_archives(project: Project) -> list[Source]:
    paths = _scan_with_archives(project, hurried=False)
    return _existing_sources(project, paths, private_sources(project), archives=True)


def _scan_with_archives(project: Project, hurried: bool) -> list[Path]:
    """Return the tree's memory files, each found by itself or by its archive."""
    names = memory_names(project)
    found = last_scan.read(project, list(names)) if hurried else None
    if found is None:
        found = last_scan.scan_and_store(project, list(names))
    return [path.with_name(names.get(path.name, path.name)) for path in found]


def memory_names(project: Project) -> dict[str, str]:
    """Map the name of each memory file, and that of its archive, to the former."""
    return {own: name for name in project.names for own in (name, archive_name(name))}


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
    found = [
        Source(private.memory_file(project.home, slug), "private", folder)
        for slug, folder in ownership.survey(project).ours.items()
        if (folder in folders if folders else belongs(project, folder))
    ]
    return sorted(found, key=lambda source: source.folder.parts if source.folder else ())


def other_checkouts_files(project: Project) -> set[Path]:
    """Return the private files that apply here and that another checkout saves to."""
    return {private.memory_file(project.home, slug) for slug in ownership.survey(project).borrowed}


def belongs(project: Project, folder: Path) -> bool:
    """Tell whether `folder` lies in the project, and not in a repository nested in it."""
    if not is_inside(folder, project.root):
        return False
    is_root = len(project.folders_from_root(folder)) <= 1
    return is_root or (project.scannable and not project.in_nested_repository(folder))


def gemini_startup(project: Project) -> GeminiStartup:
    folder, home = project.folder, project.home
    # Gemini CLI takes the project's settings from the launch folder, not from the root.
    settings = project.gemini_settings_in(folder).over(project.user_gemini)
    names, markers = settings.file_names, settings.boundary_markers
    top = first_with_marker(lineage(folder), markers) or folder
    paths: list[Path] = []
    for place in lineage(folder):
        if place == home.gemini or not (is_inside(place, top) and is_inside(place, project.root)):
            break
        paths[:0] = _existing_files(place / name for name in names)
    first_names = {identity(path): path for path in reversed(paths)}.values()
    personal_names = [
        name for name in names if name in project.user_gemini.file_names or name.endswith(".md")
    ]
    private_files: list[Path] = []
    ours = [source.path for source in private_sources(project, [folder])]
    slug = ownership.survey(project).slugs.get(folder)
    if slug and (file := private.memory_file(home, slug)) in ours:
        private_files = _existing_files([file]) or _existing_files(
            file.with_name(name) for name in personal_names
        )
    return GeminiStartup(
        _existing_files(home.gemini / name for name in personal_names),
        sorted(first_names, key=_javascript_order),
        private_files,
        markers,
    )


def _existing_sources(
    project: Project,
    paths: Iterable[Path],
    privates: Sequence[Source],
    *,
    archives: bool = False,
) -> list[Source]:
    """Return the files that exist, each physical one once, without links out of the project."""
    found: dict[object, Source] = {}
    in_project = project_sources(project, paths, project.names)
    candidates = [*global_sources(project), *in_project, *privates]
    stat_cache = project.files.stat
    project.files.considered.update(candidates)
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


def _existing_files(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if os.path.exists(path) and not os.path.isdir(path)]


def _javascript_order(path: Path) -> bytes:
    """Return a key that sorts paths as JavaScript, and so Gemini CLI, does."""
    return str(path).encode("utf-16-be", "surrogatepass")
