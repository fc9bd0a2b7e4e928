"""Describes GitHub Copilot CLI. It reads the root's `GEMINI.md` itself."""

from pathlib import Path
from typing import Any

from gemmamem.agents.hosts.description import (
    PROMPT,
    START,
    SUBAGENT,
    Hooks,
    Host,
    Server,
    command_and_args,
    files_in,
    folder_from_env,
)
from gemmamem.project.project import Project


def _folder() -> Path:
    return folder_from_env("COPILOT_HOME", ".copilot")


def _own_files(project: Project) -> list[Path]:
    names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    return [_folder() / "copilot-instructions.md", *(project.root / name for name in names)]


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
        (START, PROMPT, "subagentStart"),
        layout="list",
        flat_reply=True,
    ),
    own_files=_own_files,
    rule_files=lambda project: [
        *files_in(project.root / ".claude/rules"),
        *files_in(project.root / ".github/instructions", ending=".instructions.md"),
    ],
    subagents_read_files=False,
    translate=_translate,
)
