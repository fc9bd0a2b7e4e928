"""Sets an agent up from its description: the MCP entry, the hooks and the tidy skill."""

import json
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from gemmamem import __version__
from gemmamem.agents.hosts.description import Host
from gemmamem.disk.reading import read_bytes
from gemmamem.extras import hint
from gemmamem.integrations.agents.hook_entries import hooks_step
from gemmamem.integrations.command_lines import command_and_arguments, is_program, program
from gemmamem.integrations.json_files import Data, json_step, own_json
from gemmamem.integrations.steps import FileStep, Options, Receipt, Step
from gemmamem.project.gemini_settings import dig
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE, endpoint, user_file

_TIDY_SKILL = """\
---
name: tidy
description: Find outdated and repeated long-term memories. Use when the user asks to tidy them.
---
Call gemmamem's plan_tidy tool, and follow the steps that it gives.
"""

Entry = dict[str, Any]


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


def server_step(host: Host) -> FileStep:
    key, path = host.server.key, host.server.file()
    if host.as_extension:
        return _manifest_step(host)

    def add(data: Data) -> None:
        data.setdefault(key, {}).setdefault("gemmamem", {}).update(ours(host))

    def remove(data: Data, earlier: Data, receipt: Receipt) -> None:
        servers = data.get(key, {})
        if not is_ours(host, entry := servers.get("gemmamem", {}), receipt):
            return
        if theirs := given_back(host, entry, dig(earlier, key, "gemmamem")):
            servers["gemmamem"] = theirs
        else:
            del servers["gemmamem"]
        if not servers and key not in earlier:
            del data[key]

    # Hosts keep keys and tokens in this file, and leave its mode as they find it.
    return json_step(path, add, remove)._replace(private=True)


def _manifest_step(host: Host) -> FileStep:
    key = host.server.key
    servers = {"gemmamem": ours(host)}
    manifest = {"name": "gemmamem", "version": __version__, key: servers}

    def is_our_manifest(data: Data, receipt: Receipt) -> bool:
        has_more = data.keys() != manifest.keys() or len(data[key]) > 1
        entry = dig(data, key, "gemmamem")
        return is_ours(host, entry, receipt) and (receipt.is_complete or not has_more)

    return own_json(host.server.file(), manifest, is_our_manifest)


def tidy_skill(host: Host) -> FileStep:
    """A skill of the user's own with that name stays."""

    def remove(text: str, receipt: Receipt) -> str:
        return (receipt.before or "") if text == _TIDY_SKILL else text

    def add(text: str) -> str:
        return _TIDY_SKILL if not text or "gemmamem's plan_tidy" in text else text

    path = host.folder() / "skills" / "tidy" / "SKILL.md"
    return FileStep(path, add, remove)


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


def ours(host: Host) -> Entry:
    return host.server.entry([*program(), "mcp"])


def is_ours(host: Host, entry: Entry, receipt: Receipt) -> bool:
    """Tell whether an `install` wrote `entry`.

    Unless the receipt says what the user had, an entry with any setting of theirs is theirs.
    """
    words = command_and_arguments(entry)
    start = words[: words.index("mcp")] if "mcp" in words else words
    if not is_program(start):
        return False
    if receipt.is_complete:
        return True
    was_installed = bool(receipt.after) or start == program() or _hooks_call(host, start[0])
    return was_installed and _adds_nothing(entry, host.server.entry([*start, "mcp"]))


def _adds_nothing(entry: Entry, current: Entry) -> bool:
    """An earlier release may have written fewer settings, or fewer items in a list."""
    for key, value in entry.items():
        wanted = current.get(key)
        if isinstance(value, list) and isinstance(wanted, list):
            if any(item not in wanted for item in value):
                return False
        elif value != wanted:
            return False
    return True


def _hooks_call(host: Host, path: str) -> bool:
    hooks = read_bytes(host.hooks.file()) if host.hooks else None
    spelled = json.dumps(path, ensure_ascii=False)[1:-1]
    return spelled in (hooks or b"").decode(errors="replace")


def given_back(host: Host, entry: Entry, earlier: Mapping[str, Any] | None) -> Entry:
    """Return our `entry` with the `earlier` values of the keys that we set, or {} if it is new."""
    if not earlier:
        return {}
    keys = ours(host).keys()
    theirs = {key: value for key, value in entry.items() if key not in keys}
    return {key: value for key, value in earlier.items() if key in keys or key in theirs} | theirs
