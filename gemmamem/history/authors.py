"""Who saved each memory, as far back as history goes."""

from collections.abc import Collection

from gemmamem.errors import FileError
from gemmamem.history import recorder
from gemmamem.places.project import Project


def authors(project: Project, ids: Collection[str]) -> dict[str, str]:
    """Return the actor that last brought in each wording. A move, a pin or an undo is no saving."""
    found: dict[str, str] = {}
    if not ids:
        return found
    try:
        with recorder.opened(project) as history:
            if history is None:
                return found
            history.notice_here()
            for record in history.log.newest_first():
                new = {c.id for _, c in record.added()} - {c.id for _, c in record.removed()}
                if not record.undoes:
                    found = dict.fromkeys(new.intersection(ids), record.actor) | found
    except FileError as error:
        project.warn(f"{error} Who saved each memory is not shown.")
    return found
