"""The record of which memory came from which file. It holds ids, and no text.

This is no cache: without it, a memory that was deleted or reworded would be imported again.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk import json_state
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.errors import FileError
from gemmamem.project import discovery
from gemmamem.project.files import Source
from gemmamem.project.project import Project

FORMAT = 1


class Origin(NamedTuple):
    file: str
    tool: str  # Empty if the file is no tool's.
    checksum: int  # Of the file, as it was imported.
    change: int = 0  # The import's number in history.
    loaded_in: str = ""  # The folder in and below which the tool loads it by itself, if any.
    is_adopted: bool = False  # The user has made it their own, so its tool no longer counts.


#: By the place of a memory file, then by id.
_Record = dict[str, dict[str, Origin]]


def checksum(project: Project, path: Path) -> int:
    with suppress(FileError):
        return zlib.crc32(project.files.read_bytes(real(path)) or b"")
    return 0


def has_changed(project: Project, origin: Origin) -> bool:
    """Tell whether the file has changed or gone."""
    return checksum(project, Path(origin.file)) != origin.checksum


def origins(project: Project) -> dict[str, Origin]:
    """Return, by id, where the imports into the global and private files came from."""
    with suppress(FileError):  # The next import reports it.
        if record := _read(project):
            found = _of(record, discovery.personal_sources(project))
            return {id: o._replace(tool="") if o.is_adopted else o for id, o in found.items()}
    return {}


def brought_to(project: Project, source: Source) -> set[str]:
    """Return the ids that were imported to this file, or to another private one of the project."""
    others = discovery.private_sources(project) if source.scope == "private" else []
    return set(_of(_read(project), [source, *others]))


def note(project: Project, arrivals: Mapping[Source, Mapping[str, Origin]]) -> None:
    def add(record: _Record) -> None:
        for source, new in arrivals.items():
            known = record.setdefault(_place(source), {})
            for id, origin in new.items():  # Undoing a repeat does not undo the first import.
                is_repeat = id in known and not origin.change
                known[id] = origin._replace(change=known[id].change) if is_repeat else origin

    if any(arrivals.values()):
        _change(project, add)


def forget_change(project: Project, number: int) -> None:
    """Let what an undone import had brought be imported again."""

    def drop(record: _Record) -> None:
        for place, known in record.items():
            record[place] = {id: origin for id, origin in known.items() if origin.change != number}

    _change(project, drop)


def set_adopted(project: Project, ids: Iterable[str], is_adopted: bool) -> None:
    """Say whether these memories are the user's own, whatever their sources say from now on."""

    def mark(record: _Record) -> None:
        for id in ids:
            for known in (known for known in record.values() if id in known):
                known[id] = known[id]._replace(is_adopted=is_adopted)

    if _read(project):
        _change(project, mark)


def _of(record: _Record, sources: Iterable[Source]) -> dict[str, Origin]:
    places = (record.get(_place(source), {}) for source in sources)
    return {id: origin for known in places for id, origin in known.items()}


def _place(source: Source) -> str:
    """Name a memory file so that the name outlasts a move of the home."""
    if source.scope == "private":
        return f"private/{source.path.parts[-3]}"
    return "global" if source.scope == "global" else str(source.path)


def _file(project: Project) -> Path:
    return project.home.imports / "origins.json"


def _read(project: Project) -> _Record:
    def convert(data: dict[str, Any]) -> _Record:
        record: _Record = {}
        for place, origin, ids in data["imports"]:
            record.setdefault(place, {}).update(dict.fromkeys(ids, Origin(*origin)))
        return record

    advice = "Delete it; what you took out may then be imported again."
    return json_state.read(_file(project), convert, format=FORMAT, advice=advice) or {}


def _change(project: Project, change: Callable[[_Record], None]) -> None:
    project.home.prepare_data()
    with locked(_file(project).parent):
        change(record := _read(project))
        groups: dict[tuple[str, Origin], list[str]] = {}
        for place, known in record.items():
            for id, origin in known.items():
                groups.setdefault((place, origin), []).append(id)
        rows = [[place, origin, ids] for (place, origin), ids in groups.items()]
        json_state.write(real(_file(project)), {"format": FORMAT, "imports": rows})
