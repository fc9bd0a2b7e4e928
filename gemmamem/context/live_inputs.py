"""Tells which files a live document draws on, and so which documents a change affects."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gemmamem.context import last_refresh
from gemmamem.context.live_documents import Documents, read_list
from gemmamem.disk import git
from gemmamem.disk.paths import PathLike, in_real_folder, is_inside, real
from gemmamem.errors import FileError
from gemmamem.hosts import rule_files
from gemmamem.project import private, settings
from gemmamem.project.project import Project

_IGNORE_AND_SETTINGS_NAMES = (".gitignore", ".geminiignore", settings.PROJECT_FILE)


def is_ignore_or_settings_file(project: Project, path: Path) -> bool:
    """Tell whether `path` is an ignore or settings file, which may change what the tree holds."""
    if path in settings_files(project):
        return True
    return path.name in _IGNORE_AND_SETTINGS_NAMES and is_inside(path, project.root)


def settings_files(project: Project) -> list[Path]:
    home, top = project.home, project.repository
    return [
        home.gemini / "settings.json",
        settings.user_file(home),
        project.root / ".gemini" / "settings.json",
        *([git.git_folders(top)[1] / "info" / "exclude"] if top else []),
    ]


def is_memory_or_rule_file(project: Project, path: Path) -> bool:
    """Tell whether `path` is a memory file of the tree, or another tool's rule file there."""
    is_ours = path.name in project.names and is_inside(path, project.root)
    return is_ours or rule_files.folder_of(project, path) is not None


def can_affect(project: Project, path: Path) -> bool:
    """Tell whether a change of `path` can alter the project's live document."""
    if is_memory_or_rule_file(project, path) or is_ignore_or_settings_file(project, path):
        return True
    if any(path == in_real_folder(source.path) for source in rule_files.of_user()):
        return True
    if is_inside(path, real(project.home.gemini)) and path.name in (
        *project.names,
        private.FILE_NAME,
    ):
        return True
    last = last_refresh.read(project.context_folder)
    return last is not None and not {str(path), str(real(path))}.isdisjoint(last.inputs)


def saved_file(project: Project, given: PathLike) -> Path:
    """Return the path of a file that an editor has saved, in its real folder."""
    path = project.folder / given
    return in_real_folder(path)


def may_concern_any(project: Project, path: Path) -> bool:
    """Tell whether a change of `path` may alter a live document of any project."""
    with suppress(FileError):
        return can_affect(project, path) or bool(affected(project, [path], read_list(project)))
    return True


def affected(project: Project, changed: Collection[Path], listed: Documents) -> list[Project]:
    """Return the other projects whose live documents may draw on the `changed` files."""
    names = spellings(changed)
    refreshes = filter(None, map(last_refresh.read, last_refresh.folders(project.home)))
    inputs = {Path(last.root): last.inputs for last in refreshes}
    found = []
    for root in listed:
        owns = any(is_inside(path, root) and path.name in project.names for path in changed)
        may_draw = owns or root not in inputs or not names.isdisjoint(inputs[root])
        if root != project.root and may_draw and os.path.isdir(root):
            # Warnings about another project would only confuse the user here.
            found.append(Project(root, lambda message: None))
    return found


def spellings(paths: Collection[Path]) -> set[str]:
    """Return each path both as given and with its links resolved."""
    return {str(name) for path in paths for name in (path, real(path))}
