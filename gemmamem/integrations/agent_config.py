"""Sets an agent up from its description: the MCP entry, the hooks and the tidy skill."""

import json
import os
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gemmamem import __version__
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
    found: list[Step] = [server_step(host)]
    if host.hooks:
        found.append(hooks_step(host, options))
    if host.has_skills:
        found.append(tidy_skill(host))
    return found


def notes(host: Host, project: Project, options: Options) -> list[str]:
    extracts = host.hooks and host.hooks.extracts
    return [*(extraction_notes(project, options) if extracts else []), *mcp_notes()]


def server(host: Host) -> dict[str, Any]:
    return host.server.entry([*program(), "mcp"])


def server_step(host: Host) -> FileStep:
    key = host.server.key
    if host.as_extension:
        manifest = {"name": "gemmamem", "version": __version__, key: {"gemmamem": server(host)}}
        return _own_json(host.server.file(), manifest)

    def add(data: dict[str, Any]) -> None:
        data.setdefault(key, {}).setdefault("gemmamem", {}).update(server(host))

    def remove(data: dict[str, Any]) -> None:
        data.get(key, {}).pop("gemmamem", None)

    # Hosts keep keys and tokens in this file, and leave its mode as they find it.
    return json_step(host.server.file(), add, remove)._replace(private=True)


def _own_json(path: Path, data: object) -> FileStep:
    return own_file(path, json.dumps(data, indent=2, ensure_ascii=False) + "\n")


def _hook(host: Host) -> dict[str, Any]:
    """An exit code of 2 or 127, as from a program that was removed, would block the prompt."""
    assert host.hooks
    words = [*program(), "hook", host.name]
    command = f"{shlex.join(words)} || true"
    if os.name == "nt" and host.hooks.powershell:
        command = "& " + " ".join("'" + w.replace("'", "''") + "'" for w in words) + "; exit 0"
    entry = {"type": "command", "command": command, "timeout": host.hooks.timeout}
    return entry | dict(host.hooks.options)


def hooks_step(host: Host, options: Options) -> FileStep:
    """Add our hook for each event. One for a chat's end, once asked for, is kept up to date."""
    assert host.hooks
    path, events = host.hooks.file(), host.hooks.events
    extracts = options.extract and host.hooks.extracts
    if host.hooks.layout == "list":
        return _own_json(path, {"version": 1, "hooks": {event: [_hook(host)] for event in events}})

    def add(data: dict[str, Any]) -> None:
        hooks = data.setdefault("hooks", {})
        at_end = extracts or _groups_with_ours(hooks, END, host.name)
        for event in [*events, END] if at_end else events:
            if (group := {"hooks": [_hook(host)]}) not in hooks.get(event, []):
                _strip(hooks, event, host.name)
                hooks.setdefault(event, []).append(group)

    def remove(data: dict[str, Any]) -> None:
        if hooks := data.get("hooks"):
            for event in list(hooks):
                _strip(hooks, event, host.name)
            if not hooks:
                del data["hooks"]

    step = json_step(path, add, remove)
    return step._replace(remove=lambda _: "") if host.as_extension else step


def _groups_with_ours(hooks: dict[str, Any], event: str, host: str) -> list[dict[str, Any]]:
    groups = hooks.get(event, [])
    return [g for g in groups if any(is_our_hook(hook, host) for hook in g.get("hooks", []))]


def _strip(hooks: dict[str, Any], event: str, host: str) -> None:
    for group in _groups_with_ours(hooks, event, host):
        group["hooks"] = [hook for hook in group["hooks"] if not is_our_hook(hook, host)]
        if not group["hooks"]:
            hooks[event].remove(group)
        if not hooks[event]:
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
