"""The result of the last sync, kept for `doctor` and the page."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gemmamem.errors import FileError
from gemmamem.places.project import Project
from gemmamem.stores import sync_state


class LastSync(NamedTuple):
    time: str
    ok: bool
    summary: str


def record(project: Project, summary: str, *, ok: bool) -> None:
    """The caller holds the lock of the sync folder."""
    result = LastSync(f"{datetime.now():%Y-%m-%d %H:%M}", ok, summary)
    with suppress(FileError):
        sync_state.save(_path(project), result._asdict(), durable=False)


def last(project: Project) -> LastSync | None:
    with suppress(FileError):
        return sync_state.load(
            _path(project),
            lambda data: LastSync(str(data["time"]), bool(data["ok"]), str(data["summary"])),
        )
    return None


def _path(project: Project) -> Path:
    return sync_state.folder(project) / "last.json"
