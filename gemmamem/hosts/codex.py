"""Describes Codex."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem import limits
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.hosts.description import (
    PROMPT,
    START,
    SUBAGENT,
    TOOL,
    Hooks,
    Host,
    Rules,
    Server,
    command_and_args,
    folder_from_env,
    utf8_length,
)
from gemmamem.markdown.lines import BOM
from gemmamem.project.gemini_settings import dig
from gemmamem.project.project import Project
from gemmamem.project.settings import VARIABLES

#: Codex hands a server only the variables that are named.
_VARIABLES = (
    "GEMINI_CLI_HOME",
    "SSH_AUTH_SOCK",
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "HF_ENDPOINT",
    *VARIABLES.values(),
)


def _folder() -> Path:
    return folder_from_env("CODEX_HOME", ".codex")


def _read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads((read_text(path) or "").removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not valid TOML: {error}.") from None


def config() -> dict[str, Any]:
    return _read_toml(HOST.server.file())


def _own_files(project: Project) -> list[Path]:
    """Return the files that Codex loads itself. In each folder, an override hides `AGENTS.md`."""
    found, names = [], ["AGENTS.override.md", "AGENTS.md"]
    fallbacks = _setting(project, "project_doc_fallback_filenames")
    fallbacks = list(map(str, fallbacks)) if isinstance(fallbacks, list) else []
    for folder in (_folder(), *project.folders_from_root()):
        for name in names if folder == _folder() else [*names, *fallbacks]:
            if (folder / name).is_file():
                found.append(folder / name)
                break
    return found


def _setting(project: Project, key: str) -> Any:
    """Return the nearest value. Codex reads a project's config only if that is marked trusted."""
    with suppress(FileError):
        folders = project.folders_from_root() if _trust_level(project) == "trusted" else []
        configs = [config(), *(_read_toml(folder / ".codex/config.toml") for folder in folders)]
        return next((each[key] for each in reversed(configs) if key in each), None)
    return None


def _read_limit(project: Project) -> int:
    limit = _setting(project, "project_doc_max_bytes")
    return limit if isinstance(limit, int) else limits.CODEX_READS_BYTES


def _trust_level(project: Project) -> object:
    projects = config().get("projects")
    levels = (
        dig(projects, str(folder), "trust_level") for folder in project.folders_from_root()[::-1]
    )
    return next(filter(None, levels), None)


HOST = Host(
    name="codex",
    title="Codex",
    program="codex",
    folder=_folder,
    server=Server(
        lambda: _folder() / "config.toml",
        "mcp_servers",
        lambda words: command_and_args(words) | {"env_vars": list(_VARIABLES)},
        _read_toml,
    ),
    hooks=Hooks(
        lambda: _folder() / "hooks.json",
        (START, PROMPT, SUBAGENT, TOOL),
        # Codex cuts the middle out of more than 10,000 bytes, unless the hook lifts that limit.
        options={"additionalContextLimit": 0},
    ),
    own_files=_own_files,
    rules=Rules(("AGENTS.md",), ("AGENTS.md",)),
    read_limit=_read_limit,
    trust_rule=lambda project: _trust_level(project) != "untrusted",
    length=utf8_length,
)
