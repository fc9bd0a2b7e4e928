"""Says where each other tool keeps its memories and its rules."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.disk.git import main_worktree
from gemmamem.disk.paths import lineage, real
from gemmamem.errors import FileError
from gemmamem.hosts import HOSTS, rule_files
from gemmamem.hosts.description import folder_from_env
from gemmamem.project.gemini_settings import dig, read_json
from gemmamem.project.project import Project
from gemmamem.transfer.readers.codex import read_codex
from gemmamem.transfer.readers.interface import Reader
from gemmamem.transfer.readers.rules_and_topics import read_any_markdown, read_serena

_CLAUDE_KEY_LENGTH = 200
_MOST_CHATS = 200


class Location(NamedTuple):
    """A file, or a folder whose files with one of these `endings` count."""

    path: Path
    scope: str | None
    boundary: Path | None = None  # No link or import may lead out of it.
    read: Reader = read_any_markdown
    endings: tuple[str, ...] = (".md",)
    base: tuple[str, ...] = ()  # The subfolder that its rules are for.


def _project_folder_name(folder: Path) -> str:
    """Return the name under which Claude Code and Qwen Code keep a project's files.

    They are in JavaScript, where a character beyond U+FFFF counts twice.
    """
    return re.sub("[^A-Za-z0-9]", lambda sign: "--" if sign[0] > "\uffff" else "-", str(folder))


def _folders_of_project(
    project: Project, tool: str, projects: Path, tops: Sequence[Path]
) -> Iterator[Path]:
    """Yield the folders in `projects` that a tool keeps for the checkouts at `tops`."""
    for key in dict.fromkeys(map(_project_folder_name, tops)):
        folders = [projects / (key.lower() if tool == "qwen" and os.name == "nt" else key)]
        if tool == "claude" and len(key) > _CLAUDE_KEY_LENGTH:
            folders = list(projects.glob(f"{key[:_CLAUDE_KEY_LENGTH]}-*"))
        if len(folders) > 1:
            project.warn(f"Several folders in {projects} may be this project's. Name one.")
        elif folders and (other := _other_project_in(folders[0], key, tops)):
            project.warn(
                f"{project.show(folders[0] / 'memory')} is left out, since {other} has the same "
                "folder there. If its memories are this project's, import it by its path."
            )
        else:
            yield from folders


def _other_project_in(folder: Path, key: str, tops: Sequence[Path]) -> Path | None:
    """Return another project that has the same key, and has left a chat in `folder`."""
    for chat in islice(chain(folder.glob("*.jsonl"), folder.glob("chats/*.jsonl")), _MOST_CHATS):
        with suppress(OSError, ValueError), chat.open("rb") as file:
            found = re.search(rb'"cwd": ?("(?:[^"\\]|\\.)*")', file.read(limits.MIB // 4))
            for place in lineage(Path(json.loads(found[1]))) if found else ():
                if _project_folder_name(place) == key and real(place) not in tops:
                    return place
    return None


def _claude(project: Project) -> Iterator[Location]:
    home, top = HOSTS["claude"].folder(), project.repository or project.root
    # Only the user's settings count: a project's must not make us read outside it.
    with suppress(FileError):
        if isinstance(moved := dig(read_json(home / "settings.json"), "autoMemoryDirectory"), str):
            yield Location(home / os.path.expanduser(moved), "private")
    for folder in _folders_of_project(
        project, "claude", home / "projects", [main_worktree(top), top]
    ):
        yield Location(folder / "memory", "private")


def _codex(project: Project) -> Iterator[Location]:
    yield Location(HOSTS["codex"].folder() / "memories/MEMORY.md", "global", read=read_codex)


def _qwen(project: Project) -> Iterator[Location]:
    home = Path(os.path.expanduser(os.environ.get("QWEN_RUNTIME_DIR") or HOSTS["qwen"].folder()))
    yield Location(home / "memories", "global")
    tops = [project.repository or project.root]
    for folder in _folders_of_project(project, "qwen", home / "projects", tops):
        yield Location(folder / "memory", "private")
    yield Location(project.root / ".qwen/team-memory", "private", project.root)


def rules_of(project: Project, tool: str) -> Iterator[Location]:
    """Yield the tool's rule files and folders: the user's, the root's, then the subfolders'."""
    if tool in HOSTS:
        host, root = HOSTS[tool], project.root
        for name in host.rules.in_settings:
            yield Location(host.folder() / name, "global", endings=host.rules.endings)
        for folder in rule_files.folders_in_tree(project, rule_files.search(project)):
            below = folder.parts[len(root.parts) :]
            for name in host.rules.in_folder:
                yield Location(
                    folder / name, "private", root, endings=host.rules.endings, base=below
                )


def _serena(project: Project) -> Iterator[Location]:
    home = folder_from_env("SERENA_HOME", ".serena").absolute()
    yield Location(home / "memories/global", "global", read=read_serena)
    yield Location(project.root / ".serena/memories", "private", project.root, read_serena)


#: Where each tool keeps what it has remembered. Its description says where its rules are.
TOOLS: dict[str, Callable[[Project], Iterator[Location]]] = {
    "claude": _claude,
    "codex": _codex,
    "qwen": _qwen,
    "cursor": lambda _: iter(()),
    "copilot": lambda _: iter(()),
    "serena": _serena,
}
