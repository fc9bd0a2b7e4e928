"""The store for a Markdown memory file and its archive."""

import hashlib
import os
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from gemmamem import limits
from gemmamem.disk import git, writing
from gemmamem.disk.paths import confined, in_real_folder, lineage, real
from gemmamem.disk.reading import check_size, decode, read_bytes
from gemmamem.errors import FileError
from gemmamem.markdown import loose_text
from gemmamem.markdown.document import Document, Item
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.lines import is_blank, one_line, unified_diff
from gemmamem.markdown.loose_text import loose_paragraphs
from gemmamem.model.core import Memory
from gemmamem.phrases import HEADING
from gemmamem.project import last_scan
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.stores.interface import Found, MemoryList, Segment, Staged, Store, as_memory

if TYPE_CHECKING:
    from gemmamem.markdown.edits import Edit

_PRETTIER_FILES = (".prettierrc", "prettier.config.", ".prettierignore")
_MAY_NAME_PRETTIER = (
    "package.json",
    "package.yaml",
    ".pre-commit-config.yaml",
    ".vscode/settings.json",
)

_SEGMENT_ITEMS = 32  # On average.


class MarkdownList(MemoryList):
    """The memories in one file. To write, take the lock of `folder` before the first read."""

    source: Source
    path: Path

    def __init__(self, project: Project, source: Source, *, archived: bool = False) -> None:
        self.source, self.scope, self.archived = source, source.scope, archived
        self._project, self.path = project, source.archive if archived else source.path
        self.name, self._files, self._warn = project.show(self.path), project.files, project.warn
        # An archive that is another name for a memory file would make a move into a deletion.
        self._is_alias = (
            archived
            and os.path.islink(self.path)
            and (source.boundary is not None or real(self.path) == real(source.path))
        )
        self._real = confined(
            source.path if self._is_alias else self.path, source.boundary, self.name
        )
        self.folder = self._real.parent
        self._document: Document | None = None
        self._on_disk: bytes | None = None  # What the next write expects to replace.
        self._staged: list[tuple[Edit, Document]] = []  # Each with the document that it leaves.
        self._warnings: list[str] = []  # For when the last staged edit is written.

    @property
    def document(self) -> Document:
        if self._document is None:
            self._on_disk = self._read()
            text = decode(self._on_disk or b"", self.name)
            self._document = self._files.parse(text, self.name, self.scope)
            if hidden := next(self._document.indented_headings(), None):
                self._warn(str(hidden))
        return self._document

    def _read(self) -> bytes | None:
        if self._is_alias:
            raise FileError(self.name, "is a symlink, which is not followed. Make it a file.")
        return self._files.read_bytes(self._real, self.name)

    def ensure_readable(self) -> bool:
        if conflict := self.document.conflict:
            self._warn(str(conflict))
        return not conflict

    def entries(self) -> list[Entry]:
        return self.document.entries

    def memories(self) -> list[Memory]:
        return list(map(self.memory_of, self.document.items))

    def find(self, entries: Collection[Entry]) -> list[Found]:
        items = self.document.duplicates_of(entries) if entries else []
        return [Found(item.entry, self.memory_of(item)) for item in items]

    def count(self) -> int:
        return len(self.document.spans)

    def search_texts(self) -> list[str]:
        return self.document.search_texts

    def memory_at(self, position: int) -> Memory:
        return self.memory_of(self.document.item_at(self.document.spans[position]))

    def memory_of(self, item: Item) -> Memory:
        return as_memory(item.entry, self.scope, self.archived, self.path, item.lines.start + 1)

    def fingerprint(self) -> str:
        return hashlib.sha256(self._read() or b"").hexdigest()

    def segments(self) -> list[Segment]:
        return list(_segments(self))

    def stage(self, edits: Sequence["Edit"]) -> Staged:
        from gemmamem.markdown.compare import Revision  # A call that only reads needs neither.
        from gemmamem.markdown.edits import edited

        original = document = self.document
        with_prettier = self.scope != "user" and _uses_prettier(self.folder)
        self._staged, self._warnings = [], []
        for edit in edits:
            if isinstance(edit, Splice) and (self.archived or self.scope == "user"):
                # We wrote the headings in these files, so those that are emptied go.
                edit = edit._replace(prune=lambda _: True)
            if isinstance(edit, Splice) and edit.append and self.source.is_in_project:
                edit = edit._replace(sorts=self._project.sorts_insertions)
            before, document = document, edited(document, edit, with_prettier=with_prettier)
            if isinstance(edit, Splice):
                self._warnings += loose_text.warnings(before, edit, document)
            check_size(len(document.text.encode()), f"With this change, {self.name}")
            self._staged.append((edit, document))
        writing.check_writable(self._real, self.name)
        self._document = document
        diff = partial(unified_diff, original.text, document.text, self.name)
        return Staged(diff, None if self.scope == "user" else Revision(original, document))

    def commit(self, *, durable: bool) -> None:
        """Write the next edit, always durably. If another program wrote first, stage it again."""
        edit = self._staged[0][0]
        if self.archived and (not isinstance(edit, Splice) or edit.append):
            _git_ignore_archive(self.source.path, self._real, self.name)
        mode = writing.SHARED if self.source.is_in_project else writing.PRIVATE
        for _ in writing.attempts(self.name):
            document = self._staged[0][1]
            new = document.text.encode()
            if writing.replace(self._real, self._on_disk, new, self.name, mode):
                break
            self._files.forget(self._real)
            self.forget()
            self.stage([self._without_duplicates(edit), *(later for later, _ in self._staged[1:])])
        if self._on_disk is None and self.scope == "directory":
            last_scan.forget(self._project)
        self._on_disk = new
        self._files.note_written(self._real, document, self.scope)
        del self._staged[0]
        if not self._staged:
            for warning in self._warnings:
                self._warn(warning)

    def _without_duplicates(self, edit: "Edit") -> "Edit":
        """Return the edit without the new entries that another program has added meanwhile."""
        if not isinstance(edit, Splice):
            return edit
        present = {found.entry.key for found in self.find(edit.append)}
        return edit._replace(append=[entry for entry in edit.append if entry.key not in present])

    def forget(self) -> None:
        """Drop the parsed document, so that the next use asks for the file again."""
        self._document = None

    def assume_empty(self) -> None:
        self._document = Document("", self.name)

    def discard(self) -> None:
        """Remove the file if nothing but our heading is left in it."""
        if self.document.text.strip() == HEADING and not self.path.is_symlink():
            with suppress(OSError):  # A file that is open or mounted stays, empty.
                self.path.unlink()
            self._files.forget(self._real)

    def has_other_text(self) -> bool:
        """Tell whether the file has any text besides the headings of its memory sections."""
        document = self.document
        headings = {line for section in document.sections for line in section.heading.lines}
        return any(
            number not in headings and not is_blank(line)
            for number, line in enumerate(document.lines)
        )


class FileStore(Store):
    """A memory file and the archive beside it."""

    def __init__(self, project: Project, source: Source) -> None:
        self.source, self._project = source, project
        self._active = MarkdownList(project, source)
        self.key = self._active.folder / real(source.path).name

    @property
    def active(self) -> MarkdownList:
        return self._active

    @cached_property
    def archive(self) -> MarkdownList:
        return MarkdownList(self._project, self.source, archived=True)

    def folders(self) -> list[Path]:
        return [self.active.folder, self.archive.folder]

    @contextmanager
    def held(self) -> Iterator[None]:
        self.active.forget()
        self.archive.forget()
        yield

    def discard(self) -> None:
        self.archive.discard()

    def remains(self) -> Iterator[str]:
        if self.active.has_other_text():
            yield f"{self.active.name} keeps its other text."
        if self.source.scope in ("private", "user"):  # These have a folder to themselves.
            for path in sorted(self.source.path.parent.rglob("*")):
                if path not in (self.source.path, self.source.archive) and not path.is_dir():
                    yield f"{self._project.show(path)} is not gemmamem's, and stays."
        if self.archive.has_other_text():
            yield f"{self.archive.name} keeps its other text."


def _git_ignore_archive(file: Path, archive: Path, name: str) -> None:
    """Have git ignore the archive if it ignores the memory file.

    What git ignores must not reach a commit by way of its archive.
    """
    top = git.repository_of(archive.parent)
    if top is None:
        return
    spellings = [path for path in (in_real_folder(file), real(file)) if top in path.parents]
    ignored = git.ignored(top, [*spellings, archive])
    if ignored and archive not in ignored:
        line = f"/{git.literal(archive.relative_to(top).as_posix())}\n"
        writing.append_line(git.git_path(top, "info/exclude"), line)
        if not git.ignored(top, [archive]):
            raise FileError(name, "is tracked by git, but its memory file is ignored. Untrack it.")


def _uses_prettier(folder: Path) -> bool:
    """Tell whether Prettier is set up in `folder` or above it."""
    for place in lineage(folder):
        with suppress(OSError):
            if any(name.startswith(_PRETTIER_FILES) for name in os.listdir(place)):
                return True
        for name in _MAY_NAME_PRETTIER:
            with suppress(FileError):
                if b"prettier" in (read_bytes(place / name) or b""):
                    return True
    return False


def runs_of(document: Document) -> Iterator[tuple[list[range], bytes]]:
    """Cut the items into runs for the search index, and yield each with its digest.

    Each item's own checksum says whether a run starts there, so a removal moves no other cut.
    """
    checksums = map(zlib.crc32, map(str.encode, document.markdown))
    cuts = [n for n, checksum in enumerate(checksums) if not checksum % _SEGMENT_ITEMS]
    for start, stop in pairwise(sorted({0, *cuts, len(document.spans)})):
        spans = document.spans[start:stop]
        first = spans[0].start
        is_dense = spans[-1].stop - first == len(spans)
        offsets = [] if is_dense else [span.start - first for span in spans]
        text = "\0\0".join(document.signatures[start:stop])  # No memory file has a NUL.
        yield spans, hashlib.sha256(f"{offsets}{text}".encode()).digest()


def _segments(memory_list: MarkdownList) -> Iterator[Segment]:
    document = memory_list.document

    def memories(spans: Sequence[range]) -> list[Memory]:
        return list(map(memory_list.memory_of, document.items_in(spans)))

    for spans, digest in runs_of(document):
        yield Segment(partial(memories, spans), digest, spans[0].start)
    # With the loose text below it, a memory has a second row, which that text's words find.
    for item, lines in loose_paragraphs(document):
        memory = memory_list.memory_of(item)
        text = one_line(" ".join([memory.text, *document.visible[lines.start : lines.stop]]))
        longer = [replace(memory, text=text[: limits.FACT_CHARACTERS + len(memory.text)])]
        yield Segment(longer.copy, hashlib.sha256(ascii(longer).encode()).digest())
