"""Finds what someone typed into a snapshot's generated block, and saves it from a rewrite.

Typed lines are told from generated ones by stored hashes of what we wrote, and by the sources in
git's history. Otherwise a memory that was deleted before any commit had it would be saved too.
"""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gemmamem.context.render import split_parts
from gemmamem.disk import git, open_files, writing
from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.git_index import GitIndex
from gemmamem.disk.reading import read_bytes, read_text
from gemmamem.errors import FileError
from gemmamem.language.words import words
from gemmamem.markdown import markers
from gemmamem.markdown.document import Document
from gemmamem.markdown.equivalence import KnownText, Line, lines_of
from gemmamem.markdown.escapes import as_code
from gemmamem.markdown.generated import block_text, find_blocks, quoted, unprotected
from gemmamem.markdown.imports import gemini_imports
from gemmamem.markdown.lines import BOM, bare_lines, split_lines
from gemmamem.project.project import Project

_SAVED_SUFFIX = ".dropped.md"
#: What we put around the sources' text.
_GENERATED_FRAME = re.compile(
    r"## (?:Project|Directory): `.*`|Applies to (?:the whole project|`.*` and below)\."
    r"|<!-- gemmamem[: ](?:begin|end).*|<!-- ?prettier-ignore[-\w ]*-->|</\w+>"
)
_PUNCTUATION_ONLY = re.compile(r"[\s!-/:-@\[-`{-~]*")  # Such as a fence, a rule or a closing brace.
_TELLING_WORDS = 3  # Fewer words than this may stand in another sentence by chance.

_STAGED = ":0"  # Git takes it in place of a commit.
_MOST_COMMITS = 30  # Of a snapshot's history, in search of the one that brought a line.


class TypedLines:
    """The typed lines of the snapshot at `path`."""

    def __init__(self, project: Project, path: Path, index: GitIndex | None) -> None:
        self._project, self._path, self._index = project, path, index
        self._name = project.show(path)
        self._history = index and _CommittedSources(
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
        new_lines, everything = set(_lines(new)), lines_of(old)
        inside = [everything[number] for block in blocks for number in block]
        lines = [line for line in inside if line.text not in new_lines and _may_be_typed(line)]
        if lines:
            # A teammate may have corrected a line back to what we once wrote.
            committed = {line for block in self._committed for line in block.split("\n")}
            lines = [
                line
                for line in lines
                if line.text in committed or _hash(line.text) not in self._generated
            ]
        for texts in (sources, [new]):
            lines = lines and KnownText(texts).lacking(lines)
        if lines and self._history:
            lines = self._history.unexplained(lines, "\n".join(line.text for line in inside))
        lines += [line for line in self._regrouped(inside, new) if line not in lines]
        code = {line.passage for line in lines if line.is_code}
        signs = (
            line
            for line in inside
            if line.passage in code and _PUNCTUATION_ONLY.fullmatch(line.text)
        )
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
        return said and _among(said, "\n\n".join(self._committed))

    def save(self, lines: Sequence[Line]) -> None:
        """Write these lines to a file where the user can get them back, and say so."""
        if not lines:
            return
        text = "".join(f"{line.text}\n" for line in lines)
        saved = self._folder / f"{self._path.stem}-{_hash(text)[:8]}{_SAVED_SUFFIX}"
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
            generated = _among(lines_of(block), "\n\n".join(sources))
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


def erase(project: Project, texts: Sequence[str], failures: EraseFailures) -> None:
    """Take deleted memories out of the lines that were saved."""
    try:
        folder = _folder(project)
    except git.GitError as error:
        failures.suspect(".git/gemmamem", str(error))
        return
    for path in sorted(folder.glob(f"*{_SAVED_SUFFIX}")):
        with failures.collect(REMOVE_IT, any_failure=True):
            writing.rewrite(path, lambda saved: _without(saved, texts), path)
            if not path.stat().st_size:
                open_files.remove(path)


class _CommittedSources:
    """Git's history of the snapshot `name` and its sources. The project is in the folder `root`."""

    def __init__(self, index: GitIndex, root: str, name: str) -> None:
        self._index, self._root, self._name = index, root, name

    @cached_property
    def blocks(self) -> dict[str, str]:
        """The block in each commit that the next one builds on."""
        # In pre-merge-commit, git names the other side only by a variable.
        merged = re.findall(r"\bGITHEAD_([0-9a-f]+)\b", " ".join(os.environ))
        heads = ["HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", *merged]
        return {head: block for head in heads if (block := self._block(head))}

    def unexplained(self, lines: list[Line], block: str) -> list[Line]:
        """Return the `lines` of `block` that no source has, or had when they were committed.

        A teammate's gemmamem wrote most of them, so our own record of generated lines is no help.
        """
        lines = self._not_in_sources(lines, [_STAGED, "HEAD", *self.blocks], block)
        # A source may have changed since, in a commit that did not rebuild the snapshot.
        pending = [(head, _among(lines, old)) for head, old in self.blocks.items() if lines]
        for _ in range(_MOST_COMMITS):
            pending = [
                (commit, sought) for commit, old in pending if (sought := [*set(old) & set(lines)])
            ]
            if not pending:
                break
            commit, sought = pending.pop(0)
            commits = self._last_change(commit)
            explained = set(sought).difference(self._not_in_sources(sought, commits, block))
            lines = [line for line in lines if line not in explained]
            pending += [(parent, _among(sought, self._block(parent))) for parent in commits[1:]]
        return lines

    def regrouped(self, block: str, new: str) -> set[int]:
        """Return the lines of `block` with a memory under headings that no source gave it."""
        now = Document(new, self._name).entries
        ids, keys = {entry.id for entry in now}, {entry.key for entry in now}
        items = [
            item
            for item in Document(block, self._name).items
            if item.entry.id in ids and item.entry.key not in keys
        ]
        paths = [posixpath.join(self._root, key.path) for key in split_parts(block)]
        for head in ["HEAD", *self.blocks] if items else ():
            for commit in (head, *self._last_change(head)):
                for text in self._sources(commit, paths):
                    keys |= {entry.key for entry in Document(text, self._name).entries}
        return {item.lines.start for item in items if item.entry.key not in keys}

    def _block(self, commit: str) -> str:
        return block_text(self._text(commit, self._name), self._name) or ""

    def _text(self, commit: str, name: str) -> str:
        return (self._index.at(commit, name) or b"").decode(errors="replace")

    def _last_change(self, commit: str) -> list[str]:
        """Return the last commit up to `commit` that changed the snapshot, and its parents."""
        arguments = ("log", "-1", "--format=%H %P", "--no-show-signature", commit)
        path = f":(literal){self._name}"
        return git.git(self._index.top, *arguments, "--", path, ok=(0, 128)).decode().split()

    def _not_in_sources(self, lines: list[Line], commits: Iterable[str], block: str) -> list[Line]:
        """Return the `lines` that no source of `block` has in any of the `commits`."""
        paths = [posixpath.join(self._root, key.path) for key in split_parts(block)]
        for commit in dict.fromkeys(commits):
            lines = lines and KnownText(self._sources(commit, paths)).lacking(lines)
        return lines

    def _sources(self, commit: str, paths: list[str]) -> Iterator[str]:
        """Yield the text of these files, and of all that they import or link to."""
        queue = paths.copy()
        for path in queue:
            yield (text := self._text(commit, path))
            named = [mention.path for mention in gemini_imports(text)]
            yield from (f"See {as_code(name)}." for name in named)
            if text and "\n" not in text:  # Git stores a symlink as the path that it leads to.
                named.append(text)
            folder = posixpath.dirname(path)
            others = (posixpath.normpath(posixpath.join(folder, name)) for name in named)
            queue += [
                other
                for other in others
                if other not in queue and other != self._name and not other.startswith("..")
            ]


def _without(saved: str, texts: Sequence[str]) -> str:
    """Drop the lines that hold one of `texts`, which may run over several."""
    lines = split_lines(saved)
    found = [(word, number) for number, line in enumerate(lines) for word in words(line)]
    said = [word for word, _ in found]
    erased: set[int] = set()
    for sought in filter(None, map(words, texts)):
        for start in (n for n, word in enumerate(said) if word == sought[0]):
            if said[start : start + len(sought)] == sought:
                span = range(found[start][1], found[start + len(sought) - 1][1] + 1)
                is_whole = sought == [word for word, number in found if number in span]
                if is_whole or len(sought) >= _TELLING_WORDS:
                    erased.update(span)
    return "".join(line for number, line in enumerate(lines) if number not in erased)


def _folder(project: Project) -> Path:
    if project.repository:
        return git.git_path(project.repository, "gemmamem")
    return project.home.data / "dropped"


def _may_be_typed(line: Line) -> bool:
    if markers.CONFLICT_MARKER.fullmatch(line.text) or _PUNCTUATION_ONLY.fullmatch(line.text):
        return False
    return not any(
        _GENERATED_FRAME.fullmatch(" ".join(text.split())) for text in (line.text, line.passage)
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:12]


def _lines(text: str) -> list[str]:
    return bare_lines(text.removeprefix(BOM))


def _among(lines: list[Line], block: str) -> list[Line]:
    """Return the `lines` that `block` has too, in whatever format."""
    lacking = set(KnownText([block]).lacking(lines))
    return [line for line in lines if line not in lacking]
