"""Installs gemmamem in an agent by its description: the MCP server, the hooks, the tidy skill."""

import json
import os
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gemmamem import __version__
from gemmamem.disk.reading import read_bytes
from gemmamem.extras import hint
from gemmamem.hosts.description import END, SYNC_ONLY, Host, command_and_args, is_our_hook
from gemmamem.integrations.command_lines import (
    command_and_arguments,
    hook_line,
    hook_words,
    is_program,
    program,
    single_quoted,
)
from gemmamem.integrations.json_files import Edit, JsonObject, json_step, whole_json_step
from gemmamem.integrations.steps import FileStep, Options, Receipt, Step
from gemmamem.project.gemini_settings import dig, parse_json
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE, endpoint, user_file

_TIDY_SKILL = """\
---
name: tidy
description: Find outdated and repeated long-term memories. Use when the user asks to tidy them.
---
Call gemmamem's plan_tidy tool, and follow the steps that it gives.
"""

ServerEntry = dict[str, Any]


def steps(host: Host, options: Options) -> list[Step]:
    found: list[Step] = [server_step(host), hooks_step(host, options)]
    if host.has_skills:
        found.append(skill_step(host))
    return found


def notes(host: Host, project: Project, options: Options) -> list[str]:
    return [*(_extraction_notes(project, options) if host.hooks.extracts else []), *mcp_notes()]


def mcp_notes() -> list[str]:
    return [] if find_spec("mcp") else [f"The memory tools will not start yet. {hint('mcp')}"]


def _extraction_notes(project: Project, options: Options) -> list[str]:
    if not options.extract:
        return []
    settings = project.settings
    if not settings.ai_model:
        return missing_for_extraction(project)
    return [
        f"When a chat ends, what you typed and the agent's prose will go to "
        f"{settings.ai_model} at {endpoint(settings)}. A project opts out with "
        f"extract = false in {PROJECT_FILE}.",
        *missing_for_extraction(project),
    ]


def missing_for_extraction(project: Project) -> list[str]:
    """Return what the user must still set up before chats can be extracted."""
    if not project.settings.ai_model:
        file = project.show(user_file(project.home))
        return [f"No model is set, so chats go nowhere until {file} has ai_url and ai_model."]
    return [] if find_spec("openai") else [hint("ai")]


def server_step(host: Host) -> FileStep:
    """Return the step that adds our MCP server to the agent's JSON settings."""
    key, path = host.server.key, host.server.file()
    if host.as_extension:
        return _manifest_step(host)

    def add(data: JsonObject) -> None:
        data.setdefault(key, {}).setdefault("gemmamem", {}).update(server_entry(host))

    def remove(data: JsonObject, earlier: JsonObject, receipt: Receipt) -> None:
        servers = data.get(key, {})
        if not is_our_server(host, entry := servers.get("gemmamem", {}), receipt):
            return
        if theirs := restored_server(host, entry, dig(earlier, key, "gemmamem")):
            servers["gemmamem"] = theirs
        else:
            del servers["gemmamem"]
        if not servers and key not in earlier:
            del data[key]

    # Hosts keep keys and tokens in this file, and leave its mode as they find it.
    return json_step(path, add, remove)._replace(private=True)


def _manifest_step(host: Host) -> FileStep:
    """Return the step that writes the manifest of our extension, which names the MCP server."""
    key = host.server.key
    servers = {"gemmamem": server_entry(host)}
    manifest = {"name": "gemmamem", "version": __version__, key: servers}

    def is_our_manifest(data: JsonObject, receipt: Receipt) -> bool:
        has_more = data.keys() != manifest.keys() or len(data[key]) > 1
        entry = dig(data, key, "gemmamem")
        return is_our_server(host, entry, receipt) and (receipt.is_complete or not has_more)

    return whole_json_step(host.server.file(), manifest, is_our_manifest)


def server_entry(host: Host) -> ServerEntry:
    """Return our MCP server's entry, in the agent's own form."""
    return host.server.entry([*program(), "mcp"])


def is_our_server(host: Host, entry: ServerEntry, receipt: Receipt) -> bool:
    """Tell whether an `install` wrote `entry`.

    Unless the receipt says what the user had, an entry with any setting of theirs is theirs.
    """
    words = command_and_arguments(entry)
    start = words[: words.index("mcp")] if "mcp" in words else words
    if not is_program(start):
        return False
    if receipt.is_complete:
        return True
    was_installed = bool(receipt.after) or start == program() or _hooks_mention(host, start[0])
    return was_installed and _is_subset(entry, host.server.entry([*start, "mcp"]))


def _is_subset(entry: ServerEntry, current: ServerEntry) -> bool:
    """Tell whether `current` holds all that `entry` does.

    An earlier release may have written fewer settings, or fewer items in a list.
    """
    for key, value in entry.items():
        wanted = current.get(key)
        if isinstance(value, list) and isinstance(wanted, list):
            if any(item not in wanted for item in value):
                return False
        elif value != wanted:
            return False
    return True


def _hooks_mention(host: Host, path: str) -> bool:
    hooks = read_bytes(host.hooks.file())
    spelled = json.dumps(path, ensure_ascii=False)[1:-1]
    return spelled in (hooks or b"").decode(errors="replace")


def restored_server(
    host: Host, entry: ServerEntry, earlier: Mapping[str, Any] | None
) -> ServerEntry:
    """Return our `entry` with the `earlier` values of the keys that we set, or {} if it is new."""
    if not earlier:
        return {}
    keys = server_entry(host).keys()
    theirs = {key: value for key, value in entry.items() if key not in keys}
    return {key: value for key, value in earlier.items() if key in keys or key in theirs} | theirs


def hooks_step(host: Host, options: Options) -> FileStep:
    """Return the step that adds our hook for each event.

    Our hooks replace those by which the user called us before.
    """
    if host.hooks.layout == "own list":
        return _hook_list_step(host)
    path, events = host.hooks.file(), host.hooks.events

    def add(data: JsonObject) -> None:
        hooks = data.setdefault("hooks", {})
        wanted = dict.fromkeys(events, _hook_entry(host)) | _end_hook(
            host, options, hooks.get(END, [])
        )
        for event, hook in wanted.items():
            ours = {"hooks": [hook]}
            if ours not in (groups := hooks.get(event, [])):
                others = (_group_without(group, _hooks_calling_us(host, group)) for group in groups)
                hooks[event] = [*(group for group in others if group is not None), ours]

    def remove(data: JsonObject, earlier: JsonObject, receipt: Receipt) -> None:
        hooks = data.get("hooks", {})
        for event in (*events, END):
            groups = hooks.get(event, [])
            others = (
                _group_without(group, _installed_hooks(host, group, receipt)) for group in groups
            )
            if (kept := [group for group in others if group is not None]) != groups:
                hooks[event] = _restored_groups(host, kept, dig(earlier, "hooks", event) or [])
                if not hooks[event]:
                    del hooks[event]
                if not hooks:
                    del data["hooks"]

    if host.hooks.layout == "list":
        return _plain_list_step(path, add, remove)
    step = json_step(path, add, remove)

    def remove_with_file(text: str, receipt: Receipt) -> str:
        rest = step.remove(text, receipt)
        return rest if parse_json(rest, path) else ""

    return step._replace(remove=remove_with_file) if host.as_extension else step


def _plain_list_step(
    path: Path, add: Edit, remove: Callable[[JsonObject, JsonObject, Receipt], None]
) -> FileStep:
    """Return the step for plain lists of hooks, which `add` and `remove` see as groups of one."""

    def grouped(data: JsonObject) -> JsonObject:
        lists = data.get("hooks", {}).items()
        return {"hooks": {event: [{"hooks": [hook]} for hook in hooks] for event, hooks in lists}}

    def ungrouped(data: JsonObject) -> JsonObject:
        lists = data.get("hooks", {}).items()
        return {event: [h for group in groups for h in group["hooks"]] for event, groups in lists}

    def add_to_lists(data: JsonObject) -> None:
        add(groups := grouped(data))
        data.setdefault("version", 1)
        data["hooks"] = ungrouped(groups)

    def remove_from_lists(data: JsonObject, earlier: JsonObject, receipt: Receipt) -> None:
        remove(groups := grouped(data), grouped(earlier), receipt)
        if groups != grouped(data):
            data["hooks"] = ungrouped(groups)
            for key in () if data["hooks"] else {"hooks", "version"} - earlier.keys():
                data.pop(key, None)

    return json_step(path, add_to_lists, remove_from_lists)


def _hook_list_step(host: Host) -> FileStep:
    """Return the step for an agent that takes a plain list of hooks, in a file of ours."""

    def is_ours(data: JsonObject, receipt: Receipt) -> bool:
        hooks = [hook for listed in data.get("hooks", {}).values() for hook in listed]
        installed = _installed_hooks(host, {"hooks": hooks}, receipt)
        return bool(installed) and (receipt.is_complete or installed == hooks)

    hooks = {event: [_hook_entry(host)] for event in host.hooks.events}
    return whole_json_step(host.hooks.file(), {"version": 1, "hooks": hooks}, is_ours)


def _hook_entry(host: Host, *more: str) -> JsonObject:
    """Return the entry of a hook that calls us, and that never fails.

    An exit code of 2 or 127, as from a program that was removed, would block the prompt.
    """
    words = [*program(), "hook", host.name, *more]
    runs: JsonObject = {"command": hook_line(["hook", host.name, *more])}
    if os.name == "nt" and host.hooks.on_windows == "no shell":
        runs = command_and_args(words)
    elif os.name == "nt":
        runs = {"command": f"& {' '.join(map(single_quoted, words))}; exit 0"}
        if host.hooks.on_windows == "named powershell":
            runs["shell"] = "powershell"
    return {"type": "command", **runs, "timeout": host.hooks.timeout, **host.hooks.options}


def _end_hook(host: Host, options: Options, groups: list[JsonObject]) -> dict[str, JsonObject]:
    """Return the hook for a chat's end, by its event, or {} if none is needed.

    A hook that extracts, once asked for, is kept up to date.
    """
    hooks = [hook for group in groups for hook in _hooks_calling_us(host, group)]
    extracts_already = any(SYNC_ONLY not in hook_words(hook) for hook in hooks)
    if extracts_already or (options.extract and host.hooks.extracts):
        return {END: _hook_entry(host)}
    return {END: _hook_entry(host, SYNC_ONLY)} if host.hooks.syncs else {}


def _hooks_calling_us(host: Host, group: JsonObject) -> list[JsonObject]:
    return [hook for hook in group.get("hooks", []) if is_our_hook(hook, host.name)]


def _installed_hooks(host: Host, group: JsonObject, receipt: Receipt) -> list[JsonObject]:
    """Return the hooks that an `install` wrote.

    Unless the receipt says what the user had, a hook with any setting of theirs is theirs.
    """

    def is_installed(hook: JsonObject) -> bool:
        command = str(hook["command"])
        start = [word for word in hook_words(hook) if word != SYNC_ONLY][:-2]
        is_our_form = "args" in hook or command.endswith((" || true", "; exit 0"))
        if not (is_our_form and is_program(start)):
            return False
        ours = _hook_entry(host) | {"command": command}
        if "args" in ours:
            ours["args"] = hook.get("args")
        return receipt.is_complete or (len(group) == 1 and hook.items() <= ours.items())

    return list(filter(is_installed, _hooks_calling_us(host, group)))


def _group_without(group: JsonObject, hooks: list[JsonObject]) -> JsonObject | None:
    """Return the group less these hooks, or None if they were all that it had."""
    if not hooks:
        return group
    rest = [hook for hook in group["hooks"] if hook not in hooks]
    return group | {"hooks": rest} if rest else None


def _restored_groups(
    host: Host, groups: list[JsonObject], earlier: list[JsonObject]
) -> list[JsonObject]:
    """Return an event's `groups` with the hooks of the `earlier` ones that ours had replaced."""
    present = [hook for group in groups for hook in group.get("hooks", [])]
    groups = groups.copy()
    for position, group in enumerate(earlier):
        if replaced := [hook for hook in _hooks_calling_us(host, group) if hook not in present]:
            if (rest := _group_without(group, replaced)) and rest in groups:
                groups[groups.index(rest)] = group
            else:
                groups.insert(position, group | {"hooks": replaced})
    return groups


def skill_step(host: Host) -> FileStep:
    """Return the step that writes the tidy skill, unless the user has one with that name."""

    def remove(text: str, receipt: Receipt) -> str:
        return (receipt.before or "") if text == _TIDY_SKILL else text

    def add(text: str) -> str:
        return _TIDY_SKILL if not text or "gemmamem's plan_tidy" in text else text

    path = host.folder() / "skills" / "tidy" / "SKILL.md"
    return FileStep(path, add, remove)
