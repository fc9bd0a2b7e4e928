"""Starts the work that a chat must not wait for."""

import sys
from contextlib import suppress
from pathlib import Path

from gemmamem.errors import GemmamemError
from gemmamem.project.project import Project


def extract(folder: Path, transcript: str) -> None:
    _start(folder, "extract", transcript)


def sync(project: Project) -> None:
    """Sync if the user has asked for that. `doctor` tells of the result."""
    with suppress(GemmamemError, OSError):
        if project.settings.auto_sync:
            _start(project.folder, "sync", "--unattended")


def _start(folder: Path, *arguments: str) -> None:
    """A child that shared the host's pipes or session would delay its exit, or die with it."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "gemmamem", "-C", str(folder), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
