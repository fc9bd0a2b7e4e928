"""The `check` command: finds what is wrong in the memory files of the whole tree."""

import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from gemmamem import limits
from gemmamem.context import live, live_documents
from gemmamem.context.load import Files, Loader, import_boundary, import_path
from gemmamem.context.snapshots import writer
from gemmamem.credentials import REDACTED, redacted
from gemmamem.disk.paths import OutsideError, confined, identity
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, GemmamemError, StaleError
from gemmamem.language.words import estimate_tokens
from gemmamem.markdown.document import Document
from gemmamem.markdown.imports import ImportMention, gemini_imports, markdown_imports
from gemmamem.markdown.loose_text import likely_continued
from gemmamem.markdown.redaction import secrets_in
from gemmamem.model.core import SHARED, Memory
from gemmamem.model.reports import Finding, Proposal
from gemmamem.phrases import full_text
from gemmamem.project import discovery, scan
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE
from gemmamem.stores import access
from gemmamem.stores.files import MarkdownList
from gemmamem.tidying import proposals

MOST_TOKENS = 20_000
_LONGEST_QUOTE = 160
_ERRORS = ("secret", "unreadable", "conflict-markers", "broken-import")


def check(project: Project, user: str | None = None) -> list[Finding]:
    """Return all findings, grouped by file and sorted by line."""
    stores = access.visible(project, all=True, user=user)
    sources = [store.active.source for store in stores if store.active.source]
    contents = _ContentCheck(project, sources)
    findings = [found for source in sources for found in contents.check(source)]
    findings += _untidy(project, contents.documents, user)
    findings += _oversized(project, contents.documents)
    if user is None:
        findings += _not_loaded(project, sources)
        findings += _stale_documents(project)
    order = {path: n for n, path in enumerate(dict.fromkeys(found.file for found in findings))}
    return sorted(findings, key=lambda found: (order[found.file], found.line))


def _oversized(project: Project, documents: Mapping[Source, Document]) -> Iterator[Finding]:
    limit = project.settings.limit
    for source, document in documents.items():
        fix = "Archive what is seldom needed with `gemmamem archive ID`"
        if limit and len(document.items) > limit:
            message = f"It has {len(document.items):,} memories; the limit is {limit:,}. {fix}."
            yield _finding("oversized", source.path, 1, message)
        elif (tokens := estimate_tokens(document.text)) > MOST_TOKENS:
            message = f"It costs about {tokens:,} tokens on each request. {fix}, or split the file."
            yield _finding("oversized", source.path, 1, message)


def _not_loaded(project: Project, sources: list[Source]) -> Iterator[Finding]:
    """Find the files that look like memory files, but that we or Gemini CLI do not read."""
    gemini_folder = project.root / ".gemini"
    for source in sources:
        if (
            source.scope == "project"
            and source.path.parent == gemini_folder
            and source.path.exists()
        ):
            message = "Gemini CLI does not read this file. Import it from the root's GEMINI.md."
            if not _is_imported(project, source.path):
                yield _finding("not-loaded", source.path, 1, message)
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
            yield _finding("unreadable", path, 1, f"The file {error.cause} Replace the link.")
            continue
        # A gemini.md below the root with no memory section is probably a page about Gemini.
        if path.name not in project.names and (path.parent == project.root or _has_section(path)):
            message = f"Gemini CLI does not read this file. Rename it to {spellings[path.name]}."
            yield _finding("not-loaded", path, 1, message)


def _has_section(path: Path) -> bool:
    try:
        return bool(Document(read_text(path) or "", "").sections)
    except FileError:
        return False


def _is_imported(project: Project, path: Path) -> bool:
    files = Files(project.files)
    sources = [
        source for source in discovery.chain(project.at(project.root)) if source.path != path
    ]
    Loader(project, files, strict=False).load(sources)
    return path in files.inputs


def _stale_documents(project: Project) -> Iterator[Finding]:
    """Find the live documents and snapshots that are out of date.

    An unreadable source only warns here, because another check reports it.
    """
    for path in live_documents.existing(project):
        try:
            live.verify(project, path)
        except StaleError:
            yield _finding("stale-document", path, 1, "It is stale. Run `gemmamem refresh`.")
        except GemmamemError as error:
            project.warn(f"{project.show(path)} was not checked: {error}")
    if project.snapshots:
        try:
            content = writer.build(project, None).content
            for path, complaint in writer.stale(project, content, None).items():
                yield _finding("stale-document", path, 1, f"{complaint} Run `gemmamem snapshot`.")
        except GemmamemError as error:
            project.warn(f"The snapshots of {PROJECT_FILE} were not checked: {error}")


class _ContentCheck:
    """Checks the text of memory files, their archives and the files that they import."""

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
        """Check a file `depth` imports deep. It is None for an archive, which imports nothing."""
        files, name = self._project.files, self._project.show(path)
        scope = None if depth else source.scope
        try:
            text = files.read_text(confined(path, boundary, name), name)
            if text is None:
                return
            document = files.parse(text, name, scope)
        except FileError as error:
            yield _finding("unreadable", path, error.line, f"The file {error.cause}")
            return
        if depth == 0:
            self.documents[source] = document
        if conflict := document.conflict:
            yield _finding("conflict-markers", path, conflict.line, "Resolve this merge conflict.")
        if not depth and (unclosed := document.outline.unclosed):
            message = f"This opens {unclosed.what} that never closes, which hides what follows."
            yield _finding("unclosed-block", path, unclosed.line + 1, f"{message} Close it.")
        for hidden in document.indented_headings():
            yield _finding("indented-heading", path, hidden.line, f"This {hidden.cause}")
        for item, lines in likely_continued(document) if depth == 0 else ():
            message = (
                f"This text is no part of the memory above it, {item.entry.id}, and stays when "
                "that is moved or deleted. If it belongs to it, indent it."
            )
            yield _finding("loose-text", path, lines.start + 1, message)
        for secret in secrets_in(text, scope):
            message = (
                f"This looks like {secret.kind}. Remove it and revoke it; if it is no secret, "
                "add the word `allowed` to the memory's stamp."
            )
            yield _finding("secret", path, secret.line, message)
        if depth is not None:
            yield from self._imports(source, path, document, depth)

    def _imports(
        self, source: Source, path: Path, document: Document, depth: int
    ) -> Iterator[Finding]:
        intended = {(m.line, m.path): m for m in markdown_imports(document)}
        generated = {line for block in document.generated for line in block}
        by_gemini = {
            (m.line, m.path): m for m in gemini_imports(document.text) if m.line not in generated
        }
        boundary = import_boundary(self._project, source)
        for key, mention in (intended | by_gemini).items():
            target = import_path(path, mention)
            fault = _fault(target, boundary, depth)
            if key in intended and not fault:
                if identity(target) not in self._seen:
                    self._seen.add(identity(target))
                    yield from self._file(source, target, boundary, depth + 1)
            elif key in intended and _looks_like_import(mention):
                message = f"@{mention.path} {fault}. Correct the path, or remove the import."
                yield _finding("broken-import", path, mention.line + 1, message)
            elif key in by_gemini and depth < limits.IMPORT_DEPTH:
                result = "an error comment" if fault else "that file, though it stands in code"
                message = f"Gemini CLI replaces @{mention.path} with {result}. Write \\@ for the @."
                yield _finding("accidental-import", path, mention.line + 1, message)


def _looks_like_import(mention: ImportMention) -> bool:
    return mention.path.startswith(("./", "../")) or mention.path.lower().endswith(".md")


def _fault(target: Path, boundary: Path, depth: int) -> str | None:
    """Return why the import of `target` fails, or None if it works."""
    try:
        confined(target, boundary)
    except OutsideError:
        return "leads outside the project or into .git"
    if not os.path.exists(target) or os.path.isdir(target):
        return "names no file"
    if depth >= limits.IMPORT_DEPTH:
        return f"is more than {limits.IMPORT_DEPTH} imports deep"
    return None


def _untidy(
    project: Project, documents: Mapping[Source, Document], user: str | None
) -> Iterator[Finding]:
    """Report what `tidy` would propose."""
    lists = [MarkdownList(project, source) for source in documents]
    for candidate in proposals.candidates(project, lists):
        proposal = proposals.as_proposal(project, candidate, user)
        # A pair is reported where the newer one stands, since that is what someone just wrote.
        place = proposal.memories[-1 if proposal.kind == "similar" else 0]
        assert place.file
        message = redacted(_message(project, proposal), REDACTED)
        code = f"stale-{candidate.missing}" if candidate.missing else candidate.kind
        yield _finding(code, place.file, place.line, message)


def _message(project: Project, proposal: Proposal) -> str:
    first, last = proposal.memories[0], proposal.memories[-1]
    command = f"`gemmamem {shlex.join(proposal.fix)}`"
    if proposal.kind == "duplicate":
        return f"{_quoted(first)} repeats {_place(project, last)}. Run {command}."
    if proposal.kind != "similar":
        run = "Run" if proposal.kind == "expired" else "If that is right, run"
        return f"{_quoted(first)}: {proposal.reason} {run} {command}."
    said = f"{_quoted(last)} is much like the older {_quoted(first)} at {_place(project, first)}."
    if first.scope in SHARED and last.scope not in SHARED:
        return f"{said} That one is the team's: settle with them which holds."
    return f"{said} If it replaces that one, run {command}."


def _quoted(memory: Memory) -> str:
    """Quote the memory's text, shortened, and without backticks, which would read as a command."""
    text = redacted(full_text(memory), REDACTED).replace("`", "'")
    return f'"{text[:_LONGEST_QUOTE]}…"' if len(text) > _LONGEST_QUOTE else f'"{text}"'


def _place(project: Project, memory: Memory) -> str:
    return f"{project.show(memory.file or project.root)}:{memory.line}"


def _finding(code: str, file: Path, line: int | None, message: str) -> Finding:
    return Finding(
        code=code,
        severity="error" if code in _ERRORS else "warning",
        file=file,
        line=line or 1,
        message=message,
    )
