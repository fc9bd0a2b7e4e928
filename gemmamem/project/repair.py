"""Repairs what a moved checkout or a killed command left behind. Reading never repairs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gemmamem.disk.locks import TEMPORARY
from gemmamem.disk.paths import OutsideError, confined
from gemmamem.disk.writing import remove_temporary_file
from gemmamem.project import ownership, private
from gemmamem.project.project import Project, Warn


@contextmanager
def around(project: Project, tell: Warn, *, private_folders: bool = True) -> Iterator[None]:
    """Repair the private folders before the block, and remove temporary files after it.

    `tell` is given what the person must know. A dry run repairs nothing.
    """
    if private_folders and not project.dry_run:
        private.hide_from_git(project.home, tell)
        ownership.repair(project, tell)
    try:
        yield
    finally:
        if not project.dry_run:
            remove_temporary_files(project)


def remove_temporary_files(project: Project) -> None:
    """Remove what killed writers left beside the files that the call has looked for."""
    files = project.files
    for source in files.considered:
        path = source.path
        is_link = not files.stat.is_plain(path) and os.path.islink(path)
        if is_link or os.access(str(path).removesuffix(path.name) + TEMPORARY, os.F_OK):
            with suppress(OutsideError):
                remove_temporary_file(confined(path, source.boundary).parent)
                remove_temporary_file(confined(path.parent, source.boundary))
    if files.private_folders:
        remove_temporary_file(project.context_folder)
        remove_temporary_file(project.home.history)
        remove_temporary_file(project.home.imports)
        private.sweep_unmarked(project.home, set(files.private_folders.slugs.values()))
