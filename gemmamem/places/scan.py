"""Searches the whole project for files of given names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gemmamem.disk import git
from gemmamem.places.ignores import GEMINI, GIT, IgnoreRules
from gemmamem.places.project import Project


def scan(project: Project, names: Sequence[str]) -> list[Path]:
    """Return the files of the tree that have one of `names`, git-ignored ones included."""
    if not project.scannable:
        return [folder / name for folder in project.way_down() for name in names]
    if project.repository:
        try:
            return in_tree(project, _ask_git(project.root, names))
        except git.GitError as error:
            project.warn(f"{error} The project is searched without git.")
    return list(_walk(project, names))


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
    root = project.root
    rules = [IgnoreRules(root, GEMINI, geminiignore)]
    rules += [] if project.repository else [IgnoreRules(root, GIT)]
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


def _ask_git(root: Path, names: Sequence[str]) -> list[Path]:
    unignored = [f"--exclude=!{git.literal(name)}" for name in names]
    wanted = [f":(glob)**/{git.literal(name)}" for name in names]
    output = git.git(root, "ls-files", "-zco", "--exclude-standard", *unignored, "--", *wanted)
    return [
        root / name for name in dict.fromkeys(git.split_at_nul(output)) if not name.endswith("/")
    ]


def _walk(project: Project, names: Sequence[str]) -> Iterator[Path]:
    rules = [IgnoreRules(project.root, name) for name in (GEMINI, GIT)]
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
        below = ((*parts, name) for name in is_folder if is_folder[name] and name != ".git")
        pending += [path for path in below if not any(r.matches(path, folder=True) for r in rules)]
