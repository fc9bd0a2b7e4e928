"""Describes Qwen Code.

What a hook says as a subagent starts does not reach it, so we have no such hook.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem import limits
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.hosts.description import (
    PROMPT,
    START,
    TOOL,
    TOOL_FAILED,
    Hooks,
    Host,
    Rules,
    Server,
    command_and_args,
    files_in,
    folder_from_env,
)
from gemmamem.project.gemini_settings import dig, read_json
from gemmamem.project.project import Project


def _folder() -> Path:
    return folder_from_env("QWEN_HOME", ".qwen")


def _extension() -> Path:
    return _folder() / "extensions" / "gemmamem"


def _file_names(project: Project) -> list[str]:
    for path in (project.folder / ".qwen" / "settings.json", _folder() / "settings.json"):
        with suppress(FileError):
            if names := dig(read_json(path), "context", "fileName"):
                return [str(name) for name in (names if isinstance(names, list) else [names])]
    return ["QWEN.md", "AGENTS.md"]


def _own_files(project: Project) -> list[Path]:
    names = _file_names(project)
    found = [
        folder / name for folder in (_folder(), *project.folders_from_root()) for name in names
    ]
    return [*found, project.root / ".qwen" / "QWEN.local.md"]


def _translate(event: dict[str, Any]) -> dict[str, Any]:
    """Put what the user typed in `prompt`, where Qwen Code may have put whole files."""
    return event | {"prompt": event.get("submitted_prompt") or event.get("prompt", "")}


def _forked_from(event: dict[str, Any]) -> object:
    """Read the parent's id from the transcript, where each copied record has it."""
    if event.get("source") != "startup" and (transcript := event.get("transcript_path")):
        with suppress(FileError):
            data = read_bytes(Path(transcript), None, limits.TRANSCRIPT_BYTES) or b""
            if found := re.search(rb'"forkedFrom":{"sessionId":"([\w-]+)"', data):
                return found[1].decode()
    return None


HOST = Host(
    name="qwen",
    title="Qwen Code",
    program="qwen",
    folder=_folder,
    server=Server(
        lambda: _extension() / "qwen-extension.json",
        # Without alwaysLoadTools, our tools hide behind a search.
        entry=lambda words: command_and_args(words) | {"alwaysLoadTools": True},
    ),
    hooks=Hooks(
        lambda: _extension() / "hooks" / "hooks.json",
        (START, PROMPT, TOOL, TOOL_FAILED),
        timeout=10_000,
        on_windows="named powershell",
    ),
    as_extension=True,
    own_files=_own_files,
    rules=Rules(("QWEN.md", ".qwen/QWEN.local.md", ".qwen/rules/"), ("QWEN.md",)),
    loaded_rule_files=lambda project, folder: files_in(project.root / ".qwen/rules"),
    follows_imports=lambda _: True,
    resume_keeps_opening=False,
    escapes_angles=True,
    forked_from=_forked_from,
    translate=_translate,
)
