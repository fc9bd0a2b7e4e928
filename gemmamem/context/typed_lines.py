"""Saves what someone typed into a snapshot's generated block, before a rewrite drops it.

We keep hashes of the lines that we wrote, to tell them from typed ones. Otherwise a memory that was
deleted before any commit held it would be saved here too.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gemmamem.disk import git, writing
from gemmamem.disk.git_index import GitIndex
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.places.project import Project
from gemmamem.text import conflicts
from gemmamem.text.generated import block_text, find_blocks
from gemmamem.text.lines import BOM, bare, split_lines


class TypedLineSaver:
    def __init__(self, project: Project, path: Path, index: GitIndex | None) -> None:
        self._project, self._path, self._index = project, path, index
        self._name = project.show(path)

    def save_typed(self, old: Sequence[str], new: str) -> None:
        """Save each line of the `old` blocks that is not in `new`, and that we did not generate."""
        kept = set(_lines(new))
        dropped = [
            line
            for text in old
            for line in self._block_lines(text)
            if line not in kept
            and not conflicts.MARKER.fullmatch(line)
            and _hash(line) not in self._generated
        ]
        if dropped and (index := self._index):
            from gemmamem.context.committed_sources import unexplained

            committed = {line for text in self._committed() for line in _lines(text)}
            root, name = index.name_of(self._project.root), index.name_of(self._path)
            typed = unexplained(index, root, name, committed.intersection(dropped))
            kept |= committed.difference(typed)
        text = "".join(f"{line}\n" for line in dict.fromkeys(dropped) if line not in kept)
        if not text.strip():
            return
        saved = self._folder / f"{self._path.stem}-{_hash(text)[:8]}.dropped.md"
        writing.rewrite(saved, lambda _: text, saved, writing.PRIVATE)
        self._project.warn(
            f"Lines typed into the generated part of {self._name} were dropped, and saved in "
            f"{self._project.show(saved)}. To keep them, put them in a GEMINI.md."
        )

    def wrote(self, block: str) -> bool:
        """Tell whether `block` is the whole of what we last wrote here."""
        return _hash(block) in self._generated

    def is_committed(self, block: str) -> bool:
        return any(block_text(text, self._name) == block for text in self._committed())

    def _committed(self) -> list[str]:
        versions = self._index.committed(self._index.name_of(self._path)) if self._index else []
        return [version.decode(errors="replace") for version in versions]

    def note_generated(self, content: str) -> None:
        """Store hashes of the lines just written, and keep those of the staged block."""
        hashes = set(map(_hash, [content, *_lines(content)]))
        with suppress(FileError, OSError):  # Without the hashes, we only save too many lines.
            if (index := self._index) and not index.is_unmerged(name := index.name_of(self._path)):
                staged = (index.read(name) or b"").decode(errors="replace")
                hashes |= self._generated.intersection(map(_hash, _lines(staged)))
            self._folder.mkdir(exist_ok=True)
            self._hashes_file.unlink(missing_ok=True)
            self._hashes_file.write_bytes("\n".join(sorted(hashes)).encode())

    @cached_property
    def _folder(self) -> Path:
        if self._index:
            return git.git_path(self._index.top, "gemmamem")
        self._project.home.prepare_data()
        return self._project.home.data / "dropped"

    @property
    def _hashes_file(self) -> Path:
        place = self._index.name_of(self._path) if self._index else str(self._path)
        return self._folder / f"{_hash(place)}.hashes"

    @cached_property
    def _generated(self) -> set[str]:
        return set((read_bytes(self._hashes_file) or b"").decode(errors="replace").split())

    def _block_lines(self, text: str) -> list[str]:
        lines = _lines(text)
        return [lines[number] for block in find_blocks(lines, self._name) for number in block]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:12]


def _lines(text: str) -> list[str]:
    return [bare(line) for line in split_lines(text.removeprefix(BOM))]
