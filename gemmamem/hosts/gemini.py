"""Describes Gemini CLI. We are an extension, which it finds by its folder."""

import os
import re
import sys
from pathlib import Path

from gemmamem.disk.paths import is_inside, real
from gemmamem.hosts.description import (
    END,
    GEMINI_PROMPT,
    GEMINI_TOOL,
    START,
    Hooks,
    Host,
    Server,
)
from gemmamem.project.discovery import gemini_startup
from gemmamem.project.gemini_settings import dig, read_json
from gemmamem.project.home import Home
from gemmamem.project.project import Project


def extension_folder() -> Path:
    return Home.find().gemini / "extensions" / "gemmamem"


def syncs_by_hook() -> bool:
    """Tell whether Gemini CLI has started this server, and has our hook for a chat's end."""
    if not os.environ.get("GEMINI_CLI"):
        return False
    return bool(dig(read_json(extension_folder() / "hooks" / "hooks.json"), "hooks", END))


def _own_files(project: Project) -> list[Path]:
    loaded = gemini_startup(project)
    return [*loaded.global_, *loaded.project, *loaded.private]


def _trusts(project: Project) -> bool:
    told = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if told == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    home = project.home.gemini
    checked = dig(read_json(home / "settings.json"), "security", "folderTrust", "enabled")
    if told == "true" or checked is False:
        return True
    file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json"
    rules = read_json(Path(file))
    for path in sorted(rules, key=len, reverse=True) if isinstance(rules, dict) else ():
        folder = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if is_inside(_case_folded(project.folder), _case_folded(real(folder))):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _case_folded(path: Path) -> str:
    return str(path).lower() if sys.platform == "darwin" else str(path)


HOST = Host(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    folder=lambda: Home.find().gemini,
    # We make the folder too, so it shows nothing by itself.
    signs_of_use=("settings.json", "installation_id", "projects.json", "trustedFolders.json"),
    server=Server(lambda: extension_folder() / "gemini-extension.json"),
    hooks=Hooks(
        lambda: extension_folder() / "hooks" / "hooks.json",
        (START, GEMINI_PROMPT, GEMINI_TOOL),
        timeout=10_000,
        extracts=True,
        syncs=True,
    ),
    as_extension=True,
    has_skills=False,  # /tidy is the server's prompt.
    own_files=_own_files,
    nested_files=lambda project, folder: [folder / name for name in project.names],
    follows_imports=lambda _: True,
    trust_rule=_trusts,
    cap=lambda: sys.maxsize,  # It would load these memories whole, if it knew of their files.
    needs_rules=False,
    # Headless, it takes any @word in the opening for a file to inline.
    guard_opening=lambda text: re.sub(r"(?<!\\)@", r"\\@", text),
    escapes_angles=True,
    resume_keeps_opening=False,
    joins_opening_to_prompt=True,
    compression_mark=b"<state_snapshot>",
)
