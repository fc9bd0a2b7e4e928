"""Sets an agent up from its description: the MCP entry, the hooks and the tidy skill."""

from importlib.util import find_spec

from gemmamem import __version__
from gemmamem.agents.hosts.description import Host
from gemmamem.extras import hint
from gemmamem.integrations import server_entry
from gemmamem.integrations.hook_entries import hooks_step
from gemmamem.integrations.json_files import Data, json_step, own_json
from gemmamem.integrations.receipts import Receipt
from gemmamem.integrations.steps import FileStep, Options, Step
from gemmamem.places.gemini_settings import dig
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


def server_step(host: Host) -> FileStep:
    key, path = host.server.key, host.server.file()
    if host.as_extension:
        return _manifest_step(host)

    def add(data: Data) -> None:
        data.setdefault(key, {}).setdefault("gemmamem", {}).update(server_entry.ours(host))

    def remove(data: Data, earlier: Data, receipt: Receipt) -> None:
        servers = data.get(key, {})
        if not server_entry.is_ours(host, entry := servers.get("gemmamem", {}), receipt):
            return
        if theirs := server_entry.given_back(host, entry, dig(earlier, key, "gemmamem")):
            servers["gemmamem"] = theirs
        else:
            del servers["gemmamem"]
        if not servers and key not in earlier:
            del data[key]

    # Hosts keep keys and tokens in this file, and leave its mode as they find it.
    return json_step(path, add, remove)._replace(private=True)


def _manifest_step(host: Host) -> FileStep:
    key = host.server.key
    servers = {"gemmamem": server_entry.ours(host)}
    manifest = {"name": "gemmamem", "version": __version__, key: servers}

    def is_ours(data: Data, receipt: Receipt) -> bool:
        has_more = data.keys() != manifest.keys() or len(data[key]) > 1
        entry = dig(data, key, "gemmamem")
        return server_entry.is_ours(host, entry, receipt) and (receipt.is_complete or not has_more)

    return own_json(host.server.file(), manifest, is_ours)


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
