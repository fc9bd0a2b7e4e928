"""Brings the live documents that exist up to date after a file has changed.

Most changes concern no live document, so this module imports the merging code only on demand.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from gemmamem.disk import open_files
from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.paths import PathLike, is_inside, real
from gemmamem.errors import FileError, GemmamemError
from gemmamem.project import settings
from gemmamem.project.project import Project
from gemmamem.state import live_documents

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
    last = live_documents.last_refresh(project.own_folder)
    return last is not None and not {str(path), str(real(path))}.isdisjoint(last.inputs)


def documents(project: Project, listed: live_documents.Documents | None = None) -> list[Path]:
    """Return the project's live documents that exist."""
    listed = live_documents.read(project, [project.own_folder]) if listed is None else listed
    paths = [project.own_folder / live_documents.DOCUMENT]
    if project.settings.live:
        paths.append(project.root / project.settings.live)
    paths += listed.get(project.root, ())
    paths += [path for path in _moved_here(project, listed) if path not in paths]
    found: dict[Path, Path] = {}
    for path in filter(os.path.isfile, paths):
        found.setdefault(real(path), path)
    return list(found.values())


def _moved_here(project: Project, listed: live_documents.Documents) -> Iterator[Path]:
    """Yield the documents that lay inside the project before it was moved."""
    for root, paths in listed.items():
        for inside in (path.relative_to(root) for path in paths if is_inside(path, root)):
            if not os.path.isdir(root) and os.path.isfile(path := project.root / inside):
                from gemmamem.context import live

                if live.is_document(project, path):
                    yield path


def update(
    project: Project, paths: list[Path], changed: Collection[Path], *, strict: bool = True
) -> None:
    """Rewrite the documents at `paths`, searching the tree only if its rules have changed."""
    from gemmamem.context import live

    def known(last: live_documents.Refresh) -> list[Path]:
        files = [*map(Path, last.files)]
        if new := [path for path in changed if is_memory_file(project, path) and path not in files]:
            from gemmamem.project.scan import in_tree

            files += in_tree(project, (path for path in new if _same_root(project, path)))
        return files

    search = any(shapes_tree(project, path) for path in changed)
    live.refresh(project, paths, None if search else known, strict=strict)


def _same_root(project: Project, path: Path) -> bool:
    return not any((folder / ".git").exists() for folder in project.way_down(path.parent)[1:])


def affected(
    project: Project, changed: Collection[Path], listed: live_documents.Documents
) -> list[Project]:
    """Return the other projects whose live documents may draw on the `changed` files."""
    names = _spellings(changed)
    refreshes = filter(None, map(live_documents.last_refresh, live_documents.folders(project.home)))
    inputs = {Path(last.root): last.inputs for last in refreshes}
    found = []
    for root in listed:
        owns = any(is_inside(path, root) and path.name in project.names for path in changed)
        may_draw = owns or root not in inputs or not names.isdisjoint(inputs[root])
        if root != project.root and may_draw and os.path.isdir(root):
            # Warnings about another project would only confuse the user here.
            found.append(Project(root, lambda message: None))
    return found


def after_change(project: Project, changed: Collection[Path], *, here: bool = True) -> None:
    """Update every live document that a saved change concerns. A failure only warns."""
    try:
        listed = live_documents.migrate(project)
    except FileError as error:
        project.warn(f"No live document was updated: {error}")
        return
    for owner in [*([project] if here else []), *affected(project, changed, listed)]:
        try:
            if paths := documents(owner, listed):
                update(owner, paths, changed)
        except GemmamemError as error:
            project.warn(f"The live document of {owner.root} was not updated: {error}")


def after_erasure(project: Project, changed: Collection[Path], leftovers: EraseFailures) -> None:
    """Like `after_change`, but a document that cannot be rebuilt is emptied, not kept."""
    try:
        listed: live_documents.Documents = {}
        try:
            listed = live_documents.migrate(project)
        except FileError as error:
            leftovers.suspect("A live document", str(error))
        _rebuild_or_empty(project, changed, listed, leftovers)
    finally:  # Last, since a rebuild caches a file that could not be cleared.
        for folder in live_documents.folders(project.home):
            if (cache := folder / live_documents.SECTIONS).exists():
                with leftovers.noting(REMOVE_IT, any_failure=True):
                    open_files.remove(cache)


def _rebuild_or_empty(
    project: Project,
    changed: Collection[Path],
    listed: live_documents.Documents,
    leftovers: EraseFailures,
) -> None:
    owners = [project, *affected(project, changed, listed)]
    done: set[Path] = set()
    for owner in owners:
        paths = [owner.own_folder / live_documents.DOCUMENT, *listed.get(owner.root, ())]
        try:
            for path in (paths := documents(owner, listed)):
                with leftovers.noting(_REFRESH_IT):
                    update(owner, [path], changed, strict=False)
                done.add(real(path))
        except GemmamemError as error:
            if _empty([path for path in paths if real(path) not in done], leftovers):
                project.warn(f"The live document of {owner.root} was emptied: {error}")
    left = _left_behind(project, owners, changed, listed)
    _empty([path for path in left if real(path) not in done], leftovers)


def _left_behind(
    project: Project,
    owners: list[Project],
    changed: Collection[Path],
    listed: live_documents.Documents,
) -> Iterator[Path]:
    """Yield the documents that may hold the text, and that no project rebuilds.

    A project that was moved has left them under its old path.
    """
    names, unconcerned = _spellings(changed), {owner.root for owner in owners}
    for folder in live_documents.folders(project.home):
        last = live_documents.last_refresh(folder)
        if last and names.isdisjoint(last.inputs) and os.path.isdir(last.root):
            unconcerned.add(Path(last.root))
        else:
            yield folder / live_documents.DOCUMENT
    yield from (path for root, paths in listed.items() if root not in unconcerned for path in paths)


def _empty(paths: list[Path], leftovers: EraseFailures) -> bool:
    """Drop the generated text of these documents, and tell whether there was any document."""
    emptied = False
    for path in filter(os.path.isfile, paths):
        from gemmamem.context import live

        with leftovers.noting(_REFRESH_IT, any_failure=True):
            emptied |= live.empty(path)
    return emptied


def _spellings(paths: Collection[Path]) -> set[str]:
    return {str(name) for path in paths for name in (path, real(path))}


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
            after_change(project, saved, here=False)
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
