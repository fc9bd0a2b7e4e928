"""Plans and carries out `init`: it sets up git and the agents, and imports others' memories."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gemmamem.context import other_rules
from gemmamem.disk import git
from gemmamem.disk.paths import real
from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.hosts import HOSTS
from gemmamem.integrations import registry, team
from gemmamem.integrations.agents.config import mcp_notes
from gemmamem.integrations.git.install import (
    COMMAND_KEY,
    HookScript,
    config_file,
    config_value,
    in_work_tree,
)
from gemmamem.integrations.steps import FileStep, Options
from gemmamem.model.reports import ImportResult
from gemmamem.phrases import count
from gemmamem.project import discovery
from gemmamem.project.project import Project
from gemmamem.workspace import Workspace


@dataclass(frozen=True)
class SetupPlan:
    team: dict[str, list[Path]]  # Each change to what is committed, with its files.
    installs: dict[str, list[Path]]  # Each integration, with the places that would change.
    imports: dict[str, ImportResult]  # Each tool, with the result of a dry run.
    rules: str  # Names the rule files of other tools that will be read in place.
    notes: list[str]  # What the person should know before agreeing.
    options: Options


def plan(project: Project, space: Workspace, *, for_team: bool = False) -> SetupPlan:
    """Return what is left to do, and change nothing. What cannot be done becomes a note."""
    agents = [name for name, host in HOSTS.items() if host.in_use()]
    notes, options = mcp_notes(), Options(team=for_team)
    if not agents:
        notes.append("Found no agent. `gemmamem install` lists those that can be set up.")
    installs = {}
    for name in ["git", *agents] if project.repository else agents:
        try:
            if registry.installation(name, project, options):
                installs[name] = _paths_to_change(name, project, options)
        except GemmamemError as error:
            notes.append(f"{name} is left out: {error}")
    changes = _team_changes(project, notes) if for_team else {}
    if project.is_excluded:
        notes.append("The exclude setting names this project, so agents get no memory here.")
    rules = other_rules.names(project, other_rules.in_tree(project)[1].read)
    return SetupPlan(changes, installs, _imports(space, notes), rules, notes, options)


def suggests_team(project: Project) -> bool:
    """Tell whether the project has a remote, and is not set up for a team."""
    with suppress(git.GitError):
        if project.repository and not project.sorts_insertions:
            return bool(git.git(project.repository, "remote"))
    return False


def _team_changes(project: Project, notes: list[str]) -> dict[str, list[Path]]:
    changes = {}
    for purpose, steps in team.steps(project).items():
        try:
            if paths := [step.path for step in steps if step.install(project)]:
                changes[purpose] = paths
        except GemmamemError as error:
            notes.append(f"Left out: {error}")
    return changes


def _imports(space: Workspace, notes: list[str]) -> dict[str, ImportResult]:
    imports = {}
    for found in space.importable(tracked=False, rules=False):
        try:
            result = space.import_(from_=found.tool, tracked=False, rules=False, dry_run=True)
        except GemmamemError as error:
            notes.append(f"The memories of {found.tool} are left out: {error}")
            continue
        if result.added:
            imports[found.tool] = result
    return imports


def _paths_to_change(name: str, project: Project, options: Options) -> list[Path]:
    """Return what an installation would change. Refuse one that reaches the team's work tree."""
    places = []
    for step in registry.steps(name, project, options):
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
    for purpose, steps in team.steps(project).items() if plan.team else ():
        for step in steps if purpose in plan.team else ():
            if action := step.install(project):
                action.run()
    if plan.team:
        project = project.at(project.folder)  # Its settings have changed.
        yield from _finish_team(plan, project, space)
    for name in plan.installs:
        for action in registry.installation(name, project, plan.options):
            action.run()
        yield f"Set up {name}"
        for note in registry.notes(name, project, plan.options):
            if note not in plan.notes:
                yield f"  {note}"
    for tool in plan.imports:
        result = space.import_(from_=tool, tracked=False, rules=False)
        archived = f", {result.archived:,} of them to the archive" if result.archived else ""
        known = f"; {result.duplicates:,} already known" if result.duplicates else ""
        yield f"Imported {count(result.added, 'memory')} from {tool}{archived}{known}"


def _finish_team(plan: SetupPlan, project: Project, space: Workspace) -> Iterator[str]:
    """Write the first snapshot, and name the files to commit."""
    paths = [path for paths in plan.team.values() for path in paths]
    paths += [snapshot.path for snapshot in space.snapshot()] if project.snapshots else []
    paths += _untracked_memory_files(project)
    if "git" not in plan.installs and config_value(project, COMMAND_KEY):
        for action in registry.installation("git", project, plan.options):  # The new merge rules.
            action.run()
    yield f"Set up the team. Commit {', '.join(map(project.show, dict.fromkeys(paths)))}"
    if ignored := sorted(map(project.show, git.ignored(project.root, paths))):
        yield f"  Git ignores {', '.join(ignored)}, which therefore needs `git add -f`."


def _untracked_memory_files(project: Project) -> list[Path]:
    """Return the team's files that no commit has yet. A commit's snapshot would leave them out."""
    listing = git.git(project.root, "ls-files", "-z", "--others", "--exclude-standard")
    untracked = {project.root / name for name in git.split_at_nul(listing)}
    return [source.path for source in discovery.tree(project) if source.path in untracked]
