"""Shows what the hook would give a host in a new chat, by a dry run of the hook's own code."""

from dataclasses import dataclass
from pathlib import Path

from gemmamem.agents import start, tool_calls
from gemmamem.agents.after_tool import after_tool
from gemmamem.agents.chat import Told
from gemmamem.agents.prompt import before_prompt
from gemmamem.context.load import memories_at
from gemmamem.hosts import HOSTS
from gemmamem.language.words import estimate_tokens
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.state.sessions import Given


@dataclass(frozen=True)
class Preview:
    context: str
    tokens: int
    given: list[Memory]
    left_out: list[Memory]  # For lack of room.
    read_by_agent: list[Path]


def preview(
    host_name: str,
    project: Project,
    prompt: str | None = None,
    *,
    touch: Path | None = None,
    run: str | None = None,
) -> Preview:
    """Return the opening, or what a chat that has just got it is told for a prompt or a tool."""
    host = HOSTS[host_name]
    project = Project(project.folder, project.warn, project.actor, dry_run=True)
    if project.is_excluded:
        project.warn("The exclude setting names this project, so no agent is given anything here.")
        return Preview("", 0, [], [], [])
    opening = start.opening(host, project)
    given = start.recorded(project, Given(), opening)
    if prompt is not None:
        _, told = before_prompt(host, project, prompt, given)
    elif touch is not None or run is not None:
        call = tool_calls.read(project, {"path": str(touch)} if touch else {"command": run})
        _, told = after_tool(host, project, call, given)
    else:
        if line := start.no_room_warning(host, project, opening.packed):
            project.warn(line)
        places = opening.packed.given, opening.packed.left_out
        told = Told(opening.text, *(memories_at(project, opening.parts, each) for each in places))
    tokens = estimate_tokens(told.text)
    return Preview(told.text, tokens, [*told.given], [*told.left_out], opening.read_by_host)
