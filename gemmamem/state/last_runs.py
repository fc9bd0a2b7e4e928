"""How the last extraction and the last sync went. Both may run in the background, unseen."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk import json_state
from gemmamem.errors import FileError
from gemmamem.project.project import Project
from gemmamem.state import sync_state


class LastRun(NamedTuple):
    time: str
    ok: bool
    summary: str

    def describe(self) -> str:
        return f"{self.time}, {'' if self.ok else 'failed: '}{self.summary}"


def record_extraction(project: Project, summary: str, *, ok: bool) -> None:
    with suppress(FileError):
        project.home.prepare_data()
        data = {"time": _now(), "ok": ok, "outcome": summary}
        json_state.lock_and_write(_extraction_file(project), data)


def last_extraction(project: Project) -> LastRun | None:
    return _read(_extraction_file(project), "outcome")


def record_sync(project: Project, summary: str, *, ok: bool) -> None:
    """Store the result. The caller holds the lock of the sync folder."""
    with suppress(FileError):
        sync_state.save(_sync_file(project), LastRun(_now(), ok, summary)._asdict(), durable=False)


def last_sync(project: Project) -> LastRun | None:
    return _read(_sync_file(project), "summary")


def _read(path: Path, summary_key: str) -> LastRun | None:
    return json_state.read_or_none(
        path, lambda data: LastRun(str(data["time"]), bool(data["ok"]), str(data[summary_key]))
    )


def _now() -> str:
    return f"{datetime.now():%Y-%m-%d %H:%M}"


def _extraction_file(project: Project) -> Path:
    return project.home.data / "extraction.json"


def _sync_file(project: Project) -> Path:
    return sync_state.folder(project) / "last.json"
