"""Knows the memories that were imported from a host's own rule files, which it still reads."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem.agents.hosts.description import Host
from gemmamem.agents.own_reading import Reading, load
from gemmamem.context.load import Files, LoadedFile, import_path, with_imports
from gemmamem.errors import GemmamemError
from gemmamem.markdown.document import Document
from gemmamem.markdown.imports import ImportMention
from gemmamem.phrases import AGENT_LABEL, CODE_LABEL, PATHS_LABEL
from gemmamem.project.project import Project


class _File(NamedTuple):
    path: Path
    document: Document
    imports: Sequence[tuple[ImportMention, LoadedFile | None]]


class Imported:
    """Nothing is recorded at an import, so a rule that leaves the host's file is given again."""

    def __init__(self, host: Host, project: Project, own: Reading) -> None:
        paths = host.rule_files(project)
        rules = load(host, project, paths, host.trusts(project), Files()) if paths else []
        parts = own.parts + rules
        if host.follows_imports:
            self._files = [_File(s.path, loaded.document, loaded.imports) for s, loaded in parts]
            documents = [loaded.document for loaded in with_imports(parts)]
        else:  # Its own documents may be cut short, too.
            documents = own.documents + [part.loaded.document for part in rules]
            pairs = zip(parts, documents, strict=True)
            self._files = [_File(part.source.path, document, ()) for part, document in pairs]
        self._texts = [document.text for document in documents]

    def has(self, id: str, text: str) -> bool:
        # Reading the files as an import does is slow, and the words rule most memories out.
        return bool(self._texts) and _words(text) <= self._vocabulary and id in self._ids

    @cached_property
    def _vocabulary(self) -> set[str]:
        return _words(" ".join([CODE_LABEL, PATHS_LABEL, AGENT_LABEL, *self._texts]))

    @cached_property
    def _ids(self) -> set[str]:
        return {id for file in self._files for id in self._ids_in(file, ())}

    def _ids_in(self, file: _File, labels: Sequence[str]) -> Iterator[str]:
        from gemmamem.transfer.readers.interface import InputFile
        from gemmamem.transfer.readers.rules_and_topics import read_any_markdown

        path, document, imports = file
        text = "\n".join(document.text.removeprefix(document.bom).splitlines())
        below = {import_path(path, mention): loaded for mention, loaded in imports if loaded}
        with suppress(GemmamemError):
            found = read_any_markdown(InputFile(text + "\n", path.name, path, labels=labels))
            # What goes to the archive, the host loads only on request.
            yield from (note.entry.id for note in found.notes if not note.archived)
            for typed, conditions in found.imports:
                if (target := Path(os.path.normpath(path.parent / typed))) in below:
                    inner = _File(target, below[target].document, below[target].imports)
                    yield from self._ids_in(inner, conditions)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
