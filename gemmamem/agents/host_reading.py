"""Finds the rules and memories that a host reads by itself, which must not be given again."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem.context import other_rules
from gemmamem.context.load import LoadedFile, Loader, Part, import_path, with_imports
from gemmamem.context.render import render, repeats, snapshot_section, split_parts
from gemmamem.disk.paths import is_inside
from gemmamem.errors import GemmamemError
from gemmamem.hosts import rule_files
from gemmamem.hosts.description import Host
from gemmamem.markdown.document import Document
from gemmamem.markdown.equivalence import same_but_for_layout
from gemmamem.markdown.escapes import escape
from gemmamem.markdown.generated import block_text, unprotected
from gemmamem.markdown.imports import ImportMention
from gemmamem.markdown.lines import count_line_ends, one_line
from gemmamem.markdown.markers import END
from gemmamem.phrases import AGENT_LABEL, CODE_LABEL, PATHS_LABEL
from gemmamem.project import discovery, private
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state import imports


class Reading(NamedTuple):
    """The files that a host loads by itself."""

    parts: list[Part]
    documents: list[Document]  # As far as the host reads them: one for each part, then imports.
    is_read: bool = True  # Some subagents read no file at all.

    @property
    def paths(self) -> list[Path]:
        return [part.source.path for part in self.parts]

    @property
    def keys(self) -> set[str]:
        return {entry.key for document in self.documents for entry in document.entries}

    def has_in_snapshot(self, text: str) -> bool:
        """Tell whether a snapshot that the host reads has a memory, however it is wrapped."""
        snapshots = (document.text for document in self.documents if document.generated)
        return any(f"- {escape(text)} " in f"{one_line(snapshot)} " for snapshot in snapshots)


class _File(NamedTuple):
    path: Path
    document: Document
    imports: Sequence[tuple[ImportMention, LoadedFile | None]]


def reading(
    host: Host,
    project: Project,
    trusted: bool,
    *,
    subagent: bool = False,
    folders: Sequence[Path] = (),
) -> Reading:
    """Return what the host loads as a chat starts, and when it reads a file in `folders`."""
    paths = host.own_files(project) if host.reads_files(subagent) else []
    paths += [path for folder in folders for path in host.nested_files(project, folder)]
    parts = _load(host, project, paths, trusted)
    following = [part for part in parts if host.follows_imports(part.source.path)]
    imported = [loaded.document for loaded in with_imports(following)[len(following) :]]
    return Reading(
        parts, [*_up_to(host.read_limit(project), parts), *imported], host.reads_files(subagent)
    )


def left_to_give(
    host: Host, project: Project, chain: list[Part], own: Reading, known: Collection[str]
) -> tuple[list[Part], set[str]]:
    """Return the parts that the host does not read, and the keys of the memories that it has."""
    parts = _not_read_by_host(project.root, _less_surplus_rules(host, project, chain, own), own)
    known = {*known, *own.keys}
    entries = [e for part in parts for e in part.loaded.document.entries if e.key not in known]
    in_place = [part for part in parts if part.source.owner]
    imported = ImportedCopies(host, project, own if host.needs_rules else Reading([], []), in_place)
    return parts, known | {
        entry.key for entry in entries if imported.must_withhold(entry.id, entry.text)
    }


def _less_surplus_rules(
    host: Host, project: Project, chain: list[Part], own: Reading
) -> list[Part]:
    """Leave out other tools' rules that the host loads itself, or where it has its own."""
    others = [part.source for part in chain if part.source.owner]
    if not others:
        return chain
    folders = {source.folder or project.root for source in others} if own.is_read else set()
    paths = {
        *own.paths,
        *(path for folder in folders for path in host.loaded_rule_files(project, folder)),
    }
    quiet, covered, loaded = project.silent(), set(), set()
    for source in _sources(
        host, project, sorted(filter(os.path.isfile, paths)), host.trusts(project)
    ):
        fields, rules = rule_files.fields_of(quiet, source), other_rules.rules_in(quiet, source)
        if rules and not fields.is_on_request(source.path.name):
            loaded.add(rules)
            is_above_root = not source.is_in_project and is_inside(project.root, source.path.parent)
            is_note = other_rules.is_for_everyone(project, source)
            if not (fields.is_conditional or is_above_root or is_note):
                covered.add(
                    source.folder and (rule_files.folder_of(project, source.path) or source.folder)
                )

    def is_wanted(source: Source) -> bool:
        is_lacking = source.folder not in covered or other_rules.is_for_everyone(project, source)
        return is_lacking and other_rules.rules_in(project, source) not in loaded

    return [part for part in chain if not part.source.owner or is_wanted(part.source)]


def _not_read_by_host(root: Path, parts: list[Part], own: Reading) -> list[Part]:
    """Leave out each file that the host reads, itself or in a snapshot that has it as it is now."""
    texts = {document.text for document in own.documents}
    read = ["\n".join(text.splitlines()) + "\n" for text in texts]
    generated = (
        block_text(document.text, document.name) or ""
        for document in own.documents
        if document.generated
    )
    blocks = [split_parts(unprotected(block)) for block in generated]
    shared = [part for part in parts if part.source.is_in_project and not part.source.owner]
    dropped = repeats(shared)

    def in_snapshot(part: Part) -> bool:
        skipped = [(0, position) for n, position in dropped if shared[n] is part]
        text = render([part], root, skipped, snapshot_section)
        if any(text in other for other in read):
            return True
        return any(
            key in block and same_but_for_layout(own_text, block[key])
            for key, own_text in (split_parts(text).items() if blocks else ())
            for block in blocks
        )

    wanted = []
    for part in parts:
        if read and part in shared and in_snapshot(part):
            continue
        if part.loaded.document.text not in texts:
            part.loaded.imports = [
                (mention, None if imported and imported.text in texts else imported)
                for mention, imported in part.loaded.imports
            ]
            wanted.append(part)
            continue
        for mention, imported in part.loaded.imports:
            if imported and imported.document.text not in texts:
                path = import_path(part.source.path, mention)
                wanted.append(Part(part.source._replace(path=path), imported))
    return wanted


class ImportedCopies:
    """Tells whether a memory is a copy, made by `import`, that the host must not be given.

    Either the host has that rule, from its own files or from those `in_place` that we give it. Or
    the copy came from one of its files, which no longer says it.
    """

    def __init__(
        self, host: Host, project: Project, own: Reading, in_place: Sequence[Part] = ()
    ) -> None:
        self._project, self._reads_files = project, own.is_read
        self._origins = {id: o for id, o in imports.origins(project).items() if o.tool == host.name}
        paths = host.loaded_rule_files(project, project.root) if own.is_read else []
        rules = _load(host, project, paths, host.trusts(project)) if paths else []
        rules += in_place
        documents = [*own.documents[: len(own.parts)], *(part.loaded.document for part in rules)]
        self._files = [
            _File(
                source.path, document, loaded.imports if host.follows_imports(source.path) else ()
            )
            for (source, loaded), document in zip(own.parts + rules, documents, strict=True)
        ]
        following = [part for part in rules if host.follows_imports(part.source.path)]
        others = [*own.documents, *(loaded.document for loaded in with_imports(following))]
        self._texts = list({document.text for document in (*documents, *others)})

    def must_withhold(self, id: str, text: str) -> bool:
        origin = self._origins.get(id)
        # Parsing the files as `import` does is slow, so compare words first: that rules out most.
        if self._texts and _words(text) <= self._vocabulary:
            came_from_one = origin and any(str(file.path) == origin.file for file in self._files)
            if came_from_one or id in self._ids:
                return True
        if not origin:
            return False
        is_loaded = origin.loaded_in and is_inside(self._project.root, origin.loaded_in)
        return bool(is_loaded and self._reads_files) or self._is_outdated(origin, text)

    def _is_outdated(self, origin: imports.Origin, text: str) -> bool:
        if not imports.has_changed(self._project, origin):
            return False
        from gemmamem.transfer.copies import is_outdated

        return is_outdated(self._project, origin, text)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return _words(" ".join([CODE_LABEL, PATHS_LABEL, AGENT_LABEL, *self._texts]))

    @cached_property
    def _ids(self) -> set[str]:
        return {id for file in self._files for id in self._ids_in(file, ())}

    def _ids_in(self, file: _File, labels: Sequence[str]) -> Iterator[str]:
        from gemmamem.transfer.readers.interface import InputFile
        from gemmamem.transfer.readers.rules_and_topics import read_any_markdown

        path, document, mentioned = file
        text = "\n".join(document.text.removeprefix(document.bom).splitlines())
        below = {import_path(path, mention): loaded for mention, loaded in mentioned if loaded}
        with suppress(GemmamemError):
            found = read_any_markdown(InputFile(text + "\n", path.name, path, labels=labels))
            # What goes to the archive, the host loads only on request.
            yield from (note.entry.id for note in found.notes if not note.archived)
            for typed, conditions in found.imports:
                if (target := Path(os.path.normpath(path.parent / typed))) in below:
                    inner = _File(target, below[target].document, below[target].imports)
                    yield from self._ids_in(inner, conditions)


def _load(host: Host, project: Project, paths: list[Path], trusted: bool) -> list[Part]:
    # Our warnings say what we left out or redacted, which is not true of what the host reads.
    quiet = project.silent() if host.needs_rules else project
    return Loader(quiet, strict=False).load(_sources(host, project, paths, trusted))


def _sources(host: Host, project: Project, paths: list[Path], trusted: bool) -> list[Source]:
    sources = []
    for path in paths:
        if is_inside(path, project.home.gemini):
            sources.append(Source(path, "private" if path.name == private.FILE_NAME else "global"))
        elif is_inside(path, host.folder()) or not is_inside(path, project.root):
            sources.append(Source(path, "global"))
        elif trusted:
            sources.append(discovery.project_source(project, path))
    return sources


def _up_to(room: int | None, parts: list[Part]) -> Iterator[Document]:
    """Yield the parts' documents, cutting the project's off once they have filled `room` bytes."""
    for part in parts:
        document = part.loaded.document
        if room is not None and part.source.is_in_project:
            data = document.text.encode()
            if len(data) > room:
                text = data[: data.rfind(b"\n", 0, room) + 1].decode()
                lines = count_line_ends(text)
                if any(block.start < lines < block.stop for block in document.generated):
                    text += f"{END}\n"  # A block that never ends would be an error.
                document = Document(text, document.name)
            room = max(room - len(data), 0)
        yield document


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
