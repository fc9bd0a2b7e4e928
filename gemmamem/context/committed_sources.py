"""Tells a committed line of a snapshot that we generated from one that somebody typed there."""

import posixpath
import re
from collections.abc import Iterable

from gemmamem.context.render import split_parts
from gemmamem.disk import git
from gemmamem.disk.git_index import GitIndex
from gemmamem.text.credentials import BLANK
from gemmamem.text.generated import block_text
from gemmamem.text.imports import gemini_imports
from gemmamem.text.words import words

_OUR_OWN = re.compile(
    r"## (?:Project|Directory): `.*`|Applies to .*\.|See `.*`\.|<!-- gemmamem:.*|</\w+>"
)


def unexplained(index: GitIndex, root: str, name: str, lines: Iterable[str]) -> list[str]:
    """Return the `lines` whose words no source had when the snapshot `name` was committed.

    A teammate's gemmamem wrote most of them, so our own record of generated lines does not help.
    """
    lines = [line for line in lines if words(line) and not _OUR_OWN.fullmatch(line)]
    if not lines:
        return []
    blocks = (block_text(text.decode(errors="replace"), name) for text in index.committed(name))
    paths = {posixpath.join(root, key.path) for block in blocks for key in split_parts(block or "")}
    last = git.git(index.top, "log", "-1", "--format=%H %P", "--", f":(literal){name}", ok=(0, 128))
    commits = ["HEAD", "MERGE_HEAD", *last.decode().split()]
    known = f" {' '.join(w for commit in commits for w in _words(index, commit, paths))} "
    return [
        line
        for line in lines
        if not all(
            f" {' '.join(found)} " in known for found in map(words, line.split(BLANK)) if found
        )
    ]


def _words(index: GitIndex, commit: str, paths: set[str]) -> list[str]:
    """Return the words of these files, and of all that they import or link to."""
    found, queue = [], sorted(paths)
    for path in queue:
        text = (index.at(commit, path) or b"").decode(errors="replace")
        found += words(text)
        named = [mention.path for mention in gemini_imports(text)]
        if text and "\n" not in text:  # Git keeps a symlink as the path that it leads to.
            named.append(text)
        others = (posixpath.normpath(posixpath.join(posixpath.dirname(path), n)) for n in named)
        queue += [other for other in others if other not in queue and not other.startswith("..")]
    return found
