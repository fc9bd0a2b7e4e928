"""Defines `Host`, which holds all that differs from one agent to the next."""

import os
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gemmamem import limits
from gemmamem.disk.paths import is_inside, real
from gemmamem.errors import FileError
from gemmamem.project.gemini_settings import read_json
from gemmamem.project.project import Project

START, SUBAGENT, PROMPT, END = "SessionStart", "SubagentStart", "UserPromptSubmit", "SessionEnd"
TOOL, TOOL_FAILED, COMPACT = "PostToolUse", "PostToolUseFailure", "PreCompact"
GEMINI_PROMPT, GEMINI_TOOL = "BeforeAgent", "AfterTool"
PROMPTS, TOOLS = (PROMPT, GEMINI_PROMPT), (TOOL, TOOL_FAILED, GEMINI_TOOL)
#: Our own cap for a host that cuts nothing off, since every request pays for the opening.
_DEFAULT_CAP = 30_000


def folder_from_env(variable: str, default: str) -> Path:
    """Return the folder that `variable` names, or else `default` in the home folder."""
    return Path(os.environ.get(variable) or Path.home() / default)


def config_home() -> Path:
    return folder_from_env("XDG_CONFIG_HOME", ".config")


def files_in(*folders: Path, ending: str | tuple[str, ...] = ".md") -> list[Path]:
    """Return the files below `folders`, up to a limit."""
    walked = islice(chain.from_iterable(map(os.walk, folders)), limits.RULE_FILES)
    paths = (Path(top, name) for top, _, names in walked for name in names)
    return sorted(islice((path for path in paths if path.name.endswith(ending)), limits.RULE_FILES))


def command_and_args(words: Sequence[str]) -> dict[str, Any]:
    return {"command": words[0], "args": list(words[1:])}


#: After `hook HOST`, for a chat's end at which nothing is to be extracted.
SYNC_ONLY = "sync-only"


def is_our_hook(hook: Mapping[str, Any], host: str) -> bool:
    """Tell whether a hook's entry calls `gemmamem hook HOST`."""
    arguments = hook.get("args")
    words = [hook.get("command"), *(arguments if isinstance(arguments, list) else [])]
    command = " ".join(map(str, words)).replace("'", "")
    return "gemmamem" in command and f" hook {host}" in command


def utf16_length(text: str) -> int:
    """Count characters as JavaScript does."""
    return len(text.encode("utf-16-le", "replace")) // 2


def utf8_length(text: str) -> int:
    return len(text.encode(errors="replace"))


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
    #: In `file`, an event has groups of hooks, or a plain list of them beside the user's. Or the
    #: file is ours alone: one with plain lists, or a program.
    layout: Literal["groups", "list", "own list", "plugin"] = "groups"
    timeout: int = 10  # In the host's own unit.
    options: Mapping[str, object] = {}  # Further keys of each hook.
    #: What runs the command on Windows: PowerShell, always or if the hook names it; or no shell.
    on_windows: Literal["powershell", "named powershell", "no shell"] = "powershell"
    flat_key: str = ""  # That of the context in a reply, if it is not nested.
    warns_by_progress: bool = False  # It shows lines of progress, and no `systemMessage`.
    extracts: bool = False  # We can read its transcripts, so there may be a hook for a chat's end.
    #: Its MCP server gets no ssh-agent, so a hook does the sync at a chat's end.
    syncs: bool = False


class Rules(NamedTuple):
    """Where a tool's own rules lie. A name that ends in `/` is a folder of rules."""

    in_folder: tuple[str, ...] = ()  # In any folder of a project.
    in_settings: tuple[str, ...] = ()  # The user's, in the folder of the tool's settings.
    endings: tuple[str, ...] = (".md",)  # Of the files in a folder of rules.

    def files(self, folder: Path, names: Sequence[str], boundary: Path | None = None) -> list[Path]:
        """Return those of these files that exist in `folder`.

        A folder of rules that leads out of `boundary` is not entered, and is returned as a file.
        """
        found = []
        for name in names:
            if not os.path.lexists(path := os.path.join(folder, name)):
                continue
            is_entered = name[-1] == "/" and (not boundary or is_inside(real(path), boundary))
            found += files_in(Path(path), ending=self.endings) if is_entered else [Path(path)]
        return found


class Host(NamedTuple):
    """An agent that gemmamem runs in."""

    name: str
    title: str
    program: str
    folder: Callable[[], Path]  # Of its settings.
    server: Server
    hooks: Hooks
    #: The files that it loads as it starts, not counting their imports. They need not exist.
    own_files: Callable[[Project], list[Path]]
    rules: Rules = Rules()
    #: The files in the folders of rules that it loads from this folder, each when it applies.
    loaded_rule_files: Callable[[Project, Path], list[Path]] = lambda project, folder: []
    #: The files of a subfolder that it loads when it reads a file there. They need not exist.
    nested_files: Callable[[Project, Path], list[Path]] = lambda project, folder: []
    follows_imports: Callable[[Path], bool] = lambda _: False  # In one of its own files.
    subagents_read_files: bool = True
    #: How many bytes of a project's files it reads in all, if there is a limit.
    read_limit: Callable[[Project], int | None] = lambda _: None
    trust_rule: Callable[[Project], bool] = lambda _: True
    #: The most that an opening may hold, as `length` counts.
    cap: Callable[[], int] = lambda: _DEFAULT_CAP
    length: Callable[[str], int] = utf16_length
    tool_bytes: int | None = None  # The most that it takes after a tool, if that is less.
    needs_rules: bool = True  # If not, it finds them itself, and is given only memories.
    #: Rewrites what the agent would misread in an opening.
    guard_opening: Callable[[str], str] = lambda text: text
    escapes_angles: bool = False  # In what is added to a prompt.
    resume_keeps_opening: bool = True
    #: It joins the opening to the first prompt, and a resume drops both, with what we added.
    joins_opening_to_prompt: bool = False
    #: Given the event of a start, the id of the chat that this one is a fork of, if it is known.
    forked_from: Callable[[dict[str, Any]], object] = lambda _: None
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

    def tool_room(self) -> tuple[int, Callable[[str], int]]:
        """Return the most that may be added after a tool, and how that is counted."""
        if self.tool_bytes:
            return self.tool_bytes, utf8_length
        return min(self.cap(), _DEFAULT_CAP), self.length

    def trusts(self, project: Project) -> bool:
        try:
            return self.trust_rule(project)
        except (FileError, ValueError):
            return False
