"""Finds other tools' rule files, by the hosts' descriptions. They are read in place."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from gemmamem.disk.paths import confined, is_inside
from gemmamem.errors import FileError
from gemmamem.hosts import HOSTS
from gemmamem.markdown.lines import BOM
from gemmamem.markdown.rule_fields import FrontMatter, read_front_matter
from gemmamem.model.core import Scope
from gemmamem.project import scan
from gemmamem.project.files import Source
from gemmamem.project.project import Project

#: Of several tools with rules in one folder, the first counts.
_ORDER = ("codex", "claude", "copilot", "cursor", "qwen", "opencode")


def of_user() -> list[Source]:
    return [
        Source(path, "global", owner=host.name)
        for host in map(HOSTS.__getitem__, _ORDER)
        for path in host.rules.files(host.folder(), host.rules.in_settings)
    ]


def in_folder(project: Project, folder: Path) -> list[Source]:
    """Return the rule files in a folder of the project, less any that are named as ours."""
    if not project.scannable and folder == project.root:  # Those in a home are the user's.
        return []
    scope: Scope = "project" if folder == project.root else "directory"
    return [
        Source(path, scope, folder, project.root, name)
        for name in _ORDER
        for path in HOSTS[name].rules.files(folder, HOSTS[name].rules.in_folder, project.root)
        if path.name not in project.names or path.parent != folder
    ]


def folders_in_tree(project: Project, found: Iterable[Path]) -> list[Path]:
    """Return the root, and the folders that the rule files among `found` are for."""
    folders = (folder_of(project, path) for path in found if path.name not in project.names)
    return sorted({project.root, *filter(None, folders)})


def search(project: Project) -> list[Path]:
    """Return the tree's memory files and rule files, in one search."""
    return scan.scan(project, project.names, _names())


def folder_of(project: Project, path: Path) -> Path | None:
    """Return the folder that a rule file of the project is for, or None if `path` is none."""
    if not is_inside(path, project.root):
        return None
    found = _names().search(path.relative_to(project.root).as_posix())
    return project.root / found.string[: found.start()] if found else None


def owner_of(project: Project, path: Path) -> str:
    """Return the tool whose rule file lies at `path`, if any."""
    folder = folder_of(project, path)
    sources = in_folder(project, folder) if folder else of_user()
    return next((source.owner or "" for source in sources if source.path == path), "")


def text_of(project: Project, source: Source) -> str:
    """Return the file's text, or warn and return nothing."""
    name = project.show(source.path)
    try:
        return project.files.read_text(confined(source.path, source.boundary, name), name) or ""
    except FileError as error:
        project.warn_left_out(error)
        return ""


def fields_of(project: Project, source: Source) -> FrontMatter:
    """Return the front matter. If it is broken, the rule is taken to be loaded only on request."""
    try:
        return read_front_matter(
            text_of(project, source).removeprefix(BOM), project.show(source.path)
        )
    except FileError as error:
        project.warn_left_out(error)
        return FrontMatter({"trigger": "manual"}, "")


@cache
def _names() -> re.Pattern[str]:
    names = (name for host in HOSTS.values() for name in host.rules.in_folder)
    choices = (re.escape(name) + ("" if name.endswith("/") else "$") for name in names)
    return re.compile(f"(?<![^/])(?:{'|'.join(choices)})")
