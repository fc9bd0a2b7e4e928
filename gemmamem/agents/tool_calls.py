"""Reads from a host's event what a tool has done: the paths it touched and the commands it ran."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem import limits
from gemmamem.disk.paths import is_inside, real
from gemmamem.language import shell
from gemmamem.project import discovery
from gemmamem.project.project import Project

#: The keys of a tool's input, in all hosts.
_PATH_KEYS = (
    "file_path",
    "filePath",
    "path",
    "notebook_path",
    "target_file",
    "dir_path",
    "include",
)
_COMMAND_KEYS = ("command", "cmd")
_PATCH_KEYS = ("patchText", "patch", "input")
_FOLDER_KEYS = ("workdir", "dir_path", "directory", "cwd", "working_directory")
_PATCH_START = "*** Begin Patch"
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): *(.+)")
_FILE_NAME = re.compile(r"[^\s/]*[^\s/.]\.[A-Za-z]\w*")


class ToolCall(NamedTuple):
    """What a tool did in the project."""

    paths: Sequence[Path] = ()  # Real ones.
    commands: Sequence[Sequence[str]] = ()

    def folders(self) -> set[Path]:
        return {path if os.path.isdir(path) else path.parent for path in self.paths}

    def paths_below(self, folder: Path) -> list[str]:
        """Return the paths below `folder` as git spells them from there, a folder's with a `/`."""
        return [
            path.relative_to(folder).as_posix() + ("/" if os.path.isdir(path) else "")
            for path in self.paths
            if is_inside(path.parent, folder)
        ]


def read(project: Project, given: object) -> ToolCall:
    """Return the call that had the input `given`. What makes no sense in it is passed over."""
    fields: Mapping[str, Any] = given if isinstance(given, dict) else {"patch": given}
    named = (project.folder / name for name in _texts(fields, _FOLDER_KEYS))
    folder = next(filter(os.path.isdir, named), project.folder)
    line = _command_line(fields)
    paths = [] if line else [project.folder / path for path in _texts(fields, _PATH_KEYS)]
    commands = [] if line.lstrip().startswith(_PATCH_START) else shell.commands(line)
    words = []
    for command, place in _with_folders(commands[: limits.TOUCHED_PATHS], folder):
        if discovery.belongs(project, real(place)):
            words.append(command.words)
        paths += [place, *_paths_in(command, place)]
        folder = place
    for patch in (line, *_texts(fields, _PATCH_KEYS)):
        if _PATCH_START in patch:
            paths += [folder / name.strip() for name in _PATCHED_FILE.findall(patch)]
    inside = _in_project(project, list(dict.fromkeys(paths))[: limits.TOUCHED_PATHS])
    return ToolCall(list(dict.fromkeys(inside)), words)


def _with_folders(
    commands: Sequence[shell.Command], start: Path
) -> Iterator[tuple[shell.Command, Path]]:
    """Yield each command with the folder that it runs in. A `cd` ends with its parentheses."""
    by_depth, previous = [start], start
    for command in commands:
        by_depth = (by_depth + by_depth[-1:] * command.depth)[: command.depth + 1]
        here = by_depth[-1]
        yield command, here
        if command.words[:1] in (["cd"], ["pushd"], ["popd"]):
            typed = command.words[-1]
            target = previous if typed in ("-", "popd") else here / os.path.expanduser(typed)
            # Some hosts name the folder in which the line has ended, so a `cd` may lead nowhere.
            if os.path.isdir(target):
                by_depth[-1], previous = target, here


def _texts(fields: Mapping[str, Any], keys: Sequence[str]) -> list[str]:
    values = (fields.get(key) for key in keys)
    lists = (value if isinstance(value, list) else [value] for value in values)
    strings = (text for texts in lists for text in texts if isinstance(text, str))
    return [text for text in strings if text and "\0" not in text]


def _command_line(fields: Mapping[str, Any]) -> str:
    """Return the line that a shell was given. A host may give its words instead."""
    words = _texts(fields, _COMMAND_KEYS)
    line = shlex.join(words) if len(words) > 1 else "".join(words)
    return line.replace("\\", "/") if os.name == "nt" else line


def _paths_in(command: shell.Command, folder: Path) -> Iterator[Path]:
    """Yield the paths among a command's words. They need not exist, since it may remove them."""
    yield from (folder / name for name in command.files)
    for number, word in enumerate(command.words):
        if word.startswith("-"):
            word = word.partition("=")[2]
        word = os.path.expanduser(re.split(r"::|:\d", word)[0])  # A test or a line in it.
        first, slash, _ = word.partition("/")
        if slash:
            is_path = os.path.lexists(folder / first)
        else:  # A program's bare name is looked up elsewhere.
            is_path = number > 0 and bool(
                _FILE_NAME.fullmatch(word) or os.path.lexists(folder / word)
            )
        if word and is_path:
            yield folder / word


def _in_project(project: Project, paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        with suppress(ValueError, OSError):  # Half a character is in no path.
            if len(str(path)) < 4096 and is_inside(found := real(path), project.root):
                yield found
