"""The projects that gemmamem has met on this machine."""

import os
from pathlib import Path

from gemmamem.context import last_refresh
from gemmamem.history import recorder
from gemmamem.places import private
from gemmamem.places.project import Project


def known(project: Project) -> list[Path]:
    """Return the roots that have a private folder, a live document or a change on record."""
    folders = set(private.slugs(project.home))
    refreshes = map(last_refresh.read, last_refresh.folders(project.home))
    folders |= {Path(refresh.root) for refresh in refreshes if refresh}
    with recorder.opened(project) as history:
        for record in history.log.newest_first() if history else ():
            folders |= {Path(change.file.root) for change in record.files if change.file.root}
    others = (Project(folder, lambda _: None) for folder in folders if os.path.isdir(folder))
    return sorted({project.root, *(other.root for other in others if other.scannable)})
