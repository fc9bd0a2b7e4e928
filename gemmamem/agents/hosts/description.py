"""Defines `Host`, which holds all that differs from one agent to the next."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gemmamem.errors import FileError
from gemmamem.project.gemini_settings import read_json
from gemmamem.project.project import Project

START, SUBAGENT, PROMPT, END = "SessionStart", "SubagentStart", "UserPromptSubmit", "SessionEnd"
GEMINI_PROMPT = "BeforeAgent"
#: Our own cap for a host that cuts nothing off, since every request pays for the opening.
_DEFAULT_CAP = 30_000


def folder_from_env(variable: str, default: str) -> Path:
    """Return the folder that `variable` names, or else `default` in the home folder."""
    return Path(os.environ.get(variable) or Path.home() / default)


def config_home() -> Path:
    return folder_from_env("XDG_CONFIG_HOME", ".config")


def files_in(*folders: Path, ending: str = ".md") -> list[Path]:
    return [path for folder in folders for path in sorted(folder.rglob(f"*{ending}"))]


def command_and_args(words: Sequence[str]) -> dict[str, Any]:
    return {"command": words[0], "args": list(words[1:])}


#: After `hook HOST`, for a chat's end at which nothing is to be extracted.
SYNC_ONLY = "sync-only"


def is_our_hook(hook: Mapping[str, Any], host: str) -> bool:
    """Tell whether a hook's entry calls `gemmamem hook HOST`."""
    command = str(hook.get("command")).replace("'", "")
    return "gemmamem" in command and f" hook {host}" in command


def utf16_length(text: str) -> int:
    """Count characters as JavaScript does."""
    return len(text.encode("utf-16-le", "replace")) // 2


class Server(NamedTuple):
    """Where and how an agent lists its MCP servers.

    Our MCP entry is `key.gemmamem` in `file`. `entry` makes it from a command's words.
    """

    file: Callable[[], Path]
    key: str = "mcpServers"
    entry: Callable[[Sequence[str]], dict[str, Any]] = command_and_args
    read: Callable[[Path], Any] = read_json


class Hooks(NamedTuple):
    """Where and how an agent lists its hooks, and which of them we use."""

    file: Callable[[], Path]
    events: tuple[str, ...]
    #: In `file`, an event has groups of hooks or a plain list of them; or the file is a program.
    layout: Literal["groups", "list", "plugin"] = "groups"
    timeout: int = 10  # In the host's own unit.
    options: Mapping[str, object] = {}  # Further keys of each hook.
    powershell: bool = True  # What runs the command on Windows, as against a POSIX shell.
    flat_reply: bool = False
    extracts: bool = False  # We can read its transcripts, so there may be a hook for a chat's end.
    #: Its MCP server gets no ssh-agent, so a hook does the sync at a chat's end.
    syncs: bool = False


class Host(NamedTuple):
    """An agent that gemmamem runs in."""

    name: str
    title: str
    program: str
    folder: Callable[[], Path]  # Of its settings.
    server: Server
    hooks: Hooks | None
    #: The files that it loads as it starts, not counting their imports. They need not exist.
    own_files: Callable[[Project], list[Path]]
    #: The files in its folders of rules, each of which it loads when the rule applies.
    rule_files: Callable[[Project], list[Path]] = lambda _: []
    follows_imports: bool = False
    subagents_read_files: bool = True
    #: How many bytes of a project's files it reads in all, if there is a limit.
    read_limit: Callable[[], int | None] = lambda: None
    trust_rule: Callable[[Project], bool] = lambda _: True
    #: The most that an opening may hold, as `length` counts.
    cap: Callable[[], int] = lambda: _DEFAULT_CAP
    length: Callable[[str], int] = utf16_length
    needs_rules: bool = True  # If not, it finds them itself, and is given only memories.
    #: Rewrites what the agent would misread in an opening.
    guard_opening: Callable[[str], str] = lambda text: text
    escapes_angles: bool = False  # In what is added to a prompt.
    resume_keeps_opening: bool = True
    #: What its transcript gains when a chat is compressed, if no event says so.
    compression_mark: bytes = b""
    #: Gives an event the keys that Claude Code uses.
    translate: Callable[[dict[str, Any]], dict[str, Any]] = lambda event: event
    #: The files of our server and hooks are an extension's, so none of its settings is edited.
    as_extension: bool = False
    has_skills: bool = True  # In `skills`, in its folder.
    signs_of_use: tuple[str, ...] = ("",)  # What in its folder shows that it has been run.

    def in_use(self) -> bool:
        from shutil import which

        has_run = any((self.folder() / name).exists() for name in self.signs_of_use)
        return has_run or bool(which(self.program))

    def reads_files(self, subagent: bool) -> bool:
        return self.subagents_read_files or not subagent

    def trusts(self, project: Project) -> bool:
        try:
            return self.trust_rule(project)
        except (FileError, ValueError):
            return False
