"""Finds what someone typed into a snapshot's generated block, and saves it from a rewrite.

We keep hashes of the lines that we wrote, to tell them from typed ones. Otherwise a memory that was
deleted before any commit held it would be saved here too.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gemmamem.context.committed_sources import CommittedSources, among
from gemmamem.disk import git, open_files, writing
from gemmamem.disk.git_index import GitIndex
from gemmamem.disk.leftovers import REMOVE_IT, Leftovers
from gemmamem.disk.reading import read_bytes, read_text
from gemmamem.errors import FileError
from gemmamem.places.project import Project
from gemmamem.text import conflicts
from gemmamem.text.formatting import Line, Wordings, lines_of
from gemmamem.text.generated import block_text, find_blocks, quoted, unprotected
from gemmamem.text.lines import BOM, bare, split_lines
from gemmamem.text.words import words

_SAVED = ".dropped.md"
#: What we put around the sources' text.
_OUR_OWN = re.compile(
    r"## (?:Project|Directory): `.*`|Applies to (?:the whole project|`.*` and below)\."
    r"|<!-- gemmamem[: ](?:begin|end).*|<!-- ?prettier-ignore[-\w ]*-->|</\w+>"
)
_SIGNS = re.compile(r"[\s!-/:-@\[-`{-~]*")  # Such as a fence, a rule or a closing brace.
_TELLING_WORDS = 3  # Fewer words than this may stand in another sentence by chance.


class TypedLines:
    """The typed lines of the snapshot at `path`."""

    def __init__(self, project: Project, path: Path, index: GitIndex | None) -> None:
        self._project, self._path, self._index = project, path, index
        self._name = project.show(path)
        self._history = index and CommittedSources(
            index, index.name_of(project.root), index.name_of(path)
        )

    def dropped(self, old: str, new: str, sources: Sequence[str] = ()) -> list[Line]:
        """Return the typed lines of the file's `old` text that its `new` text lacks.

        `sources` are texts, perhaps in no file any more, from which lines may have been generated.
        """
        if old == new or not (blocks := find_blocks(_lines(old), self._name)):
            return []
        if len(blocks) == 1 and self.wrote(block_text(old, self._name) or ""):
            return []
        kept, everything = set(_lines(new)), lines_of(old)
        inside = [everything[number] for block in blocks for number in block]
        lines = [line for line in inside if line.text not in kept and _may_be_typed(line)]
        if lines:
            # A teammate may have corrected a line back to what we once wrote.
            committed = {line for block in self._committed for line in block.split("\n")}
            lines = [
                line
                for line in lines
                if line.text in committed or _hash(line.text) not in self._generated
            ]
        for texts in (sources, [new]):
            lines = lines and Wordings(texts).lacking(lines)
        if lines and self._history:
            lines = self._history.unexplained(lines, "\n".join(line.text for line in inside))
        lines += [line for line in self._regrouped(inside, new) if line not in lines]
        code = {line.passage for line in lines if line.is_code}
        signs = (line for line in inside if line.passage in code and _SIGNS.fullmatch(line.text))
        return sorted([*lines, *signs])

    def _regrouped(self, inside: Sequence[Line], new: str) -> list[Line]:
        """Return the memories that a commit put under another heading, as from Always to Never."""
        block = "\n".join(line.text for line in inside[1:-1])
        if not self._history or block.strip("\n") not in self._committed:
            return []
        moved = self._history.regrouped(block, block_text(new, self._name) or "")
        return [inside[1 + number] for number in sorted(moved)]

    def committed(self, lines: list[Line]) -> list[Line]:
        """Return those of the `dropped` lines that a commit holds."""
        said = list(filter(_may_be_typed, lines))
        return said and among(said, "\n\n".join(self._committed))

    def save(self, lines: Sequence[Line]) -> None:
        """Keep these lines where the user can get them back, and say so."""
        if not lines:
            return
        text = "".join(f"{line.text}\n" for line in lines)
        saved = self._folder / f"{self._path.stem}-{_hash(text)[:8]}{_SAVED}"
        self._prepare_folder()
        writing.rewrite(saved, lambda _: text, saved, writing.PRIVATE)
        self._project.warn(
            f"Lines typed into the generated part of {self._name} were dropped, and saved in "
            f"{self._project.show(saved)}. To keep them, put them in a GEMINI.md."
        )

    def wrote(self, block: str) -> bool:
        """Tell whether `block` is the whole of what we last wrote here."""
        return _hash(unprotected(quoted(block))) in self._generated

    def is_committed(self, block: str) -> bool:
        return unprotected(quoted(block)) in map(unprotected, self._committed)

    def note_generated(self, blocks: Sequence[str]) -> None:
        """Store hashes of the blocks just written, and keep those of the staged block's lines."""
        contents = list(map(unprotected, blocks))
        hashes = {_hash(text) for content in contents for text in (content, *_lines(content))}
        if (index := self._index) and not index.is_unmerged(name := index.name_of(self._path)):
            with suppress(FileError):
                staged = (index.read(name) or b"").decode(errors="replace")
                hashes |= self._generated.intersection(map(_hash, _lines(staged)))
        self._store(hashes)

    def note_lines_from(self, sources: Sequence[str]) -> None:
        """Store hashes of the lines that came from `sources`, for when those texts are gone."""
        with suppress(FileError):
            block = block_text(read_text(self._path) or "", self._name) or ""
            generated = among(lines_of(block), "\n\n".join(sources))
            self._store(self._generated | {_hash(line.text) for line in generated})

    def _store(self, hashes: set[str]) -> None:
        if hashes != self._generated:
            with suppress(FileError, OSError):  # Without the hashes, we only save too many lines.
                self._prepare_folder()
                self._hashes_file.unlink(missing_ok=True)
                self._hashes_file.write_bytes("\n".join(sorted(hashes)).encode())

    @property
    def _committed(self) -> Iterable[str]:
        return self._history.blocks.values() if self._history else ()

    @cached_property
    def _folder(self) -> Path:
        return _folder(self._project)

    def _prepare_folder(self) -> None:
        if not self._index:
            self._project.home.prepare_data()
        self._folder.mkdir(exist_ok=True)

    @property
    def _hashes_file(self) -> Path:
        place = self._index.name_of(self._path) if self._index else str(self._path)
        return self._folder / f"{_hash(place)}.hashes"

    @cached_property
    def _generated(self) -> set[str]:
        return set((read_bytes(self._hashes_file) or b"").decode(errors="replace").split())


def erase(project: Project, texts: Sequence[str], leftovers: Leftovers) -> None:
    """Take deleted memories out of the lines that were saved."""
    try:
        folder = _folder(project)
    except git.GitError as error:
        leftovers.suspect(".git/gemmamem", str(error))
        return
    for path in sorted(folder.glob(f"*{_SAVED}")):
        with leftovers.noting(REMOVE_IT, any_failure=True):
            writing.rewrite(path, lambda saved: _without(saved, texts), path)
            if not path.stat().st_size:
                open_files.remove(path)


def _without(saved: str, texts: Sequence[str]) -> str:
    """Drop the lines that hold one of `texts`, which may run over several."""
    lines = split_lines(saved)
    found = [(word, number) for number, line in enumerate(lines) for word in words(line)]
    said = [word for word, _ in found]
    doomed: set[int] = set()
    for sought in filter(None, map(words, texts)):
        for start in (n for n, word in enumerate(said) if word == sought[0]):
            if said[start : start + len(sought)] == sought:
                span = range(found[start][1], found[start + len(sought) - 1][1] + 1)
                is_whole = sought == [word for word, number in found if number in span]
                if is_whole or len(sought) >= _TELLING_WORDS:
                    doomed.update(span)
    return "".join(line for number, line in enumerate(lines) if number not in doomed)


def _folder(project: Project) -> Path:
    if project.repository:
        return git.git_path(project.repository, "gemmamem")
    return project.home.data / "dropped"


def _may_be_typed(line: Line) -> bool:
    if conflicts.MARKER.fullmatch(line.text) or _SIGNS.fullmatch(line.text):
        return False
    return not any(_OUR_OWN.fullmatch(" ".join(text.split())) for text in (line.text, line.passage))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:12]


def _lines(text: str) -> list[str]:
    return [bare(line) for line in split_lines(text.removeprefix(BOM))]
