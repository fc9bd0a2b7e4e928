"""Reads back the commands that an integration's files hold, as they are now."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from gemmamem.disk.reading import read_text
from gemmamem.hosts import HOSTS
from gemmamem.hosts.description import Host, is_our_hook
from gemmamem.integrations import registry
from gemmamem.integrations.command_lines import (
    as_list,
    command_and_arguments,
    hook_words,
    shell_words,
    string_literals,
)
from gemmamem.integrations.editors import vscode
from gemmamem.integrations.git.install import COMMAND_KEY, config_file, config_value
from gemmamem.integrations.steps import FileStep, Options
from gemmamem.project.gemini_settings import dig, read_json
from gemmamem.project.project import Project

#: Where a plugin of ours, in whichever language, lists the words that start gemmamem.
_PROGRAM_LINE = re.compile(r"(?m)^.*\b(?:program|COMMAND) (?:= [\[{]|'\()(.*)[\]})]\r?$")


class Command(NamedTuple):
    """A command that an installed file holds.

    For a hook or a server, `words` is the whole command; else only what starts gemmamem.
    """

    kind: Literal["hook", "server", "save", "git", "task"]
    words: list[str]
    file: Path
    event: str = ""
    position: tuple[int, int] = (0, 0)  # Of a hook's group, and in that group.
    variables: tuple[tuple[str, str], ...] = ()


def installed_commands(name: str, project: Project) -> list[Command]:
    if host := HOSTS.get(name):
        return [*_server_commands(host), *_hook_commands(host)]
    if name == "git":
        line = config_value(project, COMMAND_KEY)
        return [Command("git", shell_words(line), config_file(project))] if line else []
    steps = registry.steps(name, project, Options())
    file = next(step.path for step in steps if isinstance(step, FileStep))
    if name == "vscode":
        return list(_task_commands(file))
    return [Command("save", words, file) for words in _words_in_plugin(file)]


def notes_after_removal(name: str, project: Project) -> list[str]:
    """Name each file in which an entry of the user's own still starts gemmamem."""
    files = dict.fromkeys(command.file for command in installed_commands(name, project))
    return [f"{project.show(file)} keeps your own entry for gemmamem." for file in files]


def _server_commands(host: Host) -> Iterator[Command]:
    path = host.server.file()
    if entry := dig(host.server.read(path), host.server.key, "gemmamem"):
        given = dig(entry, "env") or dig(entry, "environment")
        pairs = given.items() if isinstance(given, dict) else ()
        variables = tuple((str(key), str(value)) for key, value in pairs)
        yield Command("server", command_and_arguments(entry), path, variables=variables)


def _hook_commands(host: Host) -> Iterator[Command]:
    path = host.hooks.file()
    if host.hooks.layout == "plugin":
        for words in _words_in_plugin(path):
            yield from (Command("hook", words, path, event) for event in host.hooks.events)
        return
    events = dig(read_json(path), "hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group_number, group in enumerate(as_list(groups)):
            for hook_number, hook in enumerate(as_list(dig(group, "hooks") or group)):
                if isinstance(hook, dict) and is_our_hook(hook, host.name):
                    yield Command(
                        "hook", hook_words(hook), path, event, (group_number, hook_number)
                    )


def _words_in_plugin(path: Path) -> Iterator[list[str]]:
    if line := _PROGRAM_LINE.search(read_text(path) or ""):
        yield string_literals(line[1])


def _task_commands(path: Path) -> Iterator[Command]:
    if vscode.LABEL not in (read_text(path) or ""):  # A team's own mistakes are not our problem.
        return
    for task in as_list(dig(read_json(path), "tasks")):
        if dig(task, "label") == vscode.LABEL:
            yield Command("task", vscode.program_of(task), path)
