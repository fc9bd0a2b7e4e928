"""Claude Code: an MCP server and hooks, in the user's own settings."""

import os
from pathlib import Path
from typing import Any

from gemmamem.agents.hosts import claude_home
from gemmamem.integrations.agent_config import (
    extraction_notes,
    hooks_step,
    mcp_notes,
    server,
    tidy_skill,
)
from gemmamem.integrations.json_files import json_step
from gemmamem.integrations.steps import Options, Step
from gemmamem.places.project import Project


def steps(project: Project, options: Options) -> list[Step]:
    def add(data: dict[str, Any]) -> None:
        servers = data.setdefault("mcpServers", {})
        servers.setdefault("gemmamem", {}).update(type="stdio", **server())

    def remove(data: dict[str, Any]) -> None:
        data.get("mcpServers", {}).pop("gemmamem", None)

    state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    timeouts = {"SessionStart": 10, "UserPromptSubmit": 10}
    timeouts |= {"SessionEnd": 10} if options.extract else {}
    return [
        json_step(state, add, remove),
        hooks_step(claude_home() / "settings.json", "claude", timeouts),
        tidy_skill(claude_home() / "skills"),
    ]


def notes(project: Project, options: Options) -> list[str]:
    return [*extraction_notes(project, options), *mcp_notes()]
