"""Describes Qwen Code.

What a hook says as a subagent starts does not reach it, so we have no such hook.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem.agents.hosts.description import (
    PROMPT,
    START,
    Hooks,
    Host,
    Server,
    command_and_args,
    files_in,
    folder_from_env,
)
from gemmamem.errors import FileError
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
    hooks=Hooks(lambda: _extension() / "hooks" / "hooks.json", (START, PROMPT), timeout=10_000),
    as_extension=True,
    own_files=_own_files,
    rule_files=lambda project: files_in(project.root / ".qwen/rules"),
    follows_imports=True,
    escapes_angles=True,
    translate=_translate,
)
