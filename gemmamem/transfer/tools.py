"""Where each tool keeps its memories, for one project and for its user."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from gemmamem.places.private import main_worktree
from gemmamem.places.project import Project
from gemmamem.transfer.readers.any_markdown import read_any_markdown
from gemmamem.transfer.readers.codex import read_codex
from gemmamem.transfer.readers.interface import Reader
from gemmamem.transfer.readers.topics import read_serena

_CLAUDE_KEY_LENGTH = 200


class Place(NamedTuple):
    """A file, or a folder whose files with one of these `endings` count."""

    path: Path
    scope: str | None
    boundary: Path | None = None  # No link or import may lead out of it.
    read: Reader = read_any_markdown
    endings: tuple[str, ...] = (".md",)


def _home(variable: str, name: str) -> Path:
    return Path(os.path.abspath(os.environ.get(variable) or Path.home() / name))


def _key(folder: Path) -> str:
    """The tools are in JavaScript, where a character beyond U+FFFF counts twice."""
    return re.sub("[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", str(folder))


def _of_user(home: Path, *names: str) -> Iterator[Place]:
    return (Place(home / name, "global") for name in names)


def _of_project(project: Project, *names: str) -> Iterator[Place]:
    return (Place(project.root / name, "private", project.root) for name in names)


def _claude(project: Project) -> Iterator[Place]:
    home = _home("CLAUDE_CONFIG_DIR", ".claude")
    yield from _of_user(home, "CLAUDE.md", "rules")
    top = project.repository or project.root
    for key in dict.fromkeys(map(_key, (main_worktree(top), top))):
        folders = [home / "projects" / key]
        if len(key) > _CLAUDE_KEY_LENGTH:
            folders = list((home / "projects").glob(f"{key[:_CLAUDE_KEY_LENGTH]}-*"))
        if len(folders) == 1:
            yield Place(folders[0] / "memory", "private")
        elif folders:
            project.warn(f"Several folders in {home / 'projects'} may be this project's. Name one.")
    yield from _of_project(
        project, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules"
    )


def _codex(project: Project) -> Iterator[Place]:
    home = _home("CODEX_HOME", ".codex")
    yield from _of_user(home, "AGENTS.md")
    yield Place(home / "memories/MEMORY.md", "global", read=read_codex)


def _qwen(project: Project) -> Iterator[Place]:
    home = _home("QWEN_HOME", ".qwen")
    yield from _of_user(home, "QWEN.md", "memories")
    key = _key(project.repository or project.root)
    yield Place(home / "projects" / (key.lower() if os.name == "nt" else key) / "memory", "private")
    yield from _of_project(
        project, "QWEN.md", ".qwen/QWEN.local.md", ".qwen/rules", ".qwen/team-memory"
    )


def _cursor(project: Project) -> Iterator[Place]:
    for place in _of_project(project, ".cursorrules", ".cursor/rules"):
        yield place._replace(endings=(".mdc", ".md"))


def _copilot(project: Project) -> Iterator[Place]:
    yield from _of_user(_home("COPILOT_HOME", ".copilot"), "copilot-instructions.md")
    for place in _of_project(project, ".github/copilot-instructions.md", ".github/instructions"):
        yield place._replace(endings=(".instructions.md",))


def _serena(project: Project) -> Iterator[Place]:
    yield Place(_home("SERENA_HOME", ".serena") / "memories/global", "global", read=read_serena)
    yield Place(project.root / ".serena/memories", "private", project.root, read_serena)


TOOLS: dict[str, Callable[[Project], Iterator[Place]]] = {
    "claude": _claude,
    "codex": _codex,
    "qwen": _qwen,
    "cursor": _cursor,
    "copilot": _copilot,
    "serena": _serena,
}
