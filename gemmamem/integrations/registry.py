"""The integrations by name.

Its module, in `agents`, `editors` or `git`, has `steps(project, options)`, and may have
`notes(…)`. An agent needs one only where its description is not enough.
"""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from gemmamem.agents.hosts import HOSTS
from gemmamem.errors import GemmamemError
from gemmamem.integrations.agents import config
from gemmamem.integrations.steps import Action, Options, Step
from gemmamem.project.project import Project

PURPOSES = {
    "git": "Hooks and a merge driver, for this clone",
    **{
        name: f"{host.title}: memories by MCP{' and hooks' if host.hooks else ''}"
        for name, host in HOSTS.items()
    },
    "vim": "Refresh the live document on save",
    "neovim": "Refresh the live document on save",
    "emacs": "Refresh the live document on save",
    "vscode": "Start the watcher when this folder opens",
}


def _module(name: str) -> ModuleType | None:
    group = "agents" if name in HOSTS else "editors"
    module = "gemmamem.integrations." + ("git.install" if name == "git" else f"{group}.{name}")
    return import_module(module) if find_spec(module) else None


def steps(name: str, project: Project, options: Options) -> Sequence[Step]:
    if (module := _module(name)) is None:
        return config.steps(HOSTS[name], options)
    own: Sequence[Step] = module.steps(project, options)
    return own


def installation(name: str, project: Project, options: Options) -> list[Action]:
    """Return what is left to do. If any step is impossible, this raises before one is done."""
    return list(filter(None, [step.install(project) for step in steps(name, project, options)]))


def removal(name: str, project: Project) -> list[Action]:
    backwards = reversed(steps(name, project, Options()))
    return list(filter(None, [step.uninstall(project) for step in backwards]))


def notes(name: str, project: Project, options: Options) -> list[str]:
    """Return what the user should know after an installation."""
    module = _module(name)
    own = list(module.notes(project, options)) if module and hasattr(module, "notes") else []
    return [*own, *config.notes(HOSTS[name], project, options)] if name in HOSTS else own


def state(name: str, project: Project) -> str:
    try:
        if not removal(name, project):
            return "not installed"
        return "outdated" if installation(name, project, Options()) else "installed"
    except GemmamemError:
        return "unavailable here"
