"""Reads this machine's memory files, archives and notes, by their names in the repository.

`texts` is imported only where a file has several copies, so that an idle sync loads no parser.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.phrases import HEADING
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.sync.names import GLOBAL, canonical, file_names, is_note, slot_of


class LocalFile(NamedTuple):
    """The copies of one of the repository's files here, such as one for each clone of a project."""

    name: str
    sources: Sequence[Source]
    texts: Sequence[str | None] = ()  # Canonical; None for one that does not exist.

    @property
    def slot(self) -> str:
        return slot_of(self.name)

    @property
    def archived(self) -> bool:
        return self.name == file_names(self.slot)[1]

    @property
    def paths(self) -> list[Path]:
        if is_note(self.name):
            return [source.path.parent / self.name.split("/", 2)[2] for source in self.sources]
        return [source.archive if self.archived else source.path for source in self.sources]

    @property
    def existing(self) -> list[Path]:
        return [path for path, text in zip(self.paths, self.texts, strict=True) if text is not None]

    @property
    def text(self) -> str:
        if not any(self.texts[1:]):
            return self.texts[0] or ""
        from gemmamem.sync.texts import combined

        return combined([text or "" for text in self.texts], self.name)

    @property
    def is_missing(self) -> bool:
        return all(text is None for text in self.texts)

    def holds(self, text: str) -> bool:
        """Tell whether the file has `text` already.

        A file that is missing need not be made for nothing but our heading.
        """
        return text == self.text or (self.is_missing and text.strip() in ("", HEADING))


class Reading(NamedTuple):
    files: dict[str, LocalFile]  # By name.
    failures: dict[str, FileError]  # By `unit_of`.
    warnings: list[str]  # Of notes that cannot be synced.


def read(
    project: Project,
    sources: Mapping[str, Sequence[Source]],
    synced: Collection[str] = (),
    coming: Iterable[str] = (),
) -> Reading:
    """Read the files of each slot in `sources`.

    A note that was `synced` or is `coming` is given too where it is missing.
    """
    reading = Reading({}, {}, [])
    expected = [name for name in (*synced, *coming) if is_note(name)]
    for slot, group in sources.items():
        try:
            pair = [_with_texts(project, LocalFile(name, group)) for name in file_names(slot)]
            reading.files.update({file.name: _prose_first(file) for file in pair})
        except FileError as error:
            reading.failures[slot] = error
        if slot == GLOBAL:
            continue
        listed = [set(_note_names(project, slot, s.path.parent, reading.warnings)) for s in group]
        for name in sorted({n for n in expected if slot_of(n) == slot}.union(*listed)):
            try:
                holders = [s for s, names in zip(group, listed, strict=True) if name in names]
                reading.files[name] = _read_note(
                    project, name, holders, group, name in synced, reading
                )
            except FileError as error:
                reading.failures[name] = error
    return reading


def _with_texts(project: Project, file: LocalFile) -> LocalFile:
    return file._replace(texts=[_read(project, path) for path in file.paths])


def _note_names(project: Project, slot: str, folder: Path, warnings: list[str]) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = (Path(parent, name) for name in folders if os.path.islink(f"{parent}/{name}"))
        warnings.extend(f"{project.show(link)} is not synced: it is a link." for link in links)
        for file in files:
            path = os.path.join(parent, file)
            name = slot + path.removeprefix(str(folder)).replace(os.sep, "/")
            if name in file_names(slot) or file.startswith(".") or not file.lower().endswith(".md"):
                continue
            if is_note(name) and not os.path.islink(path):
                yield name
            else:
                why = "it is a link" if is_note(name) else "not every system can have that name"
                warnings.append(f"{project.show(Path(path))} is not synced: {why}.")


def _read_note(
    project: Project,
    name: str,
    holders: Sequence[Source],
    group: Sequence[Source],
    was_synced: bool,
    reading: Reading,
) -> LocalFile:
    """Read a note from `holders`, the clones that have it. If they differ, the first counts."""
    paths = LocalFile(name, holders).paths
    if texts := [_read(project, path) for path in paths]:
        reading.warnings.extend(
            f"{project.show(path)} is not synced: another clone has a note of that name."
            for path, text in zip(paths, texts, strict=True)
            if text != texts[0]
        )
        same = [source for source, text in zip(holders, texts, strict=True) if text == texts[0]]
        return LocalFile(name, same, texts[:1] * len(same))
    file = LocalFile(name, group, [None] * len(group))
    path, folder = file.paths[0], group[0].path.parent
    # Where a disk ignores case, the name may be taken by a note that is spelled otherwise.
    is_taken = not was_synced and (path.exists() or any(map(os.path.isfile, path.parents)))
    if is_taken or real(path) != real(folder) / path.relative_to(folder):
        raise FileError(project.show(path), "is a link, or another file has its name. Rename that.")
    return file


def _prose_first(file: LocalFile) -> LocalFile:
    """Put the copies that have prose first, since only the first copy's prose is synced."""
    if len(file.sources) == 1:
        return file
    from gemmamem.sync.texts import prose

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
