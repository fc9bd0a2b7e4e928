"""Tells a committed line of a snapshot that we generated from one that somebody typed there."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from gemmamem.context.render import split_parts
from gemmamem.disk import git
from gemmamem.disk.git_index import GitIndex
from gemmamem.text.code_spans import as_code
from gemmamem.text.document import Document
from gemmamem.text.formatting import Line, Wordings
from gemmamem.text.generated import block_text
from gemmamem.text.imports import gemini_imports

_STAGED = ":0"  # Git takes it in place of a commit.
_MOST_COMMITS = 30  # Of a snapshot's history, in search of the one that brought a line.


class CommittedSources:
    """The history of the snapshot `name`, whose project lies in the folder `root`."""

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
        lines = self._unsaid(lines, [_STAGED, "HEAD", *self.blocks], block)
        # A source may have changed since, in a commit that did not rebuild the snapshot.
        pending = [(head, among(lines, old)) for head, old in self.blocks.items() if lines]
        for _ in range(_MOST_COMMITS):
            pending = [(c, held) for c, old in pending if (held := [*set(old) & set(lines)])]
            if not pending:
                break
            commit, held = pending.pop(0)
            commits = self._last_change(commit)
            explained = set(held).difference(self._unsaid(held, commits, block))
            lines = [line for line in lines if line not in explained]
            pending += [(parent, among(held, self._block(parent))) for parent in commits[1:]]
        return lines

    def regrouped(self, block: str, new: str) -> set[int]:
        """Return the lines of `block` with a memory under headings that no source gave it."""
        now = Document(new, self._name).entries
        ids, keys = {entry.id for entry in now}, {entry.key for entry in now}
        items = [
            i
            for i in Document(block, self._name).items
            if i.entry.id in ids and i.entry.key not in keys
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

    def _unsaid(self, lines: list[Line], commits: Iterable[str], block: str) -> list[Line]:
        paths = [posixpath.join(self._root, key.path) for key in split_parts(block)]
        for commit in dict.fromkeys(commits):
            lines = lines and Wordings(self._sources(commit, paths)).lacking(lines)
        return lines

    def _sources(self, commit: str, paths: list[str]) -> Iterator[str]:
        """Yield the text of these files, and of all that they import or link to."""
        queue = paths.copy()
        for path in queue:
            yield (text := self._text(commit, path))
            named = [mention.path for mention in gemini_imports(text)]
            yield from (f"See {as_code(name)}." for name in named)
            if text and "\n" not in text:  # Git keeps a symlink as the path that it leads to.
                named.append(text)
            folder = posixpath.dirname(path)
            others = (posixpath.normpath(posixpath.join(folder, name)) for name in named)
            queue += [
                other
                for other in others
                if other not in queue and other != self._name and not other.startswith("..")
            ]


def among(lines: list[Line], block: str) -> list[Line]:
    """Return the `lines` that `block` has too, in whatever format."""
    lacking = set(Wordings([block]).lacking(lines))
    return [line for line in lines if line not in lacking]
