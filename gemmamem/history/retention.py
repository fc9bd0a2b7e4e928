"""Which memories history keeps when they go, so that an undo can bring them back."""

from gemmamem.memory import Scope
from gemmamem.places.project import Project
from gemmamem.text.credentials import WITHHELD
from gemmamem.text.differences import storable
from gemmamem.text.entries import Entry


def is_recordable(entry: Entry, scope: Scope) -> bool:
    """History keeps no credential, and nothing of a user's store."""
    return scope != "user" and WITHHELD not in storable(f"{entry.body} {entry.comment}")


def can_return(project: Project, entry: Entry, scope: Scope) -> bool:
    return bool(project.settings.history_days) and is_recordable(entry, scope)
