"""Knows the memories that were imported from a host's own rule files, which it still reads."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gemmamem.agents.hosts.description import Host
from gemmamem.agents.own_reading import Reading, load
from gemmamem.context.parts import Files, LoadedFile, Part, import_path, with_imports
from gemmamem.errors import GemmamemError
from gemmamem.places.project import Project
from gemmamem.text.document import Document

#: What an import may put before a rule.
_LEAD_INS = "Code: For files matching: Not for the agent"


class Imported:
    """Nothing is recorded at an import, so a rule that leaves the host's file is given again."""

    def __init__(self, host: Host, project: Project, own: Reading) -> None:
        parts = own.parts
        if not host.follows_imports:  # Its documents may be cut short, too.
            pairs = zip(parts, own.documents, strict=True)
            parts = [_alone(part, document) for part, document in pairs]
        if paths := host.rule_files(project):
            rules = load(host, project, paths, host.trusts(project), Files())
            if not host.follows_imports:
                rules = [_alone(part, part.loaded.document) for part in rules]
            parts = parts + rules
        self._parts = parts
        self._texts = [loaded.document.text for loaded in with_imports(parts)]

    def has(self, id: str, text: str) -> bool:
        # Reading the files as an import does is slow, and the words rule most memories out.
        return bool(self._texts) and _words(text) <= self._vocabulary and id in self._ids

    @cached_property
    def _vocabulary(self) -> set[str]:
        return _words(" ".join([_LEAD_INS, *self._texts]))

    @cached_property
    def _ids(self) -> set[str]:
        return {
            id for source, loaded in self._parts for id in self._ids_in(source.path, loaded, ())
        }

    def _ids_in(self, path: Path, loaded: LoadedFile, labels: Sequence[str]) -> Iterator[str]:
        from gemmamem.transfer.readers.any_markdown import read_any_markdown
        from gemmamem.transfer.readers.interface import Page

        text = "\n".join(loaded.document.text.removeprefix(loaded.document.bom).splitlines())
        below = {import_path(path, mention): file for mention, file in loaded.imports if file}
        with suppress(GemmamemError):
            found = read_any_markdown(Page(text + "\n", path.name, path, labels=labels))
            # What goes to the archive, the host loads only on request.
            yield from (note.entry.id for note in found.notes if not note.archived)
            for typed, conditions in found.imports:
                if (target := Path(os.path.normpath(path.parent / typed))) in below:
                    yield from self._ids_in(target, below[target], conditions)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _alone(part: Part, document: Document) -> Part:
    """Return the part without its imports."""
    return Part(
        part.source, LoadedFile(Files(), document.text, document.name, whole=document.whole)
    )
