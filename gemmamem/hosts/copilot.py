"""Describes GitHub Copilot CLI. It reads the project's `GEMINI.md` files itself."""

from pathlib import Path
from typing import Any

from gemmamem.hosts.description import (
    COMPACT,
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


def _folder() -> Path:
    return folder_from_env("COPILOT_HOME", ".copilot")


def _own_files(project: Project) -> list[Path]:
    shared = [project.root / ".github/copilot-instructions.md", project.root / ".claude/CLAUDE.md"]
    nested = (path for folder in project.folders_from_root() for path in _files_of(project, folder))
    return [_folder() / "copilot-instructions.md", *shared, *nested]


def _files_of(project: Project, folder: Path) -> list[Path]:
    return [folder / name for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md")]


def _translate(event: dict[str, Any]) -> dict[str, Any]:
    """Give an event the keys that Claude Code uses.

    A subagent's start has no name. Its prompts then come with its own id as the session's.
    """
    if "hook_event_name" in event:
        return event
    agent = event.get("agentId")
    return event | {"hook_event_name": SUBAGENT, "session_id": agent, "agent_id": agent}


HOST = Host(
    name="copilot",
    title="Copilot CLI",
    program="copilot",
    folder=_folder,
    server=Server(
        lambda: _folder() / "mcp-config.json",
        entry=lambda words: {"type": "local", **command_and_args(words), "tools": ["*"]},
    ),
    hooks=Hooks(
        lambda: _folder() / "hooks" / "gemmamem.json",
        (START, PROMPT, "subagentStart", TOOL, TOOL_FAILED, COMPACT),
        layout="own list",
        flat_key="additionalContext",
        warns_by_progress=True,
    ),
    own_files=_own_files,
    rules=Rules(
        (".github/copilot-instructions.md", ".github/instructions/"),
        ("copilot-instructions.md", "instructions/"),
        (".instructions.md",),
    ),
    loaded_rule_files=lambda project, folder: [
        *files_in(project.root / ".claude/rules"),
        *files_in(project.root / ".github/instructions", ending=".instructions.md"),
        *files_in(_folder() / "instructions", ending=".instructions.md"),
    ],
    nested_files=_files_of,
    follows_imports=lambda path: path.name != "GEMINI.md",
    tool_bytes=9_900,  # It cuts at 10 KB.
    resume_keeps_opening=False,
    subagents_read_files=False,
    translate=_translate,
)
