"""Searches the whole project for files of given names, and obeys its ignore files."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gemmamem.disk import git
from gemmamem.disk.reading import read_bytes
from gemmamem.markdown.lines import BOM
from gemmamem.project.project import Project

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

GITIGNORE, GEMINIIGNORE = ".gitignore", ".geminiignore"
_RULE_ENDINGS = (".md", ".mdc", "rules")


class IgnoreRules:
    """The rules of the files called `name` below `root`, each read when it is first needed."""

    def __init__(self, root: Path, name: str, top: str | None = None) -> None:
        """`top` stands in for the text of the root's file."""
        self._root, self._name = root, name
        self._specs: dict[tuple[str, ...], GitIgnoreSpec | None] = {}
        if top is not None:
            self._specs[()] = _compile(top.encode()) if top else None

    def matches(self, parts: Sequence[str], *, folder: bool) -> bool:
        """Tell whether a rule excludes this path itself. The deepest matching file decides."""
        slash = "/" if folder else ""
        for depth in reversed(range(len(parts) if self._name == GITIGNORE else 1)):
            if spec := self._spec(tuple(parts[:depth])):
                verdict = spec.check_file("/".join(parts[depth:]) + slash).include
                if verdict is not None:
                    return verdict
        return False

    def excludes_folder(self, parts: Sequence[str]) -> bool:
        return any(self.matches(parts[: n + 1], folder=True) for n in range(len(parts)))

    def excludes_file(self, parts: Sequence[str]) -> bool:
        return self.excludes_folder(parts[:-1]) or self.matches(parts, folder=False)

    def _spec(self, parts: tuple[str, ...]) -> "GitIgnoreSpec | None":
        if parts not in self._specs:
            path = self._root.joinpath(*parts, self._name)
            usable = os.path.isfile(path) and not os.path.islink(path)  # As in git.
            self._specs[parts] = _compile(read_bytes(path) or b"") if usable else None
        return self._specs[parts]


def scan(
    project: Project, names: Sequence[str], rules: re.Pattern[str] | None = None
) -> list[Path]:
    """Return the files of the tree that have one of `names`, git-ignored ones included.

    With `rules`, the rule files whose path from the root has that pattern are returned too.
    """
    if not project.scannable:
        return [folder / name for folder in project.folders_from_root() for name in names]
    if project.repository:
        try:
            return in_tree(project, _ask_git(project.root, names, rules))
        except git.GitError as error:
            project.warn(f"{error} The project is searched without git.")
    return list(_walk(project, names, rules))


def in_tree(project: Project, paths: Iterable[Path], geminiignore: str | None = None) -> list[Path]:
    """Return those of `paths` whose folder no ignore file excludes."""
    paths = list(paths)
    excluded = excluded_folders(
        project, {path.parent for path in paths} - {project.root}, geminiignore
    )
    return [path for path in paths if path.parent not in excluded]


def excluded_folders(
    project: Project, folders: set[Path], geminiignore: str | None = None
) -> set[Path]:
    """Return those of `folders` that are ignored, or reached through a symlink.

    `geminiignore` stands in for the text of the root's `.geminiignore`.
    """
    root = project.root
    rules = [IgnoreRules(root, GEMINIIGNORE, geminiignore)]
    if not project.repository:
        rules.append(IgnoreRules(root, GITIGNORE))
    excluded = {
        folder
        for folder in folders
        # The index may still list files below what has become a symlink.
        if os.path.realpath(folder) != str(folder)
        or any(rule.excludes_folder(folder.parts[len(root.parts) :]) for rule in rules)
    }
    if project.repository:
        excluded |= git.ignored(root, folders - excluded, even_tracked=True)
    return excluded


def _ask_git(root: Path, names: Sequence[str], rules: re.Pattern[str] | None) -> list[Path]:
    unignored = [f"--exclude=!{git.literal(name)}" for name in names]
    wanted = [f":(glob)**/{git.literal(name)}" for name in names]
    # Each pattern costs git a pass over the index, so a few wide ones stand for all rule files.
    wanted += [f"*{ending}" for ending in _RULE_ENDINGS] if rules else []
    output = git.git(root, "ls-files", "-zco", "--exclude-standard", *unignored, "--", *wanted)
    return [
        root / name
        for name in dict.fromkeys(git.split_at_nul(output))
        if name.rpartition("/")[2] in names or (rules and rules.search(name))
    ]


def _walk(project: Project, names: Sequence[str], rules: re.Pattern[str] | None) -> Iterator[Path]:
    ignores = [IgnoreRules(project.root, name) for name in (GEMINIIGNORE, GITIGNORE)]
    pending: list[tuple[str, ...]] = [()]
    while pending:
        parts = pending.pop()
        folder = project.root.joinpath(*parts)
        try:
            with os.scandir(folder) as listing:
                is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError as error:
            project.warn(f"{project.show(folder)} cannot be searched: {error.strerror}.")
            continue
        if parts and (".git" in is_folder or folder == project.home.gemini):
            continue
        yield from (folder / name for name in names if name in is_folder)
        texts = (name for name in is_folder if name.endswith(_RULE_ENDINGS) and name not in names)
        yield from (folder / n for n in texts if rules and rules.search("/".join([*parts, n])))
        below = ((*parts, name) for name in is_folder if is_folder[name] and name != ".git")
        pending += [
            path for path in below if not any(r.matches(path, folder=True) for r in ignores)
        ]


def _compile(data: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    valid = []
    for line in os.fsdecode(data).removeprefix(BOM).splitlines():
        with suppress(ValueError, re.error):  # Git passes over a line that makes no sense.
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
