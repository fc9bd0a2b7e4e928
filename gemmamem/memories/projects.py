"""Finds projects: those that gemmamem has met on this machine, and those that a file is in."""

import os
from collections.abc import Iterable
from pathlib import Path

from gemmamem.disk.paths import is_inside, lineage
from gemmamem.history import recorder
from gemmamem.project import private
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE
from gemmamem.state import live_documents


def known(project: Project) -> list[Path]:
    """Return the roots that have a private folder, a live document or a change on record."""
    folders = {*private.slugs(project.home), *live_documents.read(project)}
    with recorder.opened(project) as history:
        for record in history.log.newest_first() if history else ():
            folders |= {Path(change.file.root) for change in record.files if change.file.root}
    others = (Project(folder, lambda _: None) for folder in folders if os.path.isdir(folder))
    return sorted({project.root, *(other.root for other in others if other.scannable)})


def with_snapshots(project: Project, paths: Iterable[Path]) -> dict[Project, list[Path]]:
    """Return each project that has snapshots, with those of `paths` that lie in it."""
    inside: dict[Path, list[Path]] = {}
    for path in paths:
        if not is_inside(path, project.home.gemini):
            for folder in lineage(path.parent):
                inside.setdefault(folder, []).append(path)
                if os.path.lexists(folder / ".git"):
                    break
    found = {}
    for folder, own in inside.items():
        if os.path.lexists(folder / PROJECT_FILE):
            owner = project if folder == project.root else Project(folder, project.warn)
            if owner.root == folder and owner.snapshots:
                found[owner] = own
    return found
