"""OpenCode. It has no shell hooks, so a plugin of ours calls the hook."""

from pathlib import Path

from gemmamem.agents.hosts.description import PROMPT, START, Hooks, Host, Server, folder_from
from gemmamem.places.project import Project


def _folder() -> Path:
    return folder_from("XDG_CONFIG_HOME", ".config") / "opencode"


def _own_files(project: Project) -> list[Path]:
    def named(name: str) -> list[Path]:
        return [folder / name for folder in project.way_down() if (folder / name).is_file()]

    return [_folder() / "AGENTS.md", *(named("AGENTS.md") or named("CLAUDE.md"))]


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
