"""Reads back the commands that an integration's files hold, as they are now."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gemmamem.agents.hosts import HOSTS
from gemmamem.agents.hosts.description import Host, is_our_hook
from gemmamem.disk.reading import read_text
from gemmamem.integrations import registry, vscode
from gemmamem.integrations.git import Config, config_file
from gemmamem.integrations.git_scripts import COMMAND_KEY
from gemmamem.integrations.steps import FileStep, Options
from gemmamem.places.gemini_settings import dig, read_json
from gemmamem.places.project import Project

#: Where a plugin of ours, in whichever language, lists the words that start gemmamem.
_PROGRAM_LINE = re.compile(r"(?m)^.*\b(?:program|COMMAND) (?:= [\[{]|'\()(.*)[\]})]\r?$")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")


class Command(NamedTuple):
    """For a hook or a server, `words` is the whole command; else only what starts gemmamem."""

    kind: Literal["hook", "server", "save", "git", "task"]
    words: list[str]
    file: Path
    event: str = ""
    position: tuple[int, int] = (0, 0)  # Of a hook's group, and in that group.
    variables: tuple[tuple[str, str], ...] = ()


def installed_commands(name: str, project: Project) -> list[Command]:
    if host := HOSTS.get(name):
        return [*_server(host), *_hooks(host)]
    if name == "git":
        line = Config(COMMAND_KEY, "").current(project)
        return [Command("git", _shell_words(line), config_file(project))] if line else []
    files = [s.path for s in registry.steps(name, project, Options()) if isinstance(s, FileStep)]
    if name == "vscode":
        return list(_tasks(files[0]))
    return [Command("save", words, files[0]) for words in _in_plugin(files[0])]


def _server(host: Host) -> Iterator[Command]:
    path = host.server.file()
    if entry := dig(host.server.read(path), host.server.key, "gemmamem"):
        given = dig(entry, "env") or dig(entry, "environment")
        pairs = given.items() if isinstance(given, dict) else ()
        variables = tuple((str(key), str(value)) for key, value in pairs)
        yield Command("server", _command_and_arguments(entry), path, variables=variables)


def _hooks(host: Host) -> Iterator[Command]:
    if host.hooks is None:
        return
    path = host.hooks.file()
    if host.hooks.layout == "plugin":
        for words in _in_plugin(path):
            yield from (Command("hook", words, path, event) for event in host.hooks.events)
        return
    events = dig(read_json(path), "hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for outer, group in enumerate(_listed(groups)):
            for inner, hook in enumerate(_listed(dig(group, "hooks") or group)):
                if isinstance(hook, dict) and is_our_hook(hook, host.name):
                    words = _shell_words(str(hook["command"]))
                    yield Command("hook", words, path, event, (outer, inner))


def _in_plugin(path: Path) -> Iterator[list[str]]:
    if line := _PROGRAM_LINE.search(read_text(path) or ""):
        yield list(map(_unquoted, _STRING.findall(line[1])))


def _tasks(path: Path) -> Iterator[Command]:
    if vscode.LABEL not in (read_text(path) or ""):  # A team's own mistakes are not our problem.
        return
    for task in _listed(dig(read_json(path), "tasks")):
        if dig(task, "label") == vscode.LABEL:
            words = _command_and_arguments(task)[:-1]
            yield Command("task", [w.replace("${userHome}", str(Path.home())) for w in words], path)


def _command_and_arguments(entry: Any) -> list[str]:
    return list(map(str, [*_listed(dig(entry, "command")), *_listed(dig(entry, "args"))]))


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _shell_words(line: str) -> list[str]:
    """Split a line for sh or PowerShell, less the ending with which we make it never fail."""
    if line.startswith("& '"):
        return list(map(_unquoted, _STRING.findall(line)))
    try:
        return shlex.split(line.removesuffix(" || true"))
    except ValueError:
        return line.split()


def _unquoted(literal: str) -> str:
    if literal.startswith("'"):
        return literal[1:-1].replace("''", "'")
    try:
        return str(json.loads(literal))
    except ValueError:
        return literal
