"""What each agent trusts, and what it reads by itself."""

import os
from pathlib import Path

from gemmamem.disk.paths import is_inside, real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.places.gemini_settings import dig, read_json
from gemmamem.places.project import Project


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def trusts(host: str, project: Project) -> bool:
    """Tell whether the host trusts the folder. Claude Code does, or it would run no hook."""
    try:
        return {"gemini": _gemini_trusts, "codex": _codex_trusts}.get(host, bool)(project)
    except (FileError, ValueError):
        return False


def _gemini_trusts(project: Project) -> bool:
    told = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if told == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    home = project.home.gemini
    checked = dig(read_json(home / "settings.json"), "security", "folderTrust", "enabled")
    if told == "true" or checked is False:
        return True
    file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json"
    rules = dict(read_json(Path(file)))
    for path in sorted(rules, key=len, reverse=True):
        folder = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if is_inside(project.folder, real(folder)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _codex_trusts(project: Project) -> bool:
    import tomllib

    config = tomllib.loads(read_text(codex_home() / "config.toml") or "")
    levels = (dig(config, "projects", str(f), "trust_level") for f in project.way_down()[::-1])
    return next(filter(None, levels), None) != "untrusted"


def own_files(host: str, project: Project) -> list[Path]:
    """Return the files that the host loads as it starts, not counting their imports."""
    if host == "gemini":
        from gemmamem.places.gemini_startup import startup

        loaded = startup(project)
        return [*loaded.global_, *loaded.project, *loaded.private]
    if host == "codex":
        choices = [[f / "AGENTS.override.md", f / "AGENTS.md"] for f in project.way_down()]
        return [path for paths in choices for path in [p for p in paths if p.is_file()][:1]]
    names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    found = [f / name for f in project.way_down() for name in names if (f / name).is_file()]
    return found or [folder / "AGENTS.md" for folder in project.way_down()]
