"""The parts of a command that we suggest, so that it runs as printed and loses nothing."""

from gemmamem.memory import Memory
from gemmamem.places.project import Project
from gemmamem.text.credentials import find_credentials


def whereabouts(
    project: Project, memory: Memory, user: str | None, *, in_project: bool = False
) -> list[str]:
    """Return the arguments that pick this copy from any folder, whichever files share its id."""
    if user is not None:
        return [f"--user={user}"]
    folder = ["-C", str(project.root)] if in_project or memory.scope != "global" else []
    return ["--in", str(memory.file), *folder]


def way_out(memory: Memory) -> str:
    """What an undo could not bring back is only archived."""
    secret = find_credentials(" ".join([memory.text, *memory.cues]))
    return "archive" if secret or memory.scope == "user" else "remove"
