"""The integrations by name. Each module has `steps(project, options)` and `notes(…)`."""

from collections.abc import Sequence
from importlib import import_module

from gemmamem.errors import GemmamemError
from gemmamem.integrations.steps import Action, Options, Step
from gemmamem.places.project import Project

PURPOSES = {
    "git": "Hooks and a merge driver, for this clone",
    "gemini": "Gemini CLI: save_memory, /remember, /recall, and recall for each prompt",
    "claude": "Claude Code: the same memories, by MCP and hooks",
    "codex": "Codex: the same memories, by MCP and hooks",
    "vim": "Refresh the live document on save",
    "neovim": "Refresh the live document on save",
    "emacs": "Refresh the live document on save",
    "vscode": "Start the watcher when this folder opens",
}


def _steps(name: str, project: Project, options: Options) -> Sequence[Step]:
    steps: Sequence[Step] = import_module(f"gemmamem.integrations.{name}").steps(project, options)
    return steps


def installation(name: str, project: Project, options: Options) -> list[Action]:
    """Return what is left to do. If any step is impossible, this raises before one is done."""
    return list(filter(None, [step.install(project) for step in _steps(name, project, options)]))


def removal(name: str, project: Project) -> list[Action]:
    steps = reversed(_steps(name, project, Options()))
    return list(filter(None, [step.uninstall(project) for step in steps]))


def notes(name: str, project: Project, options: Options) -> list[str]:
    """Return what the user should know after an installation."""
    module = import_module(f"gemmamem.integrations.{name}")
    return list(module.notes(project, options)) if hasattr(module, "notes") else []


def state(name: str, project: Project) -> str:
    try:
        if not removal(name, project):
            return "not installed"
        return "outdated" if installation(name, project, Options()) else "installed"
    except GemmamemError:
        return "unavailable here"
