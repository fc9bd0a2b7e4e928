"""Describes Claude Code. It runs no hook in a folder that it does not trust."""

from pathlib import Path

from gemmamem.disk.paths import lineage, real
from gemmamem.hosts.description import (
    PROMPT,
    START,
    SUBAGENT,
    TOOL,
    TOOL_FAILED,
    Hooks,
    Host,
    Rules,
    Server,
    command_and_args,
    files_in,
    folder_from_env,
)
from gemmamem.project.project import Project

_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def _folder() -> Path:
    return folder_from_env("CLAUDE_CONFIG_DIR", ".claude")


def _own_files(project: Project) -> list[Path]:
    """Return the files that Claude Code loads itself.

    It reads `AGENTS.md` only if it finds no `CLAUDE.md`, here or above. The user's does not count.
    """
    users = {_folder() / "CLAUDE.md", real(Path.home()) / ".claude" / "CLAUDE.md"}
    paths = (folder / name for folder in reversed(lineage(project.folder)) for name in _NAMES)
    found = [path for path in paths if path not in users and path.is_file()]
    fallback = [folder / "AGENTS.md" for folder in project.folders_from_root()]
    return [_folder() / "CLAUDE.md", *(found or fallback)]


def _nested_files(project: Project, folder: Path) -> list[Path]:
    found = [path for name in _NAMES if (path := folder / name).is_file()]
    falls_back = project.root / "AGENTS.md" in _own_files(project)
    return [folder / "AGENTS.md"] if falls_back and not found else found


HOST = Host(
    name="claude",
    title="Claude Code",
    program="claude",
    folder=_folder,
    server=Server(
        lambda: folder_from_env("CLAUDE_CONFIG_DIR", "") / ".claude.json",
        # Without alwaysLoad, the model gets our tools' names at most.
        entry=lambda words: {"type": "stdio", **command_and_args(words), "alwaysLoad": True},
    ),
    hooks=Hooks(
        lambda: _folder() / "settings.json",
        (START, PROMPT, SUBAGENT, TOOL, TOOL_FAILED),
        on_windows="no shell",  # Else it is Git Bash or PowerShell, whichever it finds.
        extracts=True,
    ),
    own_files=_own_files,
    rules=Rules((*_NAMES, ".claude/rules/"), ("CLAUDE.md", "rules/")),
    loaded_rule_files=lambda project, folder: files_in(
        _folder() / "rules", folder / ".claude/rules"
    ),
    nested_files=_nested_files,
    follows_imports=lambda _: True,
    cap=lambda: 9_900,  # It cuts output of over 10,000 characters down to 2 KB.
)
