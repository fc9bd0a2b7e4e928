"""The settings that Gemini CLI, Claude Code and Codex have in common."""

import os
import shlex
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gemmamem.extras import hint
from gemmamem.integrations.json_files import json_step
from gemmamem.integrations.steps import FileStep, Options, program
from gemmamem.places.project import Project
from gemmamem.places.settings import PROJECT_FILE, endpoint, user_file

_TIDY_SKILL = """\
---
name: tidy
description: Find outdated and repeated long-term memories. Use when the user asks to tidy them.
---
Call gemmamem's plan_tidy tool, and follow the steps that it gives.
"""


def server() -> dict[str, Any]:
    command, *arguments = program()
    return {"command": command, "args": [*arguments, "mcp"]}


def hook_group(host: str, timeout: int) -> dict[str, Any]:
    """An exit code of 2 or 127, as from a program that was removed, would block the prompt."""
    words = [*program(), "hook", host]
    command = f"{shlex.join(words)} || true"
    if os.name == "nt" and host != "claude":  # Gemini CLI and Codex run hooks in PowerShell.
        command = "& " + " ".join("'" + w.replace("'", "''") + "'" for w in words) + "; exit 0"
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def hooks_step(path: Path, host: str, timeouts: Mapping[str, int]) -> FileStep:
    """Add our hook for each event to a file of the user's, beside their own hooks."""

    def add(data: dict[str, Any]) -> None:
        hooks = data.setdefault("hooks", {})
        for event, timeout in timeouts.items():
            if (group := hook_group(host, timeout)) not in hooks.get(event, []):
                _strip(hooks, event, host)
                hooks.setdefault(event, []).append(group)

    def remove(data: dict[str, Any]) -> None:
        if hooks := data.get("hooks"):
            for event in list(hooks):
                _strip(hooks, event, host)
            if not hooks:
                del data["hooks"]

    return json_step(path, add, remove)


def _strip(hooks: dict[str, Any], event: str, host: str) -> None:
    def is_ours(hook: dict[str, Any]) -> bool:
        command = str(hook.get("command")).replace("'", "")
        return "gemmamem" in command and f" hook {host}" in command

    groups = hooks.get(event, [])
    for group in [group for group in groups if any(map(is_ours, group.get("hooks", [])))]:
        group["hooks"] = [hook for hook in group["hooks"] if not is_ours(hook)]
        if not group["hooks"]:
            groups.remove(group)
        if not groups:
            del hooks[event]


def tidy_skill(skills: Path) -> FileStep:
    """A skill of the user's own with that name stays."""

    def add(text: str) -> str:
        return _TIDY_SKILL if not text or "gemmamem's plan_tidy" in text else text

    return FileStep(
        skills / "tidy" / "SKILL.md", add, lambda text: "" if text == _TIDY_SKILL else text
    )


def mcp_notes() -> list[str]:
    return [] if find_spec("mcp") else [f"The memory tools will not start yet. {hint('mcp')}"]


def extraction_notes(project: Project, options: Options) -> list[str]:
    if not options.extract:
        return []
    settings = project.settings
    if not settings.ai_model:
        file = project.show(user_file(project.home))
        return [f"No model is set, so chats go nowhere until {file} has ai_url and ai_model."]
    return [
        f"When a chat ends, what you typed and the assistant's prose will go to "
        f"{settings.ai_model} at {endpoint(settings)}. A project opts out with "
        f"extract = false in {PROJECT_FILE}.",
        *([] if find_spec("openai") else [hint("ai")]),
    ]
