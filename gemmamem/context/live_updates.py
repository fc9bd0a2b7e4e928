"""Brings the live documents that exist up to date after a file has changed.

Most changes concern no live document, so this module imports the merging code only on demand.
"""

import os
from collections.abc import Collection
from pathlib import Path

from gemmamem.context import last_refresh
from gemmamem.disk import open_files
from gemmamem.disk.leftovers import REMOVE_IT, Leftovers
from gemmamem.disk.paths import PathLike, is_inside, real
from gemmamem.errors import GemmamemError
from gemmamem.places import settings
from gemmamem.places.project import Project, Warn

_REFRESH_IT = "Refresh the document"
_RULE_FILES = (".gitignore", ".geminiignore", settings.PROJECT_FILE)


def shapes_tree(project: Project, path: Path) -> bool:
    """Tell whether `path` is an ignore or settings file, which may change what the tree holds."""
    if path in settings_files(project):
        return True
    return path.name in _RULE_FILES and is_inside(path, project.root)


def settings_files(project: Project) -> list[Path]:
    home = project.home
    return [
        home.gemini / "settings.json",
        settings.user_file(home),
        project.root / ".gemini" / "settings.json",
        *([project.repository / ".git" / "info" / "exclude"] if project.repository else []),
    ]


def is_memory_file(project: Project, path: Path) -> bool:
    return path.name in project.names and is_inside(path, project.root)


def plays_part(project: Project, path: Path) -> bool:
    """Tell whether a change of `path` can alter the project's live document."""
    if is_memory_file(project, path) or shapes_tree(project, path):
        return True
    if is_inside(path, real(project.home.gemini)) and path.name in (*project.names, "MEMORY.md"):
        return True
    last = last_refresh.read(project.own_folder)
    return last is not None and not {str(path), str(real(path))}.isdisjoint(last.inputs)


def documents(project: Project) -> list[Path]:
    """Return the project's live documents that exist."""
    folder = project.own_folder
    last = last_refresh.read(folder)
    paths = [folder / last_refresh.DOCUMENT, *map(Path, last.documents if last else ())]
    if project.settings.live:
        paths.append(project.root / project.settings.live)
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]


def update(
    project: Project, paths: list[Path], changed: Collection[Path], *, strict: bool = True
) -> None:
    """Rewrite the documents at `paths`, searching the tree only if its rules have changed."""
    from gemmamem.context import live

    def known(last: last_refresh.Refresh) -> list[Path]:
        files = [*map(Path, last.files)]
        if new := [path for path in changed if is_memory_file(project, path) and path not in files]:
            from gemmamem.places.scan import in_tree

            files += in_tree(project, (path for path in new if _same_root(project, path)))
        return files

    search = any(shapes_tree(project, path) for path in changed)
    live.refresh(project, paths, None if search else known, strict=strict)


def _same_root(project: Project, path: Path) -> bool:
    return not any((folder / ".git").exists() for folder in project.way_down(path.parent)[1:])


def affected(project: Project, changed: Collection[Path]) -> list[Project]:
    """Return the other projects whose live documents draw on the `changed` files."""
    names = _spellings(changed)
    found = []
    for last in filter(None, map(last_refresh.read, last_refresh.folders(project.home))):
        root = Path(last.root)
        owns = any(is_inside(path, root) and path.name in project.names for path in changed)
        if root != project.root and (owns or not names.isdisjoint(last.inputs)) and root.is_dir():
            # Warnings about another project would only confuse the user here.
            found.append(Project(root, lambda message: None))
    return found


def after_change(project: Project, changed: Collection[Path]) -> None:
    """Update every live document that a saved change concerns. A failure only warns."""
    _update_all([project, *affected(project, changed)], changed, project.warn)


def after_erasure(project: Project, changed: Collection[Path], leftovers: Leftovers) -> None:
    """Like `after_change`, but a document that cannot be rebuilt is emptied, not kept."""
    try:
        _rebuild_or_empty(project, changed, leftovers)
    finally:  # Last, since a rebuild caches a file that could not be cleared.
        for folder in last_refresh.folders(project.home):
            if (cache := folder / last_refresh.SECTIONS).exists():
                with leftovers.noting(REMOVE_IT, any_failure=True):
                    open_files.remove(cache)


def _rebuild_or_empty(project: Project, changed: Collection[Path], leftovers: Leftovers) -> None:
    rebuilt, failures = set(), {}
    for owner in [project, *affected(project, changed)]:
        try:
            for path in documents(owner):
                with leftovers.noting(_REFRESH_IT):
                    update(owner, [path], changed, strict=False)
            rebuilt.add(owner.own_folder)
        except GemmamemError as error:
            failures[owner.own_folder] = f"The live document of {owner.root} was emptied: {error}"
    names = _spellings(changed)
    for folder in {*last_refresh.folders(project.home), *failures} - rebuilt:
        last = last_refresh.read(folder)
        # A project that was moved has left its document behind, under its old path.
        concerned = not last or not names.isdisjoint(last.inputs) or not os.path.isdir(last.root)
        if concerned or folder in failures:
            from gemmamem.context import live

            for path in (
                folder / last_refresh.DOCUMENT,
                *map(Path, last.documents if last else ()),
            ):
                with leftovers.noting(_REFRESH_IT, any_failure=True):
                    if live.empty(path) and folder in failures:
                        project.warn(failures[folder])


def _spellings(paths: Collection[Path]) -> set[str]:
    return {str(name) for path in paths for name in (path, real(path))}


def _update_all(projects: list[Project], changed: Collection[Path], warn: Warn) -> None:
    for project in projects:
        try:
            if paths := documents(project):
                update(project, paths, changed)
        except GemmamemError as error:
            warn(f"The live document of {project.root} was not updated: {error}")


def refresh(
    project: Project,
    output: PathLike | None = None,
    changed: PathLike | None = None,
    *,
    check: bool = False,
    if_live: bool = False,
) -> Path | None:
    """Do what the `refresh` command does."""
    saved = []
    if changed is not None:
        given = project.folder / changed
        saved = [real(given.parent) / given.name]
        if not check:
            _update_all(affected(project, saved), saved, project.warn)
        if not plays_part(project, saved[0]):
            return None
    existing = documents(project) if if_live or saved else []
    if if_live and not existing:
        return None
    from gemmamem.context import live

    path = existing[0] if if_live and output is None else live.document_path(project, output)
    paths = [path, *(other for other in existing if other != path)]
    if check:
        live.check(project, path)
    elif saved:
        update(project, paths, saved)
    else:
        live.refresh(project, paths)
    return path
