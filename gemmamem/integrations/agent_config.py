"""Sets an agent up from its description: the MCP entry, the hooks and the tidy skill."""

import json
import os
import shlex
from importlib.util import find_spec
from typing import Any

from gemmamem.agents.hosts.description import END, Host, is_our_hook
from gemmamem.extras import hint
from gemmamem.integrations.json_files import json_step
from gemmamem.integrations.steps import FileStep, Options, Step, own_file, program
from gemmamem.places.project import Project
from gemmamem.places.settings import PROJECT_FILE, endpoint, user_file

_TIDY_SKILL = """\
---
name: tidy
description: Find outdated and repeated long-term memories. Use when the user asks to tidy them.
---
Call gemmamem's plan_tidy tool, and follow the steps that it gives.
"""


def steps(host: Host, options: Options) -> list[Step]:
    found = [server_step(host)]
    if host.hooks and host.hooks.file() == host.server.file():
        found = [_in_turn(found[0], hooks_step(host, options))]
    elif host.hooks:
        found.append(hooks_step(host, options))
    return [*found, tidy_skill(host)] if host.has_skills else [*found]


def notes(host: Host, project: Project, options: Options) -> list[str]:
    extracts = host.hooks and host.hooks.extracts
    return [*(extraction_notes(project, options) if extracts else []), *mcp_notes()]


def _in_turn(first: FileStep, second: FileStep) -> FileStep:
    """A file has one receipt, so it is changed in one step."""
    return first._replace(
        add=lambda text: second.add(first.add(text)),
        remove=lambda text: first.remove(second.remove(text)),
    )


def server(host: Host) -> dict[str, Any]:
    return host.server.entry([*program(), "mcp"])


def server_step(host: Host) -> FileStep:
    key = host.server.key

    def add(data: dict[str, Any]) -> None:
        data.setdefault(key, {}).setdefault("gemmamem", {}).update(server(host))

    def remove(data: dict[str, Any]) -> None:
        data.get(key, {}).pop("gemmamem", None)

    # Hosts keep keys and tokens in this file, and leave its mode as they find it.
    return json_step(host.server.file(), add, remove)._replace(private=True)


def hook(host: Host) -> dict[str, Any]:
    """An exit code of 2 or 127, as from a program that was removed, would block the prompt."""
    assert host.hooks
    words = [*program(), "hook", host.name]
    command = f"{shlex.join(words)} || true"
    if os.name == "nt" and host.hooks.powershell:
        command = "& " + " ".join("'" + w.replace("'", "''") + "'" for w in words) + "; exit 0"
    entry = {"type": "command", "command": command, "timeout": host.hooks.timeout}
    return entry | dict(host.hooks.options)


def hooks_step(host: Host, options: Options) -> FileStep:
    """Add our hook for each event: in a file of our own, or beside the user's hooks."""
    assert host.hooks
    path, events = host.hooks.file(), list(host.hooks.events)
    if options.extract and host.hooks.extracts:
        events.append(END)
    if host.hooks.layout == "list":
        content = {"version": 1, "hooks": {event: [hook(host)] for event in events}}
        return own_file(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")

    def add(data: dict[str, Any]) -> None:
        hooks = data.setdefault("hooks", {})
        for event in events:
            if (group := {"hooks": [hook(host)]}) not in hooks.get(event, []):
                _strip(hooks, event, host.name)
                hooks.setdefault(event, []).append(group)

    def remove(data: dict[str, Any]) -> None:
        if hooks := data.get("hooks"):
            for event in list(hooks):
                _strip(hooks, event, host.name)
            if not hooks:
                del data["hooks"]

    return json_step(path, add, remove)


def _strip(hooks: dict[str, Any], event: str, host: str) -> None:
    def is_ours(hook: dict[str, Any]) -> bool:
        return is_our_hook(hook, host)

    groups = hooks.get(event, [])
    for group in [group for group in groups if any(map(is_ours, group.get("hooks", [])))]:
        group["hooks"] = [hook for hook in group["hooks"] if not is_ours(hook)]
        if not group["hooks"]:
            groups.remove(group)
        if not groups:
            del hooks[event]


def tidy_skill(host: Host) -> FileStep:
    """A skill of the user's own with that name stays."""

    def add(text: str) -> str:
        return _TIDY_SKILL if not text or "gemmamem's plan_tidy" in text else text

    path = host.folder() / "skills" / "tidy" / "SKILL.md"
    return FileStep(path, add, lambda text: "" if text == _TIDY_SKILL else text)


def mcp_notes() -> list[str]:
    return [] if find_spec("mcp") else [f"The memory tools will not start yet. {hint('mcp')}"]


def missing_for_extraction(project: Project) -> list[str]:
    if not project.settings.ai_model:
        file = project.show(user_file(project.home))
        return [f"No model is set, so chats go nowhere until {file} has ai_url and ai_model."]
    return [] if find_spec("openai") else [hint("ai")]


def extraction_notes(project: Project, options: Options) -> list[str]:
    if not options.extract:
        return []
    settings = project.settings
    if not settings.ai_model:
        return missing_for_extraction(project)
    return [
        f"When a chat ends, what you typed and the assistant's prose will go to "
        f"{settings.ai_model} at {endpoint(settings)}. A project opts out with "
        f"extract = false in {PROJECT_FILE}.",
        *missing_for_extraction(project),
    ]
