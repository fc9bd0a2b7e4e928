"""Checks the text of each file, and of the files that it imports."""

import os
from collections.abc import Iterator
from pathlib import Path

from gemmamem import limits
from gemmamem.checks.findings import finding
from gemmamem.context.parts import import_boundary, import_path
from gemmamem.disk.paths import OutsideError, confined, identity
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.model import Finding
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.text.document import Document
from gemmamem.text.imports import ImportMention, gemini_imports, markdown_imports
from gemmamem.text.leftovers import likely_continued
from gemmamem.text.secrets import secrets_in


class ContentCheck:
    def __init__(self, project: Project, sources: list[Source]) -> None:
        self._project = project
        self._seen = {identity(source.path) for source in sources}
        #: The memory files that could be read.
        self.documents: dict[Source, Document] = {}

    def check(self, source: Source) -> Iterator[Finding]:
        yield from self._file(source, source.path, source.boundary, 0)
        yield from self._file(source, source.archive, source.boundary, None)

    def _file(
        self, source: Source, path: Path, boundary: Path | None, depth: int | None
    ) -> Iterator[Finding]:
        """`depth` is None for an archive, whose imports nobody follows."""
        name, whole = self._project.show(path), source.scope == "private" and not depth
        try:
            text = read_text(confined(path, boundary, name), name)
            if text is None:
                return
            document = Document(text, name, whole=whole)
        except FileError as error:
            yield finding("unreadable", path, error.line, f"The file {error.cause}")
            return
        if depth == 0:
            self.documents[source] = document
        if conflict := document.conflict:
            yield finding("conflict-markers", path, conflict.line, "Resolve this merge conflict.")
        if not depth and (unclosed := document.outline.unclosed):
            message = f"This opens {unclosed.what} that never closes, which hides what follows."
            yield finding("unclosed-block", path, unclosed.line + 1, f"{message} Close it.")
        for hidden in document.indented_headings():
            yield finding("indented-heading", path, hidden.line, f"This {hidden.cause}")
        for item, lines in likely_continued(document) if depth == 0 else ():
            message = (
                f"This text is no part of the memory above it, {item.entry.id}, and stays when "
                "that is moved or deleted. If it belongs to it, indent it."
            )
            yield finding("loose-text", path, lines.start + 1, message)
        for secret in secrets_in(text, whole=whole):
            message = (
                f"This looks like {secret.kind}. Remove it and revoke it; if it is no secret, "
                "add the word `allowed` to the memory's stamp."
            )
            yield finding("secret", path, secret.line, message)
        if depth is not None:
            yield from self._imports(source, path, document, depth)

    def _imports(
        self, source: Source, path: Path, document: Document, depth: int
    ) -> Iterator[Finding]:
        meant = {(m.line, m.path): m for m in markdown_imports(document)}
        generated = {line for block in document.generated for line in block}
        seen = {
            (m.line, m.path): m for m in gemini_imports(document.text) if m.line not in generated
        }
        boundary = import_boundary(self._project, source)
        for key, mention in (meant | seen).items():
            target = import_path(path, mention)
            fault = _fault(target, boundary, depth)
            if key in meant and not fault:
                if identity(target) not in self._seen:
                    self._seen.add(identity(target))
                    yield from self._file(source, target, boundary, depth + 1)
            elif key in meant and _looks_like_import(mention):
                message = f"@{mention.path} {fault}. Correct the path, or remove the import."
                yield finding("broken-import", path, mention.line + 1, message)
            elif key in seen and depth < limits.IMPORT_DEPTH:
                result = "an error comment" if fault else "that file, though it stands in code"
                message = f"Gemini CLI replaces @{mention.path} with {result}. Write \\@ for the @."
                yield finding("accidental-import", path, mention.line + 1, message)


def _looks_like_import(mention: ImportMention) -> bool:
    return mention.path.startswith(("./", "../")) or mention.path.lower().endswith(".md")


def _fault(target: Path, boundary: Path, depth: int) -> str | None:
    try:
        confined(target, boundary)
    except OutsideError:
        return "leads outside the project or into .git"
    if not os.path.exists(target) or os.path.isdir(target):
        return "names no file"
    return (
        f"is more than {limits.IMPORT_DEPTH} imports deep" if depth >= limits.IMPORT_DEPTH else None
    )
