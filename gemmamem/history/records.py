"""The records of history, and which memories they can restore.

These fields, in this order, are the stored format.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.credentials import WITHHELD
from gemmamem.markdown.compare import Anchor, Copy, Revision, changed_copies
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.headings import Under, under_of
from gemmamem.markdown.lines import split_lines
from gemmamem.markdown.redaction import without_credentials
from gemmamem.model.core import Memory, Scope
from gemmamem.phrases import HEADING
from gemmamem.project.discovery import belongs, project_source
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.stores.interface import as_memory

OUTSIDE = "outside"  # The actor of a change that another program made.
ERASURES = ("delete", "clear")


class File(NamedTuple):
    """A memory file or its archive."""

    path: str  # Of the memory file, also where its archive is meant.
    scope: Scope
    root: str  # Of its project; empty for a global or private file.
    archived: bool

    @classmethod
    def of(cls, source: Source, archived: bool = False) -> "File":
        return cls(str(source.path), source.scope, str(source.boundary or ""), archived)

    @property
    def source(self) -> Source:
        return Source(Path(self.path), self.scope, None, Path(self.root) if self.root else None)

    def scope_in(self, project: Project) -> Scope | None:
        """Return the scope of a project's file as `project` sees it, or None if it is another's.

        With no repository, the root depends on where a command is run, and moves as files come.
        """
        if self.root == str(project.root):
            return self.scope
        if self.root and belongs(project, (path := Path(self.path)).parent):
            return project_source(project, path).scope
        return None

    @property
    def location(self) -> Path:
        return self.source.archive if self.archived else self.source.path


class FileChange(NamedTuple):
    """What a change did to one file."""

    file: File
    removed: Sequence[Copy] = ()
    added: Sequence[Copy] = ()
    size: int = 0  # Of the text before the change.
    lead: str = ""  # What was put between the end of that text and the first new memory.
    created: bool = False  # The change made the file.
    headings: Sequence[Sequence[str]] = ()  # Those that it made, each with the ones above it.

    @classmethod
    def of(cls, file: File, revision: Revision, became: Mapping[str, str] | None) -> "FileChange":
        before, after = revision.before, revision.after
        removed, added = changed_copies(revision, became)
        lead = ""
        if added and became is not None and after.text.startswith(before.text):
            lead = (after.bom + "".join(after.lines[: added[0].line - 1]))[len(before.text) :]
            lines = takewhile(lambda line: line.strip() in ("", HEADING), split_lines(lead))
            lead = "".join(lines)
        made = _headings(after) - _headings(before) if any(c.under for c in added) else set()
        return cls(file, removed, added, len(before.text), lead, headings=sorted(made))

    def without(self, goes: Callable[[Copy], bool]) -> "FileChange":
        added = [copy for copy in self.added if not goes(copy)]
        needed = {tuple(c.under[: n + 1]) for c in added if c.under for n in range(len(c.under))}
        return self._replace(
            removed=[copy for copy in self.removed if not goes(copy)],
            added=added,
            headings=[under for under in self.headings if tuple(under) in needed],
        )


class Record(NamedTuple):
    """One change: a line of the log."""

    number: int
    time: float
    actor: str
    action: str
    erased: int = 0
    undoes: int = 0
    with_user: bool = False  # It also changed a user's store, which has no history.
    files: Sequence[FileChange] = ()
    checkout: Sequence[str] = ()  # Of the team's files: their top folder, its key and main remote.

    @classmethod
    def from_json(cls, data: list[Any]) -> "Record":
        def copies(rows: list[list[Any]]) -> list[Copy]:
            found = (Copy(*row) for row in rows)
            return [copy._replace(anchors=list(map(Anchor._make, copy.anchors))) for copy in found]

        files = [
            FileChange(File(*file), copies(removed), copies(added), *rest)
            for file, removed, added, *rest in data[cls._fields.index("files")]
        ]
        return cls(*data)._replace(files=files)

    def removed(self) -> list[tuple[File, Copy]]:
        return [(change.file, copy) for change in self.files for copy in change.removed]

    def added(self) -> list[tuple[File, Copy]]:
        return [(change.file, copy) for change in self.files for copy in change.added]

    def ids(self) -> set[str]:
        return {copy.id for _, copy in (*self.removed(), *self.added())}


def with_wordings(
    newest_first: Iterable[Record], ids: Iterable[str]
) -> Iterator[tuple[Record, set[str]]]:
    """Yield each record with those of its ids that are `ids`, or were wordings of them by then."""
    known = set(ids)
    for record in newest_first:
        known |= {copy.id for _, copy in record.removed() if copy.became in known}
        yield record, known & record.ids()


def with_undone(newest_first: Iterable[Record]) -> Iterator[tuple[Record, int]]:
    """Yield each record with the number of the change that keeps it undone, or 0."""
    undone: dict[int, int] = {}
    for record in newest_first:
        if record.undoes and record.number not in undone:
            undone[record.undoes] = record.number
        yield record, undone.get(record.number, 0)


def is_recordable(entry: Entry, scope: Scope) -> bool:
    """Tell whether history can store the memory whole.

    It stores no credential, and nothing of a user's store.
    """
    return scope != "user" and WITHHELD not in without_credentials(f"{entry.body} {entry.comment}")


def is_restorable(project: Project, entry: Entry, scope: Scope) -> bool:
    """Tell whether an undo could bring the memory back."""
    return bool(project.settings.history_days) and is_recordable(entry, scope)


def memory_of(file: File, copy: Copy) -> Memory:
    entry = copy.entry._replace(key=copy.id)  # Its text may lack a credential.
    return as_memory(entry, file.scope, file.archived, file.location, copy.line)


def _headings(document: Document) -> set[Under]:
    return set(map(under_of, document.headings.values()))
