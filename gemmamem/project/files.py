"""The memory files of one call: each is found once, read once and parsed once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gemmamem.disk import locks, reading
from gemmamem.disk.paths import StatCache, real
from gemmamem.model.core import Scope

if TYPE_CHECKING:
    from gemmamem.markdown.document import Document


class Source(NamedTuple):
    """A memory file, which need not exist yet, or another tool's rule file."""

    path: Path
    scope: Scope
    folder: Path | None = None  # Where it applies; None is everywhere.
    boundary: Path | None = None  # What its links must stay inside.
    owner: str | None = None  # The tool whose rule file it is. We only read those.
    when: tuple[str, ...] = ()  # The path condition of such a file.

    @property
    def is_in_project(self) -> bool:
        """Whether it is a team's file, and not a global, private or user's one."""
        return self.boundary is not None

    @property
    def base(self) -> tuple[str, ...]:
        """The folders from the root down to the one that its memories' patterns start from."""
        if self.folder and self.boundary:
            return self.folder.parts[len(self.boundary.parts) :]
        return ()

    @property
    def archive(self) -> Path:
        return self.path.with_name(archive_name(self.path.name))


def archive_name(name: str) -> str:
    return f"{name.removesuffix('.md')}.archive.md"


class PrivateFolders(NamedTuple):
    """The result of `ownership.survey`. A slug names a folder in `~/.gemini/tmp`."""

    slugs: dict[Path, str]  # Of every project on this machine, by its folder.
    ours: dict[str, Path]  # For each slug of this project, the folder here that it applies in.
    borrowed: set[str]  # Those of `ours` that another checkout saves to.


class FileSet:
    """The cache of the files that one call has read and parsed.

    Stores, context, hooks and history all read through it. Another process may write at any moment,
    so code that will write takes its lock by `locked`, and then reads the files again.
    """

    def __init__(self) -> None:
        self.stat = StatCache()
        self.private_folders: PrivateFolders | None = None
        self.considered: set[Source] = set()  # Every file that was looked for, found or not.
        self._bytes: dict[Path, bytes | None] = {}
        self._documents: dict[tuple[str, str, Scope | None], Document] = {}
        self._locked: set[Path] = set()

    def read_bytes(self, path: Path, name: object = None) -> bytes | None:
        """Return the bytes at the real path `path`, or None if there is no such file."""
        if path not in self._bytes:
            self._bytes[path] = reading.read_bytes(path, name)
        return self._bytes[path]

    def read_text(self, path: Path, name: object = None) -> str | None:
        data = self.read_bytes(path, name)
        return None if data is None else reading.decode(data, name or path)

    def parse(self, text: str, name: str, scope: Scope | None) -> "Document":
        """Parse the text of a memory file, or with no `scope` that of a file which one imports."""
        from gemmamem.markdown.document import Document  # Many calls parse nothing.

        if (text, name, scope) not in self._documents:
            self._documents[text, name, scope] = Document.of(text, name, scope)
        return self._documents[text, name, scope]

    def note_written(self, path: Path, document: "Document", scope: Scope) -> None:
        self.forget(path)
        self._bytes[path] = document.text.encode()
        self._documents[document.text, document.name, scope] = document

    def forget(self, path: Path) -> None:
        self._bytes.pop(path, None)
        self.stat = StatCache()

    @contextmanager
    def locked(self, *folders: Path) -> Iterator[None]:
        """Lock `folders`, and drop what was read, except in folders that were locked all along."""
        with locks.locked(*folders):
            held = self._locked
            self._bytes = {path: data for path, data in self._bytes.items() if path.parent in held}
            self.stat = StatCache()
            self._locked = held | set(map(real, folders))
            try:
                yield
            finally:
                self._locked = held
