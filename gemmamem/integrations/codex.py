"""Codex: an MCP server in `config.toml`, and hooks in `hooks.json`."""

import re
import tomllib

import tomlkit

from gemmamem.agents.hosts import codex_home
from gemmamem.errors import FileError
from gemmamem.integrations.agent_config import hooks_step, mcp_notes, server, tidy_skill
from gemmamem.integrations.steps import FileStep, Options, Step
from gemmamem.places.gemini_settings import dig
from gemmamem.places.project import Project
from gemmamem.text.lines import BOM, line_ending, split_lines, with_paragraph

#: A header, and each setting below it. Comments after the last one belong to the next table.
_OUR_TABLES = re.compile(
    r"(?:^\r?\n)?^\[mcp_servers\.gemmamem(?:\..*)?\].*\n?"
    r"(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#\[].*\n?)*",
    re.MULTILINE,
)


def steps(project: Project, options: Options) -> list[Step]:
    path = codex_home() / "config.toml"
    # Codex hands a server only the variables that are named.
    wanted = server() | {"env_vars": ["GEMINI_CLI_HOME"]}

    def current(text: str) -> dict[str, object]:
        try:
            return dict(dig(tomllib.loads(text.removeprefix(BOM)), "mcp_servers", "gemmamem") or {})
        except (ValueError, TypeError) as error:
            raise FileError(path, f"is not valid TOML, or would not be: {error}.") from None

    def remove(text: str) -> str:
        if not current(text):
            return text
        new = _OUR_TABLES.sub("", text)
        if current(new):
            raise FileError(
                path, "has mcp_servers.gemmamem in a form of its own. Remove it yourself."
            )
        return new

    def add(text: str) -> str:
        old = current(text)
        if old | wanted == old:
            return text
        ending = line_ending(split_lines(text))
        table = tomlkit.dumps({"mcp_servers": {"gemmamem": old | wanted}}).replace("\n", ending)
        new = with_paragraph(remove(text), table, ending)
        current(new)
        return new

    timeouts = {"SessionStart": 10, "UserPromptSubmit": 10}
    return [
        FileStep(path, add, remove),
        hooks_step(codex_home() / "hooks.json", "codex", timeouts),
        tidy_skill(codex_home() / "skills"),
    ]


def notes(project: Project, options: Options) -> list[str]:
    return ["Codex runs new hooks only once you have reviewed them: open /hooks.", *mcp_notes()]
