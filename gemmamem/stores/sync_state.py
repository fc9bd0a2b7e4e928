"""What this machine knows of its last sync."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gemmamem.disk import writing
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.limits import DOCUMENT_BYTES
from gemmamem.places.project import Project

FORMAT = 2
CONFLICT_PREFIX = "conflict-"  # Of the files in `folder` that hold prose for the user.
_T = TypeVar("_T")


class Unfinished(NamedTuple):
    """A sync that may have been cut short. Texts go by their names in the repository."""

    token: str  # The repository has it if our push arrived. Empty where none was needed.
    time: float
    sent: dict[str, str]
    merged: dict[str, str]


class State(NamedTuple):
    machine: str
    pushes: dict[str, str]  # As the manifest had them.
    bases: dict[str, str]  # Each file as this machine last synced it.
    paths: dict[str, list[str]]  # The files here that each of the bases stood for.
    slots: dict[str, Any]  # The repository's projects, as its manifest has them.
    applied: list[str]  # The marks of deletion that have been carried out here.
    ids: list[str]  # Of the memories that the repository's commits hold.
    conflicts: list[list[str]]  # Each is a name, and the file with the prose that gave way.
    remote: str = ""
    branch: str = ""
    head: str = ""  # Empty unless the last sync left nothing to do.
    repository: str = ""  # Its id, which a squash or a new address leaves as it is.
    squashes: int = 0
    unfinished: Unfinished | None = None
    untold: tuple[str, ...] = ()  # Warnings that wait for a sync which the user runs.

    @property
    def unsettled(self) -> list[Path]:
        paths = dict.fromkeys(path for _, path in self.conflicts)
        return [Path(path) for path in paths if os.path.exists(path)]


def new(machine: str) -> State:
    return State(machine, pushes={}, bases={}, paths={}, slots={}, applied=[], ids=[], conflicts=[])


def folder(project: Project) -> Path:
    return project.home.data / "sync"


def is_set_up(project: Project) -> bool:
    return os.path.exists(_path(project))


def read(project: Project) -> State | None:
    def state(data: dict[str, Any]) -> State:
        cut = data["unfinished"] and Unfinished(*data["unfinished"])
        untold = () if data["format"] == 1 else tuple(data["untold"])
        data = data | {"unfinished": cut, "untold": untold}
        return State(**{name: data[name] for name in State._fields})

    return load(_path(project), state)


def write(project: Project, state: State) -> None:
    """The caller holds the lock of `folder`."""
    save(_path(project), state._asdict())


def load(path: Path, convert: Callable[[dict[str, Any]], _T]) -> _T | None:
    """Return what `convert` makes of a file that `save` wrote, if there is one."""
    if (data := read_bytes(path, limit=DOCUMENT_BYTES)) is None:
        return None
    try:
        loaded = json.loads(data)
        if loaded["format"] > FORMAT:
            raise FileError(path, f"has format {loaded['format']}. Upgrade gemmamem.")
        return convert(loaded)
    except (ValueError, LookupError, TypeError):
        cause = "is damaged. Delete it, and sync again with the repository's address."
        raise FileError(path, cause) from None


def save(path: Path, data: dict[str, Any], *, durable: bool = True) -> None:
    writing.overwrite(path, json.dumps({"format": FORMAT} | data).encode(), durable=durable)


def _path(project: Project) -> Path:
    return folder(project) / "state.json"
