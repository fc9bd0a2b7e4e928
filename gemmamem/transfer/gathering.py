"""Reads the files of another tool or of a folder. A bad one is named and left out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gemmamem import limits
from gemmamem.disk.git import git, main_worktree, repository_of, split_at_nul
from gemmamem.disk.paths import confined, in_real_folder, is_inside, real
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError, RefusedError
from gemmamem.hosts import rule_files
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.escapes import folder_label
from gemmamem.markdown.moments import rebased
from gemmamem.markdown.stamps import Stamp
from gemmamem.model.reports import Importable, LeftOut
from gemmamem.project import discovery
from gemmamem.project.project import Project
from gemmamem.state.imports import Origin, checksum
from gemmamem.transfer.locations import TOOLS, Location, rules_of
from gemmamem.transfer.parsing import MARKDOWN, Incoming, from_note, line_count, plain_text
from gemmamem.transfer.readers.interface import InputFile, Note, Notes
from gemmamem.transfer.readers.rules_and_topics import read_any_markdown

_INDEX = "MEMORY.md"


@dataclass
class Gatherer:
    """Collects the memories in the files of tools and folders, and what had to be left out."""

    project: Project
    allow_secret: bool = False
    tracked: bool = True
    incoming: list[Incoming] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # Those that gave a memory.
    visited: set[Path] = field(default_factory=set)  # Those that could be read.
    left_out: list[LeftOut] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    _seen: set[tuple[Path, tuple[str, ...]]] = field(default_factory=set)
    _tool: str = ""
    _links: dict[Path, str] = field(default_factory=dict)  # What an index says of each file.
    _lines: int = 0
    _bytes: int = 0

    def add_tool(self, tool: str, *, rules: bool = True) -> None:
        if tool not in TOOLS:
            raise RefusedError(f"The tool must be one of {', '.join(TOOLS)}.")
        self._tool = tool
        for place in (*(rules_of(self.project, tool) if rules else ()), *TOOLS[tool](self.project)):
            self.add(place)

    def add_folder(self, folder: Path) -> None:
        root = self.project.root
        inside = _lies_in_project(self.project, folder)
        scope = "private" if belongs_to_project(self.project, folder) else None
        self.add(Location(folder, scope, root if inside else real(folder), endings=MARKDOWN))

    def add(self, place: Location) -> None:
        """Read the files of `place`, an index before the others."""
        labels = [folder_label(place.base)] if place.base else []
        for path in sorted(self._files(place), key=lambda path: path != place.path / _INDEX):
            self._add_file(place, path, labels)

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
            is_side_note = not above and _is_side_note(place.path, path)
            text = self._text(target, name)
            found = place.read(InputFile(text, name, path, self._roots, labels, is_side_note))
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
        if target in self._ours or (self._tool and path.name in self.project.names):
            return False
        return self.tracked or not {target, in_real_folder(path)} & self._tracked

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
        tool = self._tool or rule_files.owner_of(self.project, path)
        origin = Origin(str(path), tool, checksum(self.project, path))
        if place.base or (path.name == _INDEX and place.read is read_any_markdown):
            where = self.project.root if place.scope != "global" else self.project.root.anchor
            origin = origin._replace(loaded_in=str(where))
        self._links |= found.links
        self.visited.add(path)
        for note in (*self._in_short(path, found), *found.notes):
            try:
                member = from_note(
                    _for_folder(note, place.base), modified, allow_secret=self.allow_secret
                )
            except RefusedError as error:
                self.problems.append(f"{name}:{note.line + 1}: {error}")
                continue
            scope = "private" if own or note.of_project else place.scope
            self.incoming.append(member._replace(scope=scope, origin=origin))
        if len(self.incoming) > before and path not in self.files:
            self.files.append(path)
        self.left_out += [replace(part, file=name) for part in found.left_out]

    def _in_short(self, path: Path, found: Notes) -> Iterator[Note]:
        """Yield the gist of a file that goes to the archive, if its tool always had that loaded."""
        is_archived = found.notes and all(note.archived for note in found.notes)
        if is_archived and (found.is_standing or path in self._links):
            gist = max(found.gist, self._links.get(path, ""), key=len)
            entry = Entry.from_fact(gist, Stamp(category=found.notes[0].entry.stamp.category))
            if gist and entry.key != found.notes[0].entry.key:
                yield Note(0, entry)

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


def _is_side_note(folder: Path, path: Path) -> bool:
    """Tell whether a tool opens `path` only on request, since it loads the folder's index."""
    has_index = path != folder and os.path.isfile(folder / _INDEX)
    return has_index and path.name != _INDEX and path.parent.name != "pinned"


def _for_folder(note: Note, base: Sequence[str]) -> Note:
    """Give the rule of a subfolder a `when` from the root, where its memory will be."""
    if not base:
        return note
    entry = note.entry.restamped(note.entry.stamp._replace(when=note.entry.stamp.when or ("/**",)))
    return note._replace(entry=rebased(entry, base, ()))


def _too_much(limit: str) -> RefusedError:
    return RefusedError(f"That is more than the limit of {limit}. Import a folder at a time.")


def _lies_in_project(project: Project, path: Path) -> bool:
    spellings = (os.path.normpath(path), in_real_folder(path), real(path))
    return project.scannable and any(is_inside(spelled, project.root) for spelled in spellings)


def belongs_to_project(project: Project, path: Path) -> bool:
    """Say whether `path` lies in any of its worktrees, or in a tool's `projects/KEY/memory`."""
    parts, top = real(path).parts, repository_of(real(path))
    if top and project.repository and main_worktree(top) == main_worktree(project.repository):
        return True
    in_tool_folder = ("projects", "memory") in zip(parts, parts[2:], strict=False)
    return _lies_in_project(project, path) or in_tool_folder


def importable(project: Project, *, tracked: bool, rules: bool) -> list[Importable]:
    """Return the tools that have memories to import, each with its files and a count."""
    found = []
    for tool in TOOLS:
        gatherer = Gatherer(project, tracked=tracked)
        try:
            gatherer.add_tool(tool, rules=rules)
        except RefusedError as error:
            project.warn(f"The memories of {tool} are not counted. {error}")
            continue
        if count := len({(member.scope, member.entry.key) for member in gatherer.incoming}):
            found.append(Importable(tool=tool, files=gatherer.files, count=count))
        else:  # No import will follow, which would name them.
            for problem in gatherer.problems:
                project.warn(f"Left out: {problem}")
    return found
