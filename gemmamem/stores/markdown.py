"""Memories kept in a Markdown file."""

from pathlib import Path

from gemmamem.disk import writing
from gemmamem.disk.paths import confined
from gemmamem.disk.reading import check_size, decode, read_bytes
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.stores.shelf import Shelf
from gemmamem.text.document import Document
from gemmamem.text.entries import Change, Entry


class FileShelf(Shelf):
    """Reads its file once. To write, take the lock of `folder` before the first read."""

    path: Path

    def __init__(self, project: Project, source: Source, document: Document | None = None) -> None:
        self.source, self.scope, self.archived = source, source.scope, False
        self.path = source.path
        self.name = project.show(self.path)
        self._real = confined(self.path, source.boundary, self.name)
        self.folder = self._real.parent
        self._bytes: bytes | None = None
        self._document = document
        self._change: Change | None = None

    @property
    def document(self) -> Document:
        if self._document is None:
            self._bytes = read_bytes(self._real, self.name)
            text = decode(self._bytes or b"", self.name)
            self._document = Document(text, self.name, whole=self.scope == "private")
        return self._document

    def entries(self) -> list[Entry]:
        return self.document.entries

    def line(self, position: int) -> int:
        return self.document.items[position].lines.start + 1

    def stage(self, change: Change) -> None:
        from gemmamem.text import splices

        result = splices.apply(self.document, change)
        check_size(len(result.text.encode()), f"With this change, {self.name}")
        writing.check_writable(self._real, self.name)
        self._document, self._change = result, change

    def commit(self) -> None:
        assert self._change is not None
        mode = writing.SHARED if self.source.boundary else writing.PRIVATE
        for _ in writing.attempts(self.name):
            new = self.document.text.encode()
            if writing.replace(self._real, self._bytes, new, self.name, mode):
                self._bytes = new
                return
            self._document = None
            present = self.by_id()
            missing = [entry for entry in self._change.append if entry.id not in present]
            self.stage(self._change._replace(append=missing))

    def diff(self) -> str:
        from gemmamem.text.diffs import unified_diff

        return unified_diff(decode(self._bytes or b"", self.name), self.document.text, self.name)
