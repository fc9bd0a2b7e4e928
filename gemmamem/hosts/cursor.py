"""Describes Cursor, from its documentation and published payloads.

It may run Claude Code's hooks beside its own. Both use one record, so nothing is given twice.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem.hosts.description import (
    COMPACT,
    PROMPT,
    START,
    TOOL,
    Hooks,
    Host,
    Rules,
    Server,
    command_and_args,
    files_in,
)

_EVENTS = {
    "sessionStart": START,
    "beforeSubmitPrompt": PROMPT,
    "postToolUse": TOOL,
    "preCompact": COMPACT,
}


def _folder() -> Path:
    return Path.home() / ".cursor"


def _server_entry(words: Sequence[str]) -> dict[str, Any]:
    """Name the project, since Cursor starts a server in the home folder."""
    return command_and_args([*words, "-C", "${workspaceFolder}"])


def _translate(event: dict[str, Any]) -> dict[str, Any]:
    """Give an event the keys that Claude Code uses."""
    name, roots = event["hook_event_name"], event.get("workspace_roots", [event.get("cwd") or "."])
    arguments = event.get("tool_input")
    with suppress(TypeError, ValueError):
        arguments = json.loads(arguments)  # type: ignore[arg-type]
    if isinstance(arguments, dict) and event.get("cwd"):
        arguments = {"cwd": event["cwd"]} | arguments
    return event | {
        "hook_event_name": _EVENTS.get(name, name),
        # With no folder open, the hook's own folder is no project. Windows has roots like /c:/src.
        "cwd": re.sub(r"^/(?=[A-Za-z]:)", "", roots[0] if roots else str(Path.home())),
        "session_id": event.get("conversation_id") or event.get("session_id"),
        "tool_input": arguments,
    }


HOST = Host(
    name="cursor",
    title="Cursor",
    program="cursor",
    folder=_folder,
    server=Server(lambda: _folder() / "mcp.json", entry=_server_entry),
    hooks=Hooks(
        lambda: _folder() / "hooks.json",
        tuple(_EVENTS),
        layout="list",
        flat_key="additional_context",
    ),
    own_files=lambda project: [folder / "AGENTS.md" for folder in project.folders_from_root()],
    rules=Rules((".cursorrules", ".cursor/rules/"), endings=(".mdc", ".md")),
    loaded_rule_files=lambda project, folder: [
        project.root / ".cursorrules",
        *files_in(folder / ".cursor/rules", ending=(".mdc", ".md")),
    ],
    nested_files=lambda project, folder: [folder / "AGENTS.md"],
    translate=_translate,
    has_skills=False,
)
