"""Shows what the hook would give a host in a new chat, by a dry run of the hook's own code."""

from dataclasses import dataclass
from pathlib import Path

from gemmamem.agents import start
from gemmamem.agents.hosts import HOSTS
from gemmamem.agents.prompt import recalled
from gemmamem.context.render import Position
from gemmamem.language.words import estimate_tokens
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.stores.redacting import for_model


@dataclass(frozen=True)
class Preview:
    context: str
    tokens: int
    given: list[Memory]
    left_out: list[Memory]  # For lack of room.
    read_by_agent: list[Path]


def preview(host_name: str, project: Project, prompt: str | None = None) -> Preview:
    """Return the opening, or what is added to `prompt` if that is the chat's first."""
    host = HOSTS[host_name]
    project = Project(project.folder, project.warn, project.actor, dry_run=True)
    opening = start.opening(host, project)
    if host.hooks is None:
        project.warn(f"{host.title} has no hook of ours. It gets memories through the tools.")
        return Preview("", 0, [], [], opening.read_by_host)
    if prompt is not None:
        text, given, left_out, _ = recalled(host, project, prompt, opening.keys)
        return Preview(text, estimate_tokens(text), given, left_out, opening.read_by_host)
    if line := start.no_room_warning(host, project, opening.packed):
        project.warn(line)

    def memories(places: list[Position]) -> list[Memory]:
        found = (opening.parts[number].memory(position) for number, position in sorted(places))
        return [for_model(project, memory) for memory in found]

    given, left_out = memories(opening.packed.given), memories(opening.packed.left_out)
    return Preview(
        opening.text, estimate_tokens(opening.text), given, left_out, opening.read_by_host
    )
