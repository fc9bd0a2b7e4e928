"""What this machine knows of its last sync."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gemmamem.disk import json_state
from gemmamem.errors import RemediedWarning
from gemmamem.model.core import Scope
from gemmamem.project import private
from gemmamem.project.files import archive_name
from gemmamem.project.project import Project

FORMAT = 2
CONFLICT_PREFIX = "conflict-"  # Of the files in `folder` that hold prose for the user.
JOURNAL, REPLICA = "journal", "replica.json"  # In `folder`; they outlast `sync --stop`.
STILL_IN_COMMITS = RemediedWarning(
    "A sync erases deleted text on your other machines, but the sync repository's commits keep "
    "it until a squash."
).naming("squash")
_T = TypeVar("_T")


class Unfinished(NamedTuple):
    """A sync that may have been cut short. Texts go by their names in the repository."""

    token: str  # The repository has it if our push arrived. Empty where none was needed.
    sent: dict[str, str]
    merged: dict[str, str]


class State(NamedTuple):
    """The contents of `state.json`."""

    machine: str
    pushes: dict[str, str]  # As the manifest had them.
    bases: dict[str, str]  # Each file as this machine last synced it.
    paths: dict[str, list[str]]  # The files here that each of the bases stood for.
    slots: dict[str, Any]  # The repository's projects, as its manifest has them.
    ids: list[str]  # Of the memories that the repository's commits hold.
    conflicts: list[list[str]]  # Each is a name, and the file with the prose that gave way.
    remote: str = ""
    branch: str = ""
    head: str = ""  # Empty unless the last sync left nothing to do.
    repository: str = ""  # Its id, which a squash or a new address leaves as it is.
    squashes: int = 0
    unfinished: Unfinished | None = None
    untold: tuple[str, ...] = ()  # Warnings that wait for a sync which the user runs.
    unnamed: tuple[list[list[str]], ...] = ()  # So do these groups of wordings, by slot and key.
    stale: tuple[str, ...] = ()  # The files of which the repository may not have the base.
    applied: tuple[str, ...] = ()  # Format 1's marks of deletion, until the replica has them.

    @property
    def unsettled(self) -> list[Path]:
        """The conflict files that the user has not yet removed."""
        paths = dict.fromkeys(path for _, path in self.conflicts)
        return [Path(path) for path in paths if os.path.exists(path)]


def new(machine: str) -> State:
    return State(machine, pushes={}, bases={}, paths={}, slots={}, ids=[], conflicts=[])


def folder(project: Project) -> Path:
    return project.home.data / "sync"


def is_set_up(project: Project) -> bool:
    return os.path.exists(_path(project))


def has_joined(project: Project) -> bool:
    """Tell whether this machine syncs, or once did."""
    return is_set_up(project) or os.path.exists(folder(project) / REPLICA)


def has_events(project: Project) -> bool:
    """Tell whether the journal, or format 1's folder of deletions, has something to send."""
    return any(any(folder(project).glob(f"{name}/[!.]*")) for name in (JOURNAL, "deleted"))


def place_of(path: str | Path) -> str:
    """Return the path of a global or private file below `.gemini`, which outlasts a move."""
    return os.fspath(path).replace(os.sep, "/").rpartition("/.gemini/")[2]


def scope_of(name: str) -> Scope | None:
    """Return "private" for the repository's name of a private file or its archive."""
    is_in_project = name.startswith("projects/")
    memory_files = (private.FILE_NAME, archive_name(private.FILE_NAME))
    return "private" if is_in_project and name.split("/", 2)[2] in memory_files else None


def read(project: Project) -> State | None:
    def state(data: dict[str, Any]) -> State:
        unfinished = data["unfinished"]  # In format 1 it has a time too.
        lists = {key: tuple(data.get(key, ())) for key in ("untold", "unnamed", "stale", "applied")}
        unfinished = unfinished and Unfinished(unfinished[0], *unfinished[-2:])
        data = data | lists | {"unfinished": unfinished}
        return State(**{name: data[name] for name in State._fields})

    return load(_path(project), state)


def write(project: Project, state: State) -> None:
    """Save the state. The caller holds the lock of `folder`."""
    save(_path(project), state._asdict())


def load(path: Path, convert: Callable[[dict[str, Any]], _T]) -> _T | None:
    """Return what `convert` makes of a file that `save` wrote, if there is one."""
    advice = "Delete it, and sync again with the repository's address."
    return json_state.read(path, convert, format=FORMAT, advice=advice)


def save(path: Path, data: dict[str, Any], *, durable: bool = True) -> None:
    json_state.write(path, {"format": FORMAT} | data, durable=durable)


def _path(project: Project) -> Path:
    return folder(project) / "state.json"
