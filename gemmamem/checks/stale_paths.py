"""Finds a project's memories that name a file which the project no longer has."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from gemmamem.checks.findings import finding
from gemmamem.disk import git
from gemmamem.model import Finding
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.text.document import Document
from gemmamem.text.named_paths import named_paths


class _Listing:
    """The project's paths by their last part, read only if a memory calls for it."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        root = self._project.root
        if self._project.repository:
            files = git.split_at_nul(git.git(root, "ls-files", "-zco", "--exclude-standard"))
        else:
            files = [path.relative_to(root).as_posix() for path in root.rglob("*")]
        by_name: dict[str, set[str]] = {}
        for path in files:
            path = path.rstrip("/")
            while path and path not in by_name.get(name := path.rpartition("/")[2], ()):
                by_name.setdefault(name, set()).add(path)
                path = path.rpartition("/")[0]
        return by_name

    def has(self, path: str) -> bool:
        """People leave leading folders out, so a path that ends like this one will do."""
        path = path.rstrip("/")
        return any(
            f"/{known}".endswith(f"/{path}") and os.path.lexists(self._project.root / known)
            for known in self._by_name.get(path.rpartition("/")[2], ())
        )


def check_paths(project: Project, documents: Mapping[Source, Document]) -> Iterator[Finding]:
    if not project.scannable:
        return
    listing, root = _Listing(project), project.root
    missing = [
        (source, item, path, {root / path, source.folder / path})
        for source, document in documents.items()
        if source.folder
        for item in document.items
        if "." in item.entry.text[:-1] or "/" in item.entry.text
        for path in named_paths(item.entry.text, listing.has)
        if not any(os.path.lexists(base / path) for base in (root, source.folder))
        if not listing.has(path)
    ]
    ignored = _ignored(project, {place for *_, places in missing for place in places})
    for source, item, path, places in missing:
        if not places & ignored:  # What git ignores may just not have been built here.
            message = f"{path} does not exist. Run `gemmamem edit {item.entry.id}`, or remove it."
            yield finding("stale-path", source.path, item.lines.start + 1, message)


def _ignored(project: Project, paths: set[Path]) -> set[Path]:
    if not project.repository:
        return set()
    beyond_links = {path for path in paths if os.path.realpath(path) != str(path)}
    # A missing folder matches a rule such as `dist/` only by what would lie inside it.
    inner = {path / "x": path for path in paths - beyond_links}
    return beyond_links | {inner[p] for p in git.ignored(project.root, inner, even_tracked=True)}
