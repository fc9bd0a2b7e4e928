"""Lists the integrations by name, and plans the installation or removal of each."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from gemmamem.errors import GemmamemError
from gemmamem.hosts import HOSTS
from gemmamem.integrations.agents import codex, config, gemini, opencode
from gemmamem.integrations.editors import on_save, vscode
from gemmamem.integrations.git import clones
from gemmamem.integrations.git import install as git
from gemmamem.integrations.steps import Action, Options, Step
from gemmamem.project.project import Project

PURPOSES = {
    "git": "Hooks and a merge driver, for this clone",
    **{name: f"{host.title}: memories by MCP and hooks" for name, host in HOSTS.items()},
    "vim": "Refresh the live document on save",
    "neovim": "Refresh the live document on save",
    "emacs": "Refresh the live document on save",
    "vscode": "Start the watcher when this folder opens",
}

#: An agent that is not listed here is installed from its description alone.
_STEPS: dict[str, Callable[[Project, Options], Sequence[Step]]] = {
    "git": git.steps,
    "gemini": gemini.steps,
    "codex": codex.steps,
    "opencode": opencode.steps,
    "vim": on_save.vim_steps,
    "neovim": on_save.neovim_steps,
    "emacs": on_save.emacs_steps,
    "vscode": vscode.steps,
}
_NOTES: dict[str, Callable[[Project, Options], list[str]]] = {
    "git": git.notes,
    "gemini": gemini.notes,
    "codex": codex.notes,
    "vscode": vscode.notes,
}


def steps(name: str, project: Project, options: Options) -> Sequence[Step]:
    if name in _STEPS:
        return _STEPS[name](project, options)
    return config.steps(HOSTS[name], options)


def installation(name: str, project: Project, options: Options) -> list[Action]:
    """Return what is left to do. If any step is impossible, this raises before one is done."""
    return list(filter(None, [step.install(project) for step in steps(name, project, options)]))


def removal(name: str, project: Project) -> list[Action]:
    """Return the actions that take an integration out, in the order in which to run them."""
    backwards = reversed(steps(name, project, Options()))
    return list(filter(None, [step.uninstall(project) for step in backwards]))


def installed(project: Project, others: Iterable[Path]) -> list[tuple[str, Project]]:
    """Return what may be installed for the user, here, and in the `others` and our own clones."""
    folders = sorted({*filter(os.path.isdir, others), *clones.known(project)} - {project.root})
    elsewhere = [(name, project.at(folder)) for folder in folders for name in ("git", "vscode")]
    found = []
    for name, place in [*((name, project) for name in PURPOSES), *elsewhere]:
        try:
            if (name != "git" or place.repository) and removal(name, place):
                found.append((name, place))
        except GemmamemError:  # Trying it will say why.
            found.append((name, place))
    return found


def notes(name: str, project: Project, options: Options) -> list[str]:
    """Return what the user should know after an installation."""
    own = _NOTES[name](project, options) if name in _NOTES else []
    return [*own, *config.notes(HOSTS[name], project, options)] if name in HOSTS else own


def state(name: str, project: Project) -> str:
    """Return what `gemmamem install` lists beside an integration."""
    try:
        if not removal(name, project):
            return "not installed"
        return "outdated" if installation(name, project, Options()) else "installed"
    except GemmamemError:
        return "unavailable here"
