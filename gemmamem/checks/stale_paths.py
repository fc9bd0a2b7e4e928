"""Reports a project's memories that name something which the project no longer has."""

from collections.abc import Iterator, Mapping

from gemmamem.checks.findings import finding
from gemmamem.checks.project_tree import ProjectTree
from gemmamem.checks.stale import missing
from gemmamem.model import Finding
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.text.document import Document


def check_paths(project: Project, documents: Mapping[Source, Document]) -> Iterator[Finding]:
    items = [
        (source.path, source.folder, item)
        for source, document in documents.items()
        if source.folder
        for item in document.items
    ]
    found = missing(ProjectTree(project), [(folder, item.entry.text) for _, folder, item in items])
    for (path, _, item), names in zip(items, found, strict=True):
        for name in (name for kind, name in names if kind == "path"):
            message = f"{name} does not exist. Run `gemmamem edit {item.entry.id}`, or remove it."
            yield finding("stale-path", path, item.lines.start + 1, message)
