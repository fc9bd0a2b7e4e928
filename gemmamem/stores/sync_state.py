"""What this machine knows of its last sync, and the deletions that the next one must carry."""

import json
import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk import writing
from gemmamem.disk.locks import BusyError, locked
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.limits import DOCUMENT_BYTES
from gemmamem.places.project import Project

FORMAT = 1


class Unfinished(NamedTuple):
    """A sync that may have been cut short. Texts go by their names in the repository."""

    token: str  # The repository has it if our push arrived. Empty where none was needed.
    time: float
    sent: dict[str, str]
    merged: dict[str, str]


class State(NamedTuple):
    remote: str
    machine: str
    branch: str
    head: str
    repository: str  # Its id, which a squash or a new address leaves as it is.
    pushes: dict[str, str]  # As the manifest had them.
    squashes: int
    bases: dict[str, str]  # Each file as this machine last synced it.
    paths: dict[str, list[str]]  # The files here that each of the bases stood for.
    slots: dict[str, Any]  # The repository's projects, as its manifest has them.
    applied: list[str]  # The marks of deletion that have been carried out here.
    ids: list[str]  # Of the memories that the repository's commits hold.
    conflicts: list[list[str]]  # Each is a name and the file that has the other machine's prose.
    unfinished: Unfinished | None = None


class Deletion(NamedTuple):
    path: str  # Of the memory file.
    id: str
    time: float


def folder(project: Project) -> Path:
    return project.home.data / "sync"


def is_set_up(project: Project) -> bool:
    return os.path.exists(folder(project) / "state.json")


def read(project: Project) -> State | None:
    path = folder(project) / "state.json"
    if (data := _read_json(path)) is None:
        return None
    try:
        unfinished = data["unfinished"] and Unfinished(*data["unfinished"])
        return State(**{name: data[name] for name in State._fields[:-1]}, unfinished=unfinished)
    except (LookupError, TypeError):
        raise _damaged(path) from None


def write(project: Project, state: State) -> None:
    """The caller holds the lock of `folder`."""
    data = json.dumps({"format": FORMAT} | state._asdict())
    writing.overwrite(folder(project) / "state.json", data.encode())


def note_deletions(project: Project, deleted: Iterable[tuple[str, str]]) -> None:
    """Keep these paths and ids for the next sync. This comes before the files are written."""
    if rows := [Deletion(path, id, time.time()) for path, id in sorted(set(deleted))]:
        with locked(waiting := folder(project) / "deleted"):
            data = json.dumps({"format": FORMAT, "deleted": rows})
            writing.overwrite(waiting / f"{time.time_ns()}.json", data.encode())


def deletions(project: Project) -> dict[Path, list[Deletion]]:
    """Return the deletions that have not been sent, by the file that notes them."""
    found = {}
    for path in sorted((folder(project) / "deleted").glob("*.json")):
        try:
            found[path] = [Deletion(*row) for row in (_read_json(path) or {})["deleted"]]
        except (LookupError, TypeError):
            raise _damaged(path) from None
    return found


def forget(project: Project, deleted: Collection[tuple[str, str]]) -> None:
    """Take deleted memories out of the bases, and say so if the repository has them."""
    from gemmamem.text.pruning import without_ids

    ids = {id for _, id in deleted}

    def pruned(texts: dict[str, str]) -> dict[str, str]:
        # Without its base, a copy that stays here would come back from another machine.
        return {name: without_ids(text, name, ids - staying) for name, text in texts.items()}

    state, staying = read(project), _still_saved(project, ids)
    if state and ids.intersection(state.ids):
        project.warn(
            "The sync repository's commits still have the text. The next sync erases it on your "
            "other machines; `gemmamem sync --squash` erases it in the repository too."
        )
    with suppress(BusyError), locked(folder(project), patience=2):  # Or the next sync does it.
        if state := read(project):
            cut = state.unfinished
            cut = cut and cut._replace(sent=pruned(cut.sent), merged=pruned(cut.merged))
            write(project, state._replace(bases=pruned(state.bases), unfinished=cut))


def _still_saved(project: Project, ids: set[str]) -> set[str]:
    from gemmamem.text.pruning import ids_in

    home = project.home.gemini
    paths = [home / name for name in project.user_gemini.file_names]
    paths += [*home.glob("*.archive.md"), *home.glob("tmp/*/memory/MEMORY*.md")]
    saved: set[str] = set()
    for path in paths:
        with suppress(FileError):
            saved |= ids & ids_in((read_bytes(path) or b"").decode(errors="replace"), path.name)
    return saved


def _read_json(path: Path) -> dict[str, Any] | None:
    if (data := read_bytes(path, limit=DOCUMENT_BYTES)) is None:
        return None
    try:
        loaded = dict(json.loads(data))
        if loaded["format"] > FORMAT:
            raise FileError(path, f"has format {loaded['format']}. Upgrade gemmamem.")
    except (ValueError, LookupError, TypeError):
        raise _damaged(path) from None
    return loaded


def _damaged(path: Path) -> FileError:
    return FileError(path, "is damaged. Delete it, and sync again with the repository's address.")
