"""Reproduces the context that Gemini CLI loads in a folder, with its wording and order."""

import os
from collections.abc import Sequence
from pathlib import Path

from gemmamem import limits
from gemmamem.context.load import check_expanded, import_path
from gemmamem.disk.paths import OutsideError, confined, identity, is_inside, lineage, real
from gemmamem.errors import FileError
from gemmamem.markdown.imports import ImportMention, gemini_imports
from gemmamem.markdown.redaction import secrets_in
from gemmamem.project.discovery import gemini_startup
from gemmamem.project.project import Project, first_with_marker

#: What JavaScript's `trim` removes.
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def gemini_context(project: Project) -> str:
    loaded = gemini_startup(project)
    seen: set[object] = set()
    tiers = {}
    for title, paths in (
        ("Global", loaded.global_),
        ("Project", loaded.project),
        ("Private Project Memory", loaded.private),
    ):
        blocks = []
        for path in paths:
            if identity(path) in seen:
                continue
            seen.add(identity(path))
            boundary = project.root if title == "Project" else None
            if text := _Expansion(project, path, loaded.markers, boundary).text().strip(_SPACE):
                blocks.append(
                    f"--- Context from: {path} ---\n{text}\n--- End of Context from: {path} ---"
                )
        tiers[title] = "\n\n".join(blocks)
    order = ("Global", "Private Project Memory", "Project")
    return "\n\n".join(f"--- {title} ---\n{tiers[title]}" for title in order if tiers[title])


class _Expansion:
    """One file with its imports inlined, as often as they are named."""

    def __init__(
        self, project: Project, path: Path, markers: Sequence[str], boundary: Path | None
    ) -> None:
        self._project, self._path, self._boundary = project, path, boundary
        self._allowed = real(first_with_marker(lineage(path.parent), markers) or path.parent)
        if boundary and not is_inside(self._allowed, boundary):
            self._allowed = boundary
        self._files: dict[Path, tuple[str, list[tuple[ImportMention, Path | str]]]] = {}
        self._expanded: dict[tuple[Path, frozenset[Path]], str] = {}

    def text(self) -> str:
        try:
            confined(self._path, self._boundary, self._project.show(self._path))
            return self._expand(self._path, frozenset())
        except FileError as error:
            self._project.warn_left_out(error)
            return ""

    def _expand(self, path: Path, importers: frozenset[Path]) -> str:
        if (path, importers) in self._expanded:
            return self._expanded[path, importers]
        text, imports = self._read(path)
        pieces, copied_to, size = [], 0, len(text)
        for mention, target in imports if len(importers) < limits.IMPORT_DEPTH else ():
            if isinstance(target, str):
                inlined = f"<!-- Import failed: {mention.path} - {target} -->"
            elif target in importers:
                inlined = f"<!-- File already processed: {mention.path} -->"
            else:
                inlined = (
                    f"<!-- Imported from: {mention.path} -->\n"
                    f"{self._expand(target, importers | {target})}\n"
                    f"<!-- End of import from: {mention.path} -->"
                )
            size += len(inlined)
            check_expanded(size, self._project.show(self._path))
            pieces += [text[copied_to : mention.offset], inlined]
            copied_to = mention.offset + 1 + len(mention.path)
        self._expanded[path, importers] = "".join(pieces) + text[copied_to:]
        return self._expanded[path, importers]

    def _read(self, path: Path) -> tuple[str, list[tuple[ImportMention, Path | str]]]:
        if path not in self._files:
            data = self._project.files.read_bytes(real(path), self._project.show(path)) or b""
            text = data.decode(errors="replace")
            for secret in secrets_in(text)[:10]:  # This format blanks nothing, so only warn.
                where = f"{self._project.show(path)}:{secret.line}"
                self._project.warn(f"{where} gives Gemini CLI what looks like {secret.kind}.")
            imports = [(mention, self._target(path, mention)) for mention in gemini_imports(text)]
            self._files[path] = text, imports
        return self._files[path]

    def _target(self, importer: Path, mention: ImportMention) -> Path | str:
        """Return the imported file, or Gemini CLI's reason for not importing it."""
        path = import_path(importer, mention)
        try:
            if mention.path.startswith(("file://", "http://", "https://")):
                return "Path traversal attempt"
            confined(path, self._allowed, f"{self._project.show(importer)}: @{mention.path}")
        except OutsideError as error:
            self._project.warn(str(error))
            return "Path traversal attempt"
        if os.path.isdir(path):
            return "EISDIR: illegal operation on a directory, read"
        if not os.path.exists(path):
            return f"ENOENT: no such file or directory, access '{path}'"
        return path
