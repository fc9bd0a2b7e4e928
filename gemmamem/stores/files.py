"""Memories kept in a Markdown file."""

import hashlib
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gemmamem.disk import git, writing
from gemmamem.disk.paths import confined, lineage, real
from gemmamem.disk.reading import check_size, decode, read_bytes
from gemmamem.errors import FileError
from gemmamem.markdown.document import Document, Item
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.model.core import Memory
from gemmamem.phrases import HEADING
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.stores.interface import MemoryList, Store, as_memory

_OWN_FILES = (".prettierrc", "prettier.config.", ".prettierignore")
_MAY_NAME_IT = ("package.json", "package.yaml", ".pre-commit-config.yaml", ".vscode/settings.json")


class MarkdownList(MemoryList):
    """Reads its file once. To write, take the lock of `folder` before the first read."""

    path: Path
    as_read: Document  # Before the staged splices.

    def __init__(
        self,
        project: Project,
        source: Source,
        document: Document | None = None,
        *,
        archived: bool = False,
    ) -> None:
        self.source, self.scope, self.archived = source, source.scope, archived
        self.path = source.archive if archived else source.path
        self.name, self._warn = project.show(self.path), project.warn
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
        self._bytes: bytes | None = None
        self._was_read = False
        self._document = document
        self._staged: list[tuple[Splice, Document]] = []
        self._leftovers: list[str] = []  # Warnings, for when the last staged splice is written.

    @property
    def document(self) -> Document:
        if self._document is None:
            text = decode(self._content(), self.name)
            self._document = Document(text, self.name, whole=self.scope == "private")
            if hidden := next(self._document.indented_headings(), None):
                self._warn(str(hidden))
        return self._document

    def _content(self) -> bytes:
        if self._is_alias:
            raise FileError(self.name, "is a symlink, which is not followed. Make it a file.")
        if not self._was_read:
            self._bytes, self._was_read = read_bytes(self._real, self.name), True
        return self._bytes or b""

    def fingerprint(self) -> str:
        """Return a value that changes with the file's content, without parsing it."""
        return hashlib.sha256(self._content()).hexdigest()

    def size(self) -> int:
        return os.path.getsize(self._real) if os.path.isfile(self._real) else 0

    def entries(self) -> list[Entry]:
        return self.document.entries

    def count(self) -> int:
        return len(self.document.spans)

    def wordings(self) -> list[str]:
        return self.document.wordings()

    def memory_at(self, position: int) -> Memory:
        return self.memory_of(self.document.item_at(self.document.spans[position]))

    def duplicates_of(self, entries: Collection[Entry]) -> list[Entry]:
        return [item.entry for item in self.document.duplicates_of(entries)] if entries else []

    def located(self, entries: Collection[Entry]) -> dict[str, Memory]:
        items = self.document.duplicates_of(entries) if entries else []
        return {item.entry.key: self.memory_of(item) for item in reversed(items)}

    def memory_of(self, item: Item) -> Memory:
        return as_memory(item.entry, self.scope, self.archived, self.path, item.lines.start + 1)

    def line(self, position: int) -> int:
        return self.document.items[position].lines.start + 1

    def stage(self, splices: Sequence[Splice]) -> None:
        document = self.as_read = self.document
        self._staged, self._leftovers = [], []
        for splice in splices:
            if self.archived or self.scope == "user":  # Their headings are copies that we made.
                splice = splice._replace(prune=lambda _: True)
            before, document = document, _applied(document, splice)
            if not splice.rewrite:
                document = self._safe_from_prettier(before, document)
            if splice.remove or splice.replace:
                from gemmamem.markdown import loose_text

                self._leftovers += loose_text.warnings(before, splice, document)
            check_size(len(document.text.encode()), f"With this change, {self.name}")
            self._staged.append((splice, document))
        writing.check_writable(self._real, self.name)
        self._document = document

    def _safe_from_prettier(self, before: Document, after: Document) -> Document:

        if self.scope != "user" and uses_prettier(self.folder):
            from gemmamem.markdown import prettier

            if blocks := prettier.blocks_at_risk(before, after):
                return prettier.with_ignored(after, blocks)
        return after

    def commit(self) -> None:
        first = self._staged[0][0]
        if self.archived and (first.append or first.restore or first.rewrite):
            _ignore_like(self.source.path, self._real, self.name)
        mode = writing.SHARED if self.source.boundary else writing.PRIVATE
        for _ in writing.attempts(self.name):
            new = self._staged[0][1].text.encode()
            if writing.replace(self._real, self._bytes, new, self.name, mode):
                self._bytes = new
                del self._staged[0]
                if not self._staged:
                    for warning in self._leftovers:
                        self._warn(warning)
                return
            self.forget()
            present = self.located(first.append)
            missing = [entry for entry in first.append if entry.key not in present]
            self.stage([first._replace(append=missing), *(s for s, _ in self._staged[1:])])

    def forget(self) -> None:
        self._document, self._was_read = None, False

    def assume_empty(self) -> None:
        self._document = Document("", self.name)

    def discard(self) -> None:
        if self.document.text.strip() == HEADING and not self.path.is_symlink():
            with suppress(OSError):  # A file that is open or mounted stays, empty.
                self.path.unlink()

    def diff(self) -> str:
        from gemmamem.markdown.lines import unified_diff

        return unified_diff(decode(self._bytes or b"", self.name), self.document.text, self.name)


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


def _applied(document: Document, splice: Splice) -> Document:
    if splice.rewrite:
        if document.conflict:
            raise document.conflict
        return document.revised(splice.rewrite(document.text))
    if splice.restore:
        from gemmamem.markdown.restore import put_back

        return put_back(document, splice.restore)
    from gemmamem.markdown.edit import apply

    return apply(document, splice)


def _ignore_like(file: Path, archive: Path, name: str) -> None:
    """What git ignores must not reach a commit by way of its archive."""
    top = git.repository_of(archive.parent)
    if top is None:
        return
    spellings = [
        path for path in (real(file.parent) / file.name, real(file)) if top in path.parents
    ]
    ignored = git.ignored(top, [*spellings, archive])
    if ignored and archive not in ignored:
        line = f"/{git.literal(archive.relative_to(top).as_posix())}\n"
        writing.append_line(git.git_path(top, "info/exclude"), line)
        if not git.ignored(top, [archive]):
            raise FileError(name, "is tracked by git, but its memory file is ignored. Untrack it.")


def uses_prettier(folder: Path) -> bool:
    """Look in `folder` and above it, as Prettier does for its settings."""
    for place in lineage(folder):
        with suppress(OSError):
            if any(name.startswith(_OWN_FILES) for name in os.listdir(place)):
                return True
        for name in _MAY_NAME_IT:
            with suppress(FileError):
                if b"prettier" in (read_bytes(place / name) or b""):
                    return True
    return False
