"""Finds and reads the files of another tool or of a folder. A bad one is named and left out."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.disk.git import git, main_worktree, repository_of, split_at_nul
from gemmamem.disk.paths import confined, is_inside, real
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError, RefusedError
from gemmamem.model.reports import Importable, LeftOut
from gemmamem.project import discovery
from gemmamem.project.project import Project
from gemmamem.transfer.parsing import MARKDOWN, Incoming, from_note, line_count, plain_text
from gemmamem.transfer.readers.codex import read_codex
from gemmamem.transfer.readers.interface import InputFile, Notes, Reader
from gemmamem.transfer.readers.rules_and_topics import read_any_markdown, read_serena

_CLAUDE_KEY_LENGTH = 200


class Location(NamedTuple):
    """A file, or a folder whose files with one of these `endings` count."""

    path: Path
    scope: str | None
    boundary: Path | None = None  # No link or import may lead out of it.
    read: Reader = read_any_markdown
    endings: tuple[str, ...] = (".md",)


def _home(variable: str, name: str) -> Path:
    return Path(os.path.abspath(os.environ.get(variable) or Path.home() / name))


def _project_folder_name(folder: Path) -> str:
    """Return the name under which Claude Code and Qwen Code keep a project's files.

    They are in JavaScript, where a character beyond U+FFFF counts twice.
    """
    return re.sub("[^A-Za-z0-9]", lambda sign: "--" if sign[0] > "\uffff" else "-", str(folder))


def _user_places(home: Path, *names: str) -> Iterator[Location]:
    return (Location(home / name, "global") for name in names)


def _project_places(project: Project, *names: str) -> Iterator[Location]:
    return (Location(project.root / name, "private", project.root) for name in names)


def _claude(project: Project) -> Iterator[Location]:
    home = _home("CLAUDE_CONFIG_DIR", ".claude")
    yield from _user_places(home, "CLAUDE.md", "rules")
    top = project.repository or project.root
    for key in dict.fromkeys(map(_project_folder_name, (main_worktree(top), top))):
        folders = [home / "projects" / key]
        if len(key) > _CLAUDE_KEY_LENGTH:
            folders = list((home / "projects").glob(f"{key[:_CLAUDE_KEY_LENGTH]}-*"))
        if len(folders) == 1:
            yield Location(folders[0] / "memory", "private")
        elif folders:
            project.warn(f"Several folders in {home / 'projects'} may be this project's. Name one.")
    yield from _project_places(
        project, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules"
    )


def _codex(project: Project) -> Iterator[Location]:
    home = _home("CODEX_HOME", ".codex")
    yield from _user_places(home, "AGENTS.md")
    yield Location(home / "memories/MEMORY.md", "global", read=read_codex)


def _qwen(project: Project) -> Iterator[Location]:
    home = _home("QWEN_HOME", ".qwen")
    yield from _user_places(home, "QWEN.md", "memories")
    key = _project_folder_name(project.repository or project.root)
    yield Location(
        home / "projects" / (key.lower() if os.name == "nt" else key) / "memory", "private"
    )
    yield from _project_places(
        project, "QWEN.md", ".qwen/QWEN.local.md", ".qwen/rules", ".qwen/team-memory"
    )


def _cursor(project: Project) -> Iterator[Location]:
    for place in _project_places(project, ".cursorrules", ".cursor/rules"):
        yield place._replace(endings=(".mdc", ".md"))


def _copilot(project: Project) -> Iterator[Location]:
    yield from _user_places(_home("COPILOT_HOME", ".copilot"), "copilot-instructions.md")
    for place in _project_places(
        project, ".github/copilot-instructions.md", ".github/instructions"
    ):
        yield place._replace(endings=(".instructions.md",))


def _serena(project: Project) -> Iterator[Location]:
    yield Location(_home("SERENA_HOME", ".serena") / "memories/global", "global", read=read_serena)
    yield Location(project.root / ".serena/memories", "private", project.root, read_serena)


TOOLS: dict[str, Callable[[Project], Iterator[Location]]] = {
    "claude": _claude,
    "codex": _codex,
    "qwen": _qwen,
    "cursor": _cursor,
    "copilot": _copilot,
    "serena": _serena,
}


@dataclass
class Gatherer:
    """Collects the memories in the files of tools and folders, and what had to be left out."""

    project: Project
    allow_secret: bool = False
    tracked: bool = True
    incoming: list[Incoming] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # Those that gave a memory.
    left_out: list[LeftOut] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    _seen: set[tuple[Path, tuple[str, ...]]] = field(default_factory=set)
    _lines: int = 0
    _bytes: int = 0

    def add_tool(self, tool: str) -> None:
        if tool not in TOOLS:
            raise RefusedError(f"The tool must be one of {', '.join(TOOLS)}.")
        for place in TOOLS[tool](self.project):
            self._add(place)

    def add_folder(self, folder: Path) -> None:
        root = self.project.root
        inside = _lies_in_project(self.project, folder)
        scope = "private" if belongs_to_project(self.project, folder) else None
        self._add(Location(folder, scope, root if inside else real(folder), endings=MARKDOWN))

    def _add(self, place: Location) -> None:
        for path in self._files(place):
            self._add_file(place, path)

    def _files(self, place: Location) -> Iterator[Path]:
        if not os.path.isdir(place.path):
            if os.path.lexists(place.path):
                yield place.path
            return
        entered: set[Path] = set()
        for top, folders, names in os.walk(place.path, onerror=self._unread, followlinks=True):
            folder = Path(top)
            try:
                target = confined(folder, place.boundary, self.project.show(folder))
            except FileError as error:
                self._unread(error)
                target = None
            if target is None or target in entered:
                folders.clear()
                continue
            entered.add(target)
            folders[:] = sorted(name for name in folders if name not in (".git", "node_modules"))
            yield from (
                folder / name for name in sorted(names) if name.lower().endswith(place.endings)
            )

    def _unread(self, error: OSError | FileError) -> None:
        self.problems.append(str(FileError.of(error)))

    def _add_file(
        self, place: Location, path: Path, labels: Sequence[str] = (), above: Sequence[Path] = ()
    ) -> None:
        name = self.project.show(path)
        try:
            target = confined(path, place.boundary, name)
            if target in above or not self._is_wanted(path, target, labels):
                return
            if len(above) > limits.IMPORT_DEPTH:
                raise FileError(name, f"is imported more than {limits.IMPORT_DEPTH} deep.")
            found = place.read(InputFile(self._text(target, name), name, path, self._roots, labels))
            self._keep(place, path, found)
        except (FileError, OSError) as error:
            self._unread(error)
            return
        for typed, conditions in found.imports:
            imported = Path(os.path.normpath(path.parent / typed))
            self._add_file(place, imported, conditions, [*above, target])

    def _is_wanted(self, path: Path, target: Path, labels: Sequence[str]) -> bool:
        if (target, ()) in self._seen or (target, tuple(labels)) in self._seen:
            return False
        self._seen.add((target, tuple(labels)))
        if len(self._seen) > limits.IMPORT_FILES:
            raise _too_much(f"{limits.IMPORT_FILES:,} files")
        if target in self._ours:
            return False
        return self.tracked or not {target, real(path.parent) / path.name} & self._tracked

    def _text(self, path: Path, name: str) -> str:
        data = read_bytes(path, name)
        if data is None:
            raise FileError(name, "is a link to nothing.")
        text = plain_text(data, name)
        self._lines += line_count(text)
        self._bytes += len(data)
        if self._lines > limits.IMPORT_NOTES or self._bytes > limits.IMPORT_NOTE_BYTES:
            raise _too_much(
                f"{limits.IMPORT_NOTES:,} lines or {limits.IMPORT_NOTE_BYTES // limits.MIB} MiB"
            )
        return text

    def _keep(self, place: Location, path: Path, found: Notes) -> None:
        name, before = self.project.show(path), len(self.incoming)
        # One's own file may link to a project's, whose text must not reach every other project.
        own = belongs_to_project(self.project, real(path))
        modified = path.stat().st_mtime
        for note in found.notes:
            try:
                member = from_note(note, modified, allow_secret=self.allow_secret)
            except RefusedError as error:
                self.problems.append(f"{name}:{note.line + 1}: {error}")
                continue
            scope = "private" if own or note.of_project else place.scope
            self.incoming.append(member._replace(scope=scope))
        if len(self.incoming) > before and path not in self.files:
            self.files.append(path)
        self.left_out += [replace(part, file=name) for part in found.left_out]

    @cached_property
    def _roots(self) -> list[Path]:
        if not self.project.scannable:  # Every project lies below the home.
            return []
        return [self.project.root, main_worktree(self.project.root)]

    @cached_property
    def _ours(self) -> set[Path]:
        """The files that gemmamem reads already, which a tool's may link to or import."""
        project = self.project
        files = [project.root / name for name in project.names]
        return set(
            map(real, [*files, *(source.path for source in discovery.global_sources(project))])
        )

    @cached_property
    def _tracked(self) -> set[Path]:
        if not (top := self.project.repository):
            return set()
        patterns = [f":(icase)*{ending}" for ending in (*MARKDOWN, ".cursorrules")]
        return {top / name for name in split_at_nul(git(top, "ls-files", "-z", "--", *patterns))}


def _too_much(limit: str) -> RefusedError:
    return RefusedError(f"That is more than the limit of {limit}. Import a folder at a time.")


def _lies_in_project(project: Project, path: Path) -> bool:
    spellings = (os.path.normpath(path), real(path.parent) / path.name, real(path))
    return project.scannable and any(is_inside(spelled, project.root) for spelled in spellings)


def belongs_to_project(project: Project, path: Path) -> bool:
    """Say whether `path` lies in any of its worktrees, or in a tool's `projects/KEY/memory`."""
    parts, top = real(path).parts, repository_of(real(path))
    if top and project.repository and main_worktree(top) == main_worktree(project.repository):
        return True
    in_tool_folder = ("projects", "memory") in zip(parts, parts[2:], strict=False)
    return _lies_in_project(project, path) or in_tool_folder


def importable(project: Project, *, tracked: bool) -> list[Importable]:
    """Return the tools that have memories to import, each with its files and a count."""
    found = []
    for tool in TOOLS:
        gatherer = Gatherer(project, tracked=tracked)
        try:
            gatherer.add_tool(tool)
        except RefusedError as error:
            project.warn(f"The memories of {tool} are not counted. {error}")
            continue
        if count := len({(member.scope, member.entry.key) for member in gatherer.incoming}):
            found.append(Importable(tool=tool, files=gatherer.files, count=count))
        else:  # No import will follow, which would name them.
            for problem in gatherer.problems:
                project.warn(f"Left out: {problem}")
    return found
