"""Finds in git who added a team's memory, and when."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk import git
from gemmamem.disk.paths import is_inside, real
from gemmamem.errors import GemmamemError
from gemmamem.history import queries
from gemmamem.markdown.document import BULLET
from gemmamem.markdown.entry import normal_text
from gemmamem.markdown.lines import BOM, one_line, split_lines
from gemmamem.markdown.stamps import format_time
from gemmamem.memories import lookup
from gemmamem.model.core import SHARED, Memory
from gemmamem.model.reports import Change
from gemmamem.project.files import archive_name
from gemmamem.project.project import Project

_MOST_COMMITS = 2000


class _Commit(NamedTuple):
    hash: str
    author: str
    time: str


def with_commits(
    project: Project, id: str | None, actor: str | None, since: datetime | None, limit: int
) -> list[Change]:
    """Return history's changes. For one team's memory, the commit that added it is among them."""
    changes = queries.changes(project, id, actor, since, limit)
    if id is None or actor is not None:
        return changes
    with suppress(GemmamemError):  # It may be gone, and only in history.
        commit = Commits(project).adding(lookup.one(project, lookup.Query([id])).memory)
        if commit and (since is None or commit.time >= format_time(since)):
            changes = sorted([commit, *changes], key=lambda change: change.time, reverse=True)
    return changes[: limit or None]


class Commits:
    """Reads the log of each file once, when it is first asked about."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lines = cache(lambda file: split_lines(project.files.read_text(file) or ""))

    @cached_property
    def _head(self) -> bytes:
        """The present commit, or nothing before the first."""
        with suppress(GemmamemError):
            return git.git(self._project.repository or self._project.root, "rev-parse", "HEAD")
        return b""

    def adding(self, memory: Memory) -> Change | None:
        """Return the latest commit that added the memory's words. A new label or a move is none."""
        top, file = self._project.repository, memory.file and real(memory.file)
        if not (top and file and memory.line and memory.scope in SHARED and is_inside(file, top)):
            return None
        with suppress(GemmamemError, IndexError):
            additions = _additions(top, file, self._head) if self._head else {}
            if commit := additions.get(_words(self._lines(file)[memory.line - 1])):
                return Change(
                    change=0,
                    time=commit.time,
                    actor=commit.author,
                    action="commit",
                    removed=[],
                    added=[memory],
                    erased=0,
                    undone=False,
                    commit=commit.hash,
                )
        return None


@lru_cache(maxsize=256)  # The page asks at every key press.
def _additions(top: Path, file: Path, head: bytes) -> dict[str, _Commit]:
    """Return, by the words of an item's first line, the latest commit that added them."""
    name = re.sub(r"\.archive\.md$", ".md", file.name)
    paths = [
        f":(literal){file.with_name(own).relative_to(top).as_posix()}"
        for own in (name, archive_name(name))
    ]
    # A clone's config may name a program for any of these.
    plain = ("--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color", "--no-renames")
    form = "--format=%x00%H%x09%at%x09%aN"
    log = git.git(
        top, *git.OFFLINE, "log", f"-{_MOST_COMMITS}", "-p", "-U0", *plain, form, "--", *paths
    )
    found: dict[str, _Commit] = {}
    for entry in log.decode(errors="replace").split("\0")[1:]:
        header, *lines = entry.split("\n")
        hash, seconds, author = header.split("\t", 2)
        commit = _Commit(hash, one_line(author), format_time(datetime.fromtimestamp(int(seconds))))
        added, removed = (
            Counter(_words(line[1:]) for line in lines if line[:1] == sign) for sign in "+-"
        )
        for words in added - removed:
            found.setdefault(words, commit)
    found.pop("", None)
    return found


def _words(line: str) -> str:
    bullet = BULLET.match(line := line.removeprefix(BOM))
    return normal_text(one_line(line[bullet.end() :].partition("<!--")[0])) if bullet else ""
