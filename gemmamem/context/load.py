"""Reads each memory file, with the files that it imports, into a part of a document."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.credentials import redaction_notice
from gemmamem.disk.paths import OutsideError, lineage, real
from gemmamem.errors import FileError, RefusedError
from gemmamem.markdown.document import Document
from gemmamem.markdown.imports import ImportMention, gemini_imports, markdown_imports
from gemmamem.markdown.redaction import Secret, visible_secrets
from gemmamem.model.core import Memory, Scope
from gemmamem.project.files import FileSet, Source
from gemmamem.project.project import Project, first_with_marker
from gemmamem.stores.interface import as_memory
from gemmamem.stores.redacting import for_model


class Summary(NamedTuple):
    """What merging needs to know of a file before it renders it, as values fit for a cache."""

    keys: list[str]  # Of its memories, in order.
    last_days: dict[int, str]  # Of those that expire, by position.
    mentions: list[tuple[str, int, int, int]]  # The fields of each import's `ImportMention`.
    is_flawed: bool  # It has a merge conflict or a credential.


class LoadedFile:
    """A file and its imports. `scope` is None if the file is itself imported.

    It is parsed only on demand, or if `files` has no summary of its text.
    """

    def __init__(self, files: "Files", text: str, name: str, scope: Scope | None = None) -> None:
        self._file_set, self.text, self.name, self.scope = files.file_set, text, name, scope
        #: An import is None if that file is already included elsewhere.
        self.imports: list[tuple[ImportMention, LoadedFile | None]] = []
        self.summary = files.summary(self)

    @cached_property
    def document(self) -> Document:
        return self._file_set.parse(self.text, self.name, self.scope)

    @cached_property
    def text_key(self) -> tuple[bytes, Scope | None]:
        """A cache key that is equal for two files that parse alike."""
        return hashlib.sha256(self.text.encode()).digest(), self.scope

    @cached_property
    def secrets(self) -> Sequence[Secret]:
        """The credentials that rendering blanks."""
        return visible_secrets(self.document)


class Part(NamedTuple):
    """One memory file with its imports, which becomes one section of a merged document."""

    source: Source
    loaded: LoadedFile

    def memory(self, position: int) -> Memory:
        entry, lines = self.loaded.document.items[position]
        return as_memory(entry, self.source.scope, False, self.source.path, lines.start + 1)


def memories_at(
    project: Project, parts: Sequence[Part], places: Iterable[tuple[int, int]]
) -> list[Memory]:
    """Return the memories at these parts and positions, in order, as a model may see them."""
    return [for_model(project, parts[number].memory(place)) for number, place in sorted(places)]


def with_imports(parts: Iterable[Part]) -> list[LoadedFile]:
    """Return the parts' own files, then all that they import."""
    files = [part.loaded for part in parts]
    for loaded in files:
        files += [imported for _, imported in loaded.imports if imported]
    return files


class Files:
    """Gives a `Loader` the working tree's files, and notes each path asked for, found or not."""

    def __init__(self, file_set: FileSet) -> None:
        self.file_set = file_set
        self.inputs: set[Path] = set()
        self.skipped: set[Path] = set()  # Imports that were not followed on purpose.

    def locate(self, path: Path, boundary: Path | None, name: str) -> Path | None:
        """Return the real path of the file at `path`, or None if there is no such file."""
        self.inputs.add(path)
        if not self.file_set.stat.is_file(path):
            return None
        found = self.file_set.stat.confined(path, boundary, name)
        self.inputs.add(found)
        return found

    def identity(self, path: Path) -> object:
        return self.file_set.stat.identity(path)

    def read(self, path: Path, name: str) -> str:
        return self.file_set.read_text(path, name) or ""

    def summary(self, loaded: LoadedFile) -> Summary:
        document = loaded.document
        entries = document.entries
        mentions = markdown_imports(document) if "@" in loaded.text else []
        return Summary(
            keys=[entry.key for entry in entries],
            last_days={
                n: entry.stamp.until for n, entry in enumerate(entries) if entry.stamp.until
            },
            mentions=[mention[:] for mention in mentions],
            is_flawed=bool(document.conflict or loaded.secrets),
        )


def import_boundary(project: Project, source: Source) -> Path:
    """Return the folder that the file's imports must stay inside, as in Gemini CLI."""
    folder, markers = source.path.parent, project.user_gemini.boundary_markers
    return source.boundary or real(first_with_marker(lineage(folder), markers) or folder)


def import_path(importer: Path, mention: ImportMention) -> Path:
    return Path(os.path.normpath(os.path.join(importer.parent, mention.path.replace("\0", "?"))))


def check_expanded(size: int, name: object) -> None:
    """Raise if `size`, that of a file with its imports inlined, is over the limit."""
    if size > limits.EXPANDED_BYTES:
        limit = limits.EXPANDED_BYTES // limits.MIB
        raise RefusedError(f"The imports of {name} expand past the limit of {limit} MiB.")


class Loader:
    """Loads the parts of one document. If `strict`, a file that cannot be read is an error."""

    def __init__(self, project: Project, files: Files | None = None, *, strict: bool) -> None:
        self._project, self._strict = project, strict
        self._files = files or Files(project.files)
        self._included: set[object] = set()
        self._never: set[Path] = set()
        self._part_identities: set[object] = set()
        self._show = cache(project.show)  # A large tree would spend much time on names.
        # Of the part being loaded: its file, its bytes so far, and whether `_measure` has run.
        self._top, self._size, self._measured = Path(), 0, False

    def load(self, sources: Sequence[Source], never: Iterable[Path] = ()) -> list[Part]:
        """Return the parts. The files at `never` are left out, whether they exist or not."""
        self._never = set(never)
        located = [(s, self._locate(s.path, s.boundary, self._show(s.path))) for s in sources]
        found: dict[object, tuple[Source, Path]] = {}
        for source, path in located:
            if path and path not in self._never:
                found.setdefault(self._files.identity(path), (source, path))
        self._part_identities, self._included = set(found), set(found)
        parts = []
        for source, path in found.values():
            self._top, self._size, self._measured = path, 0, False
            if loaded := self._load_file(source, source.path, path, 0):
                parts.append(Part(source, loaded))
        return parts

    def _locate(self, path: Path, boundary: Path | None, name: str) -> Path | None:
        try:
            return self._files.locate(path, boundary, name)
        except OutsideError as error:
            self._project.warn(str(error))
            return None

    def _load_file(
        self, source: Source, spelled: Path, path: Path, depth: int
    ) -> LoadedFile | None:
        name = self._show(spelled)
        try:
            text = self._files.read(path, name)
            self._size += len(text.encode())
            if self._size > limits.MIB and not self._measured:
                # Parsing this much is slow, so first see how much there is in all.
                self._measured = True
                top = self._files.read(self._top, name)
                self._measure(
                    source, source.path, top, 0, {*self._part_identities}, len(top.encode())
                )
            check_expanded(self._size, self._show(source.path))
            loaded = LoadedFile(self._files, text, name, None if depth else source.scope)
            if loaded.summary.is_flawed:
                self._report_flaws(loaded)
        except FileError as error:
            if self._strict:
                raise
            self._project.warn_left_out(error)
            return None
        for mention in map(ImportMention._make, loaded.summary.mentions):
            self._import(loaded, source, import_path(spelled, mention), mention, depth)
        return loaded

    def _report_flaws(self, loaded: LoadedFile) -> None:
        if conflict := loaded.document.conflict:
            if self._strict:
                raise conflict
            self._project.warn(str(conflict))
        for secret in loaded.secrets[:10]:
            self._project.warn(redaction_notice(f"{loaded.name}:{secret.line}", secret.kind))

    def _measure(
        self, source: Source, importer: Path, text: str, depth: int, seen: set[object], size: int
    ) -> int:
        """Add the sizes of all imports to `size`, and raise as soon as it passes the limit."""
        for mention in gemini_imports(text) if depth < limits.IMPORT_DEPTH else ():
            with suppress(FileError):
                spelled = import_path(importer, mention)
                path = self._files.locate(spelled, import_boundary(self._project, source), "")
                if path and (key := self._files.identity(path)) not in seen:
                    seen.add(key)
                    imported = self._files.read(path, "")
                    size += len(imported.encode())
                    check_expanded(size, self._show(source.path))
                    size = self._measure(source, spelled, imported, depth + 1, seen, size)
        return size

    def _import(
        self, loaded: LoadedFile, source: Source, spelled: Path, mention: ImportMention, depth: int
    ) -> None:
        where = f"{loaded.name}:{mention.line + 1}: @{mention.path}"
        if spelled in self._never:
            self._files.skipped.add(spelled)
            loaded.imports.append((mention, None))
            return
        path = self._locate(spelled, import_boundary(self._project, source), where)
        if path is None:
            return
        key = self._files.identity(path)
        if key in self._included or path in self._never:
            loaded.imports.append((mention, None))
        elif depth >= limits.IMPORT_DEPTH:
            self._project.warn(
                f"{where} is not followed: the limit is {limits.IMPORT_DEPTH} imports deep."
            )
        else:
            self._included.add(key)
            if imported := self._load_file(source, spelled, path, depth + 1):
                loaded.imports.append((mention, imported))
