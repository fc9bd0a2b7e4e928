"""Describes OpenCode. It has no shell hooks, so a plugin of ours calls the hook."""

import os
from contextlib import suppress
from glob import glob
from pathlib import Path

from gemmamem.errors import FileError
from gemmamem.hosts.description import PROMPT, START, TOOL, Hooks, Host, Rules, Server, config_home
from gemmamem.project.gemini_settings import dig, read_json
from gemmamem.project.project import Project


def _folder() -> Path:
    return config_home() / "opencode"


def _reads_claudes_files() -> bool:
    switches = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
    return not any(os.environ.get(name, "").lower() in ("1", "true") for name in switches)


def _nested_files(project: Project, folder: Path) -> list[Path]:
    falls_back = not (folder / "AGENTS.md").is_file() and _reads_claudes_files()
    return [folder / ("CLAUDE.md" if falls_back else "AGENTS.md")]


def _startup_files(project: Project) -> list[Path]:
    """Return the files that OpenCode loads itself: its own, or else Claude Code's."""

    def named(name: str) -> list[Path]:
        return [
            folder / name for folder in project.folders_from_root() if (folder / name).is_file()
        ]

    users, projects = _folder() / "AGENTS.md", named("AGENTS.md")
    if not _reads_claudes_files():
        return [users, *projects]
    if not users.is_file():
        users = Path.home() / ".claude" / "CLAUDE.md"
    return [users, *(projects or named("CLAUDE.md"))]


def _instructions(project: Project) -> list[Path]:
    """Return the files that the `instructions` of OpenCode's configs name."""
    folders = project.folders_from_root()
    places = [_folder(), *folders, *(folder / ".opencode" for folder in folders)]
    configs = [place / name for place in places for name in ("opencode.json", "opencode.jsonc")]
    found = []
    for config in [*configs, *map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG")]))]:
        with suppress(FileError, TypeError):
            for pattern in map(os.path.expanduser, dig(read_json(config), "instructions") or ()):
                # A pattern with ** would take a search of the tree, which a hook has no time for.
                found += [
                    folder / name
                    for folder in folders
                    for name in glob(pattern.replace("**/", ""), root_dir=folder)
                ]
    return found


HOST = Host(
    name="opencode",
    title="OpenCode",
    program="opencode",
    folder=_folder,
    server=Server(
        lambda: _folder() / "opencode.json",
        "mcp",
        lambda words: {"type": "local", "command": list(words)},
    ),
    hooks=Hooks(
        lambda: _folder() / "plugins" / "gemmamem.js", (START, PROMPT, TOOL), layout="plugin"
    ),
    own_files=lambda project: [*_startup_files(project), *_instructions(project)],
    rules=Rules(in_settings=("AGENTS.md",)),
    nested_files=_nested_files,
    resume_keeps_opening=False,  # The plugin adds it to each request.
    forked_from=lambda event: event.get("forked_from"),
)
