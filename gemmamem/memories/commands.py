"""The parts of a command that we suggest, so that it runs as printed and loses nothing."""

from gemmamem.history.retention import can_return
from gemmamem.memory import Memory, Scope
from gemmamem.places.project import Project
from gemmamem.text.entries import Entry


def whereabouts(
    project: Project,
    memory: Memory,
    user: str | None,
    *,
    in_project: bool = False,
    by_line: bool = False,
) -> list[str]:
    """Return the arguments that pick this copy from any folder, whichever files share its id."""
    place = ["--in", f"{memory.file}:{memory.line}" if by_line else str(memory.file)]
    if user is not None:
        return [f"--user={user}", *(place if by_line and memory.file else [])]
    folder = ["-C", str(project.root)] if in_project or memory.scope != "global" else []
    return [*place, *folder]


def way_out(project: Project, entry: Entry, scope: Scope) -> str:
    """What an undo could not bring back is only archived."""
    return "remove" if can_return(project, entry, scope) else "archive"
