"""Finds out whether each integration works, and changes nothing while it does."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from gemmamem.agents.preview import preview
from gemmamem.context import other_rules
from gemmamem.errors import FileError, GemmamemError
from gemmamem.extras import hint
from gemmamem.hosts import HOSTS, codex
from gemmamem.hosts.description import END, SYNC_ONLY, Host
from gemmamem.integrations import registry
from gemmamem.integrations.agents.config import missing_for_extraction
from gemmamem.integrations.doctor.trials import try_command
from gemmamem.integrations.installed_commands import Command, installed_commands
from gemmamem.integrations.steps import Options
from gemmamem.phrases import LEFT_OUT, count
from gemmamem.project.gemini_settings import dig, read_json
from gemmamem.project.project import Project
from gemmamem.state import last_runs, sync_state


@dataclass(frozen=True)
class Diagnosis:
    """The result of one check. A problem's message has a line for each cause, with its fix."""

    name: str
    status: Literal["ok", "problem", "absent"]
    message: str


Check = Callable[[str, Project], Diagnosis]


def diagnose(folder: Path) -> list[Diagnosis]:
    """Return one diagnosis for each integration and each other check. None of them raises."""
    project = Project(folder, lambda _: None, dry_run=True)
    checks: dict[str, Check] = dict.fromkeys(registry.PURPOSES, _integration)
    checks |= {"rules": _rules, "settings": _settings, "extraction": _extraction, "sync": _sync}
    return [_guarded(check, name, project) for name, check in checks.items()]


def _guarded(check: Check, name: str, project: Project) -> Diagnosis:
    try:
        return check(name, project)
    except GemmamemError as error:
        return Diagnosis(name, "problem", str(error))
    except OSError as error:
        return Diagnosis(name, "problem", str(FileError.of(error)))


def distrust_warning(host: Host) -> str:
    return (
        f"{host.title} does not trust this folder, so it gets none of the project's memories. "
        f"Trust the folder in {host.title}."
    )


def _verdict(name: str, problems: list[str], otherwise: str) -> Diagnosis:
    if problems:
        return Diagnosis(name, "problem", "\n".join(dict.fromkeys(problems)))
    return Diagnosis(name, "ok", otherwise)


def _integration(name: str, project: Project) -> Diagnosis:
    if name == "git" and not project.repository:
        return Diagnosis(name, "absent", "This is not a git repository.")
    commands = installed_commands(name, project)
    if not commands:
        return Diagnosis(name, "absent", "Not installed.")
    worked, problems = [], []
    for command in commands:
        try:
            worked.append(try_command(name, command, project))
        except GemmamemError as error:
            problems.append(str(error))
    if not problems and registry.installation(name, project, Options()):
        problems.append(f"A part is missing or outdated. Run `gemmamem install {name}`.")
    if hooks := [command for command in commands if command.kind == "hook"]:
        problems += _why_hooks_are_off(HOSTS[name], hooks, project)
        if any(hook.event == END and SYNC_ONLY not in hook.words for hook in hooks):
            problems += missing_for_extraction(project)
        problems += _what_a_chat_misses(HOSTS[name], project)
    said = ", ".join(dict.fromkeys(worked))
    return _verdict(name, problems, f"{said[:1].upper()}{said[1:]}.")


def _why_hooks_are_off(host: Host, hooks: list[Command], project: Project) -> Iterator[str]:
    """Yield why the host itself would not run our hooks."""
    file = host.folder() / "settings.json" if host.as_extension else hooks[0].file
    if file.suffix == ".json" and dig(read_json(file), "disableAllHooks") is True:
        yield f"disableAllHooks is set in {project.show(file)}. Take it out."
    if host is codex.HOST and not all(map(_approved_in_codex, hooks)):
        yield "The hooks await your approval, or are turned off. Open /hooks in Codex."


def _approved_in_codex(hook: Command) -> bool:
    """Tell whether the user has approved the hook in Codex.

    Codex also asks again when a hook has changed, which this does not see.
    """
    states = dig(codex.config(), "hooks", "state")
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    group, position = hook.position
    for file in (hook.file, hook.file.resolve()):
        if state := dig(states, f"{file}:{event}:{group}:{position}"):
            return bool(dig(state, "trusted_hash")) and dig(state, "enabled") is not False
    return False


def _what_a_chat_misses(host: Host, project: Project) -> Iterator[str]:
    """Yield what a chat that starts here would not get."""
    if project.is_excluded:  # The user means it to get nothing.
        return
    if not host.trusts(project):
        yield distrust_warning(host)
    if left_out := preview(host.name, project).left_out:
        yield (
            f"The start of a chat has no room for {count(len(left_out), 'memory')}. Run "
            "`gemmamem tidy`, or archive some."
        )


def _rules(name: str, project: Project) -> Diagnosis:
    problems: list[str] = []
    project = Project(project.folder, problems.append, dry_run=True)
    choice = other_rules.in_tree(project)[1]
    said = [f"Read in place: {other_rules.names(project, choice.read)}."] if choice.read else []
    said += [other_rules.passed_over_note(project, choice)] if choice.passed_over else []
    unread = [problem for problem in problems if problem.endswith(LEFT_OUT)]
    if not (said or unread):
        return Diagnosis(name, "absent", "No other tool has rules here.")
    return _verdict(name, unread, " ".join(said))


def _settings(name: str, project: Project) -> Diagnosis:
    problems: list[str] = []
    settings = Project(project.folder, problems.append).settings
    if settings.semantic and not find_spec("onnxruntime"):
        problems.append(f"The semantic setting is on. {hint('semantic')}")
    excluded = " They exclude this project." if project.is_excluded else ""
    return _verdict(name, problems, f"They are valid.{excluded}")


def _extraction(name: str, project: Project) -> Diagnosis:
    last = last_runs.last_extraction(project)
    if last is None:
        return Diagnosis(name, "absent", "None has run.")
    if not last.ok:
        fix = "To try again, run `gemmamem extract` on the chat's transcript."
        return Diagnosis(name, "problem", f"The last one, {last.describe()}\n{fix}")
    return Diagnosis(name, "ok", f"The last one, {last.describe()}")


def _sync(name: str, project: Project) -> Diagnosis:
    if not sync_state.is_set_up(project):
        if project.settings.auto_sync:
            fix = "Run `gemmamem sync` with the address of a private repository."
            return Diagnosis(name, "problem", f"auto_sync is on, but sync is not set up. {fix}")
        return Diagnosis(name, "absent", "Not set up.")
    last = last_runs.last_sync(project)
    if last is None:
        return Diagnosis(name, "problem", "None has finished. Run `gemmamem sync`.")
    said = f"The last one, at {last.time}: {last.summary}"
    if last.ok:
        return Diagnosis(name, "ok", said)
    return Diagnosis(name, "problem", f"{said}\nTo try again, run `gemmamem sync`.")
