"""Starts the work that a chat must not wait for."""

import sys
from contextlib import suppress
from pathlib import Path

from gemmamem.errors import GemmamemError
from gemmamem.project import last_scan
from gemmamem.project.project import Project


def extract(folder: Path, transcript: str) -> None:
    """Start looking for new memories in the transcript of a chat that has ended."""
    _start(folder, "extract", transcript)


def sync(project: Project) -> None:
    """Start a sync if the user has turned that on. `doctor` reports its result."""
    with suppress(GemmamemError, OSError):
        if project.settings.auto_sync and not project.is_excluded:
            _start(project.folder, "sync", "--unattended")


def rescan(project: Project) -> None:
    """Renew the list of a large tree's memory files, if it is due. Any search of the tree does."""
    with suppress(OSError):
        if not project.dry_run and last_scan.claim_renewal(project):
            _start(project.folder, "list", "--all")


def _start(folder: Path, *arguments: str) -> None:
    """Run gemmamem in a detached process.

    A child that shared the host's pipes or session would delay its exit, or die with it.
    """
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "gemmamem", "-C", str(folder), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
