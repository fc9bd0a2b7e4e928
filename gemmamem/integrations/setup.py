"""Plans and carries out `init`: it sets up git and the agents, and imports others' memories."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gemmamem.agents.hosts import HOSTS
from gemmamem.disk.paths import real
from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.integrations import registry
from gemmamem.integrations.agents.config import mcp_notes
from gemmamem.integrations.git.install import HookScript, config_file, in_work_tree
from gemmamem.integrations.steps import FileStep, Options
from gemmamem.model.reports import ImportResult
from gemmamem.phrases import count
from gemmamem.project.project import Project
from gemmamem.workspace import Workspace


@dataclass(frozen=True)
class SetupPlan:
    installs: dict[str, list[Path]]  # Each integration, with the places that would change.
    imports: dict[str, ImportResult]  # Each tool, with the result of a dry run.
    notes: list[str]  # What the person should know before agreeing.


def plan(project: Project, space: Workspace) -> SetupPlan:
    """Return what is left to do, and change nothing. What cannot be done becomes a note."""
    agents = [name for name, host in HOSTS.items() if host.in_use()]
    notes = mcp_notes()
    if not agents:
        notes.append("Found no agent. `gemmamem install` lists those that can be set up.")
    installs, imports = {}, {}
    for name in ["git", *agents] if project.repository else agents:
        try:
            if registry.installation(name, project, Options()):
                installs[name] = _paths_to_change(name, project)
        except GemmamemError as error:
            notes.append(f"{name} is left out: {error}")
    for found in space.importable(tracked=False):
        try:
            result = space.import_(from_=found.tool, tracked=False, dry_run=True)
        except GemmamemError as error:
            notes.append(f"The memories of {found.tool} are left out: {error}")
            continue
        if result.added:
            imports[found.tool] = result
    return SetupPlan(installs, imports, notes)


def _paths_to_change(name: str, project: Project) -> list[Path]:
    """Return what an installation would change. Refuse one that reaches the team's work tree."""
    places = []
    for step in registry.steps(name, project, Options()):
        if isinstance(step, FileStep | HookScript) and step.install(project):
            if project.repository and in_work_tree(project.repository, real(step.path)):
                raise RefusedError(
                    f"it would change {project.show(real(step.path))}, in the repository. If you "
                    f"want that, run `gemmamem install {name}`."
                )
            places.append(step.path.parent if isinstance(step, HookScript) else step.path)
    if name == "git":
        places.insert(0, config_file(project))
    return list(dict.fromkeys(places))


def carry_out(plan: SetupPlan, project: Project, space: Workspace) -> Iterator[str]:
    """Do each part of the plan, and yield what the person should hear of it."""
    for name in plan.installs:
        for action in registry.installation(name, project, Options()):
            action.run()
        yield f"Set up {name}"
        for note in registry.notes(name, project, Options()):
            if note not in plan.notes:
                yield f"  {note}"
    for tool in plan.imports:
        result = space.import_(from_=tool, tracked=False)
        archived = f", {result.archived:,} of them to the archive" if result.archived else ""
        known = f"; {result.duplicates:,} already known" if result.duplicates else ""
        yield f"Imported {count(result.added, 'memory')} from {tool}{archived}{known}"
