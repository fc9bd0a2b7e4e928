"""Who saved each memory, as far back as history goes."""

from collections.abc import Mapping
from pathlib import Path

from gemmamem.errors import FileError
from gemmamem.history import recorder
from gemmamem.history.log import Log
from gemmamem.places.project import Project

#: The last answer, by folder and newest change, since a page asks again at every key press.
_known: dict[tuple[Path, int], dict[str, str]] = {}


def authors(project: Project) -> Mapping[str, str]:
    """Return, by id, the actor that last saved it. A move, a pin or an undo is no saving."""
    try:
        with recorder.opened(project) as history:
            if history is None:
                return {}
            history.notice_here()
            key = (recorder.folder(project), history.log.last)
            if key not in _known:
                _known.clear()
                _known[key] = _read(history.log)
            return _known[key]
    except FileError as error:
        project.warn(f"{error} Who saved each memory is not shown.")
        return {}


def _read(log: Log) -> dict[str, str]:
    found: dict[str, str] = {}
    for record in (record for record in log.newest_first() if not record.undoes):
        for id in {c.id for _, c in record.added()} - {c.id for _, c in record.removed()}:
            found.setdefault(id, record.actor)
    return found
