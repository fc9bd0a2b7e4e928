"""This machine's files, as they were read at one moment."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.model import SyncedFile
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.syncing.copies import combined
from gemmamem.syncing.manifest import file_names, slot_of
from gemmamem.syncing.spelling import canonical
from gemmamem.text.wording import HEADING


class LocalFile(NamedTuple):
    """The copies of one of the repository's files here, such as one for each clone of a project."""

    name: str
    sources: Sequence[Source]
    archived: bool
    texts: Sequence[str | None]  # Canonical; None for one that does not exist.

    @property
    def slot(self) -> str:
        return slot_of(self.name)

    @property
    def paths(self) -> list[Path]:
        return [source.archive if self.archived else source.path for source in self.sources]

    @property
    def text(self) -> str:
        return combined([text or "" for text in self.texts], self.name)

    @property
    def is_missing(self) -> bool:
        return all(text is None for text in self.texts)

    def holds(self, text: str) -> bool:
        """A file that is missing need not be made for nothing but our heading."""
        return text == self.text or (self.is_missing and text.strip() in ("", HEADING))

    def difference(self, old: str, new: str) -> SyncedFile:
        from gemmamem.stores.interface import as_memory
        from gemmamem.text.pruning import parsed, prose

        before, after = (parsed(text, self.name).entries for text in (old, new))
        place = (self.sources[0].scope, self.archived, self.paths[0], None)
        had, has = set(before), set(after)
        return SyncedFile(
            file=self.paths[0],
            added=[as_memory(entry, *place) for entry in after if entry not in had],
            removed=[as_memory(entry, *place) for entry in before if entry not in has],
            prose=prose(old, self.name) != prose(new, self.name),
        )


def read(
    project: Project, sources: Mapping[str, Sequence[Source]]
) -> tuple[dict[str, LocalFile], dict[str, FileError]]:
    """Return the files by their names, and for each slot that cannot be read, why."""
    files: dict[str, LocalFile] = {}
    failures = {}
    for slot, group in sources.items():
        try:
            pair = [LocalFile(name, group, bool(n), []) for n, name in enumerate(file_names(slot))]
            files |= {
                f.name: _prose_first(f._replace(texts=[_read(project, path) for path in f.paths]))
                for f in pair
            }
        except FileError as error:
            failures[slot] = error
    return files, failures


def _prose_first(file: LocalFile) -> LocalFile:
    """Only the first copy's prose travels, so a new clone with none must not take that place."""
    if len(file.sources) == 1:
        return file
    from gemmamem.text.pruning import prose

    copies = sorted(
        zip(file.sources, file.texts, strict=True),
        key=lambda copy: not prose(copy[1] or "", file.name),
    )
    return file._replace(sources=[s for s, _ in copies], texts=[text for _, text in copies])


def _read(project: Project, path: Path) -> str | None:
    try:
        text = read_text(path)
    except FileError as error:
        error.file = project.show(path)
        raise
    return None if text is None else canonical(text)
