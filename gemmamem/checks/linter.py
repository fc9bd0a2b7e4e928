"""Runs every check over the whole tree."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gemmamem.checks.contents import ContentCheck
from gemmamem.checks.findings import finding
from gemmamem.checks.untidy import check_untidy
from gemmamem.context import live, live_updates, snapshots
from gemmamem.context.parts import Files, Loader
from gemmamem.disk.paths import OutsideError, confined, identity
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, GemmamemError, StaleError
from gemmamem.model import Finding
from gemmamem.places import discovery, scan
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.places.settings import PROJECT_FILE
from gemmamem.stores import access
from gemmamem.stores.markdown import FileStore
from gemmamem.text.document import Document
from gemmamem.text.tokens import estimate_tokens

MOST_TOKENS = 20_000


def check(project: Project, user: str | None = None) -> list[Finding]:
    stores = access.visible(project, all=True, user=user)
    sources = [store.source for store in stores if isinstance(store, FileStore)]
    contents = ContentCheck(project, sources)
    findings = [found for source in sources for found in contents.check(source)]
    findings += check_untidy(project, contents.documents, user)
    findings += _oversized(project, contents.documents)
    if user is None:
        findings += _passed_over(project, sources)
        findings += _stale_documents(project)
    order = {path: n for n, path in enumerate(dict.fromkeys(found.file for found in findings))}
    return sorted(findings, key=lambda found: (order[found.file], found.line))


def _oversized(project: Project, documents: Mapping[Source, Document]) -> Iterator[Finding]:
    limit = project.settings.limit
    for source, document in documents.items():
        fix = "Archive what is seldom needed with `gemmamem archive ID`"
        if limit and len(document.items) > limit:
            message = f"It has {len(document.items):,} memories; the limit is {limit:,}. {fix}."
            yield finding("oversized", source.path, 1, message)
        elif (tokens := estimate_tokens(document.text)) > MOST_TOKENS:
            message = f"It costs about {tokens:,} tokens on each request. {fix}, or split the file."
            yield finding("oversized", source.path, 1, message)


def _passed_over(project: Project, sources: list[Source]) -> Iterator[Finding]:
    """Find the files that look like memory files, but that we or Gemini CLI do not read."""
    tucked_away = project.root / ".gemini"
    for source in sources:
        if source.scope == "project" and source.path.parent == tucked_away and source.path.exists():
            message = "Gemini CLI does not read this file. Import it from the root's GEMINI.md."
            if not _imported(project, source.path):
                yield finding("not-loaded", source.path, 1, message)
    spellings = {
        spelling: name
        for name in project.names
        for spelling in (name.lower(), name.capitalize(), name.upper(), name)
    }
    loaded = {identity(source.path) for source in sources}
    for path in scan.scan(project, list(spellings)):
        if not os.path.isfile(path) or identity(path) in loaded:
            continue
        try:
            confined(path, project.root)
        except OutsideError as error:
            yield finding("unreadable", path, 1, f"The file {error.cause} Replace the link.")
            continue
        # A gemini.md below the root with no memory section is probably a page about Gemini.
        if path.name not in project.names and (path.parent == project.root or _has_section(path)):
            message = f"Gemini CLI does not read this file. Rename it to {spellings[path.name]}."
            yield finding("not-loaded", path, 1, message)


def _has_section(path: Path) -> bool:
    try:
        return bool(Document(read_text(path) or "", "").sections)
    except FileError:
        return False


def _imported(project: Project, path: Path) -> bool:
    files = Files()
    sources = [
        source for source in discovery.chain(project.at(project.root)) if source.path != path
    ]
    Loader(project, files, strict=False).load(sources)
    return path in files.inputs


def _stale_documents(project: Project) -> Iterator[Finding]:
    """An unreadable source only warns here, because another check reports it."""
    for path in live_updates.documents(project):
        try:
            live.check(project, path)
        except StaleError:
            yield finding("stale-document", path, 1, "It is stale. Run `gemmamem refresh`.")
        except GemmamemError as error:
            project.warn(f"{project.show(path)} was not checked: {error}")
    if project.snapshots:
        try:
            content = snapshots.build(project, None).content
            for path, complaint in snapshots.stale(project, content, None).items():
                yield finding("stale-document", path, 1, f"{complaint} Run `gemmamem snapshot`.")
        except GemmamemError as error:
            project.warn(f"The snapshots of {PROJECT_FILE} were not checked: {error}")
