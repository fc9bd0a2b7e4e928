"""Caches each file's summary and rendered section, so that a refresh parses only changed text.

An entry is found by a hash of the text that it came from, so it is never stale. The cache may be
deleted at any time.
"""

import marshal
import sys
import zlib
from collections.abc import Collection
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gemmamem import __version__, limits
from gemmamem.context import last_refresh, render
from gemmamem.context.load import Files, LoadedFile, Part, Summary
from gemmamem.disk import writing
from gemmamem.disk.locks import locked
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.project.project import Project

VERSION = 3


class CachedFiles(Files):
    """The working tree, with the project's cache. Only what was used since `load` is saved."""

    def __init__(self, project: Project, earlier: "CachedFiles | None" = None) -> None:
        """Start from the entries of `earlier`, the previous refresh, to avoid reading the cache."""
        super().__init__(project.files)
        self._path = project.context_folder / last_refresh.SECTIONS
        self._stored: dict[object, Any] = earlier._stored if earlier else {}
        self._used: dict[object, Any] = {}

    def load(self) -> None:
        """Read the cache. One that is damaged, or is another release's, counts as empty."""
        if self._stored:
            return
        with suppress(FileError):
            data = read_bytes(self._path, limit=2 * limits.DOCUMENT_BYTES) or b""
            entries = memoryview(data)[len(_header(b"")) :]
            if data.startswith(_header(entries)):
                self._stored = marshal.loads(entries)

    def save(self) -> None:
        if self._used.keys() != self._stored.keys():
            entries = marshal.dumps(self._used)
            with suppress(FileError), locked(self._path.parent):  # It only saves time.
                writing.overwrite(self._path, _header(entries) + entries, durable=False)
        self._stored = self._used

    def summary(self, loaded: LoadedFile) -> Summary:
        stored = self._stored.get(loaded.text_key)
        return Summary(*stored) if stored else super().summary(loaded)

    def section(self, part: Part, root: Path, dropped: Collection[int]) -> str:
        """Return what `render.section` does. The cache's folder belongs to one `root`."""
        path, scope, folder, _, owner, when = part.source
        place = (str(path), scope, folder and folder.parts, owner, when)
        key = (place, self._contents(part.loaded), tuple(sorted(dropped)))
        text = self._stored[key] if key in self._stored else render.section(part, root, dropped)
        self._used[key] = text
        return str(text)

    def _contents(self, loaded: LoadedFile) -> tuple[object, ...]:
        """Return the hash of the file's text, and what became of its imports. Mark all as used."""
        self._used[loaded.text_key] = tuple(loaded.summary)
        imports = [(m.offset, file and self._contents(file)) for m, file in loaded.imports]
        return (loaded.text_key, *imports)


def _header(entries: bytes | memoryview) -> bytes:
    """Return the cache's header: the versions that its entries depend on, and their checksum."""
    # The parser's first file has its version. To import it would add a third to a refresh.
    spec = find_spec("markdown_it")
    parser = zlib.crc32(read_bytes(Path(spec.origin)) or b"") if spec and spec.origin else 0
    versions = f"{VERSION} {__version__} {parser} {sys.hexversion}\n"
    return versions.encode() + zlib.crc32(entries).to_bytes(4)
