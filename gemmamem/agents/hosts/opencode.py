"""Describes OpenCode. It has no shell hooks, so a plugin of ours calls the hook."""

import os
from pathlib import Path

from gemmamem.agents.hosts.description import PROMPT, START, Hooks, Host, Server, config_home
from gemmamem.project.project import Project


def _folder() -> Path:
    return config_home() / "opencode"


def _own_files(project: Project) -> list[Path]:
    """Return the files that OpenCode loads itself: its own, or else Claude Code's."""

    def named(name: str) -> list[Path]:
        return [
            folder / name for folder in project.folders_from_root() if (folder / name).is_file()
        ]

    users, projects = _folder() / "AGENTS.md", named("AGENTS.md")
    switches = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
    if any(os.environ.get(name, "").lower() in ("1", "true") for name in switches):
        return [users, *projects]
    if not users.is_file():
        users = Path.home() / ".claude" / "CLAUDE.md"
    return [users, *(projects or named("CLAUDE.md"))]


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
    hooks=Hooks(lambda: _folder() / "plugins" / "gemmamem.js", (START, PROMPT), layout="plugin"),
    own_files=_own_files,
)
