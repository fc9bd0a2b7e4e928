"""Installs gemmamem in Codex: the MCP server in `config.toml`, the hooks in `hooks.json`."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from gemmamem.errors import FileError
from gemmamem.hosts.codex import HOST
from gemmamem.integrations.agents.config import (
    hooks_step,
    is_our_server,
    restored_server,
    server_entry,
    skill_step,
)
from gemmamem.integrations.steps import FileStep, Options, Receipt, Step
from gemmamem.markdown.lines import BOM, leading_bom, line_ending, split_lines, with_paragraph
from gemmamem.project.gemini_settings import dig
from gemmamem.project.project import Project

#: A header, and each setting below it. Comments after the last one belong to the next table.
_OUR_TABLES = re.compile(
    r"(?:^\r?\n)?^\[mcp_servers\.gemmamem(?:\..*)?\].*\n?"
    r"(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#\[].*\n?)*",
    re.MULTILINE,
)
#: Codex otherwise sends its first request after a second, with the tools that it has by then.
_GRACE_SETTING = "mcp_optional_startup_grace_ms"
_WAIT_LINE = f"{_GRACE_SETTING} = 0 # gemmamem: wait for the memory tools"


def steps(project: Project, options: Options) -> list[Step]:
    return [
        FileStep(HOST.server.file(), _add, _remove),
        hooks_step(HOST, options),
        skill_step(HOST),
    ]


def notes(project: Project, options: Options) -> list[str]:
    return [
        "Codex runs new hooks only once you have reviewed them: open /hooks.",
        f"Unless you had set {_GRACE_SETTING}, Codex now waits for every MCP server as it starts.",
    ]


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix(BOM))
    except ValueError as error:
        cause = f"is not valid TOML, or would not be: {error}."
        raise FileError(HOST.server.file(), cause) from None


def _entry(text: str) -> dict[str, Any]:
    config = _parsed(text)
    servers = config.get("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(servers.get("gemmamem", {}), dict):
        raise FileError(HOST.server.file(), "has an mcp_servers that is not a table of tables.")
    return dict(dig(config, "mcp_servers", "gemmamem") or {})


def _add(text: str) -> str:
    old, ending = _entry(text), line_ending(split_lines(text))
    if (entry := old | server_entry(HOST)) != old:
        text = _with_entry(_without_entry(text), entry, ending)
    if _GRACE_SETTING not in _parsed(text):
        text = leading_bom(text) + _WAIT_LINE + ending + text.removeprefix(BOM)
    return text


def _remove(text: str, receipt: Receipt) -> str:
    if is_our_server(HOST, entry := _entry(text), receipt):
        text, before = _without_entry(text), receipt.before or ""
        if theirs := restored_server(HOST, entry, _entry(before)):
            text = _with_earlier_entry(text, theirs, before)
    return re.sub(rf"{re.escape(_WAIT_LINE)}\r?\n", "", text)


def _with_earlier_entry(text: str, entry: dict[str, Any], before: str) -> str:
    """Put `entry` back, in the user's own lines and comments if they still say the same."""
    ending = line_ending(split_lines(text))
    tables = "".join(_OUR_TABLES.findall(before)).lstrip("\r\n")
    with suppress(FileError):
        if _entry(restored := with_paragraph(text, tables, ending)) == entry:
            return restored
    return _with_entry(text, entry, ending)


def _with_entry(text: str, entry: dict[str, Any], ending: str) -> str:
    document = tomlkit.parse(text.removeprefix(BOM))
    if isinstance(servers := document.get("mcp_servers"), InlineTable):
        inline = tomlkit.inline_table()  # TOML lets no header add to an inline table.
        inline.update(entry)
        servers["gemmamem"] = inline
        return leading_bom(text) + tomlkit.dumps(document)
    table = tomlkit.dumps({"mcp_servers": {"gemmamem": entry}}).replace("\n", ending)
    return with_paragraph(text, table, ending)


def _without_entry(text: str) -> str:
    if not _entry(text):
        return text
    # tomlkit would take the comments below our table with it, so it gets only the other forms.
    text = _OUR_TABLES.sub("", text)
    if _entry(text):
        document: Any = tomlkit.parse(text.removeprefix(BOM))
        del document["mcp_servers"]["gemmamem"]
        text = leading_bom(text) + tomlkit.dumps(document)
    if _entry(text):
        cause = "has mcp_servers.gemmamem in a form of its own. Remove it yourself."
        raise FileError(HOST.server.file(), cause)
    return text
