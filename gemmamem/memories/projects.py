"""The projects that gemmamem has met on this machine."""

import os
from pathlib import Path

from gemmamem.context import live_list
from gemmamem.history import recorder
from gemmamem.places import private
from gemmamem.places.project import Project


def known(project: Project) -> list[Path]:
    """Return the roots that have a private folder, a live document or a change on record."""
    folders = {*private.slugs(project.home), *live_list.read(project)}
    with recorder.opened(project) as history:
        for record in history.log.newest_first() if history else ():
            folders |= {Path(change.file.root) for change in record.files if change.file.root}
    others = (Project(folder, lambda _: None) for folder in folders if os.path.isdir(folder))
    return sorted({project.root, *(other.root for other in others if other.scannable)})
