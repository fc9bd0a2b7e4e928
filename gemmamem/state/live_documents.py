"""Records each project's live documents, and caches the files that its last refresh read."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk import json_state
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import is_inside, real
from gemmamem.errors import FileError
from gemmamem.project.home import Home
from gemmamem.project.project import Project

FORMAT = 1
#: The real paths of each root's documents. The one in the project's own folder is left unsaid.
Documents = dict[Path, list[Path]]

DOCUMENT = "CONTEXT.md"
SECTIONS = "sections.cache"
_REFRESH_FILE = "refresh.json"


def read(project: Project, among: Iterable[Path] | None = None) -> Documents:
    """Return the list, with what release 0.2.0 noted in these folders, or in any project's."""
    return _with_unlisted(_stored(project), among or folders(project.home))


def migrate(project: Project) -> Documents:
    """Like `read`, and store what only the records of release 0.2.0 had."""
    stored = _stored(project)
    listed = _with_unlisted(stored, folders(project.home))
    if listed != stored:
        try:
            with locked(project.home.data):
                _store(project, read(project))
        except FileError as error:
            project.warn(str(error))
    return listed


def record(project: Project, paths: Collection[Path]) -> None:
    """List `paths` as this project's and no other's, and forget its documents that are gone."""

    def updated(listed: Documents) -> Documents:
        earlier = filter(os.path.exists, listed.get(project.root, ()))
        others = {root: [p for p in found if p not in paths] for root, found in listed.items()}
        return others | {project.root: sorted({*earlier, *paths})}

    stored = _stored(project)
    if updated(_with_unlisted(stored, [project.own_folder])) != stored:
        with locked(project.home.data):
            _store(project, updated(read(project)))


def _file(project: Project) -> Path:
    return project.home.data / "live-documents.json"


def _stored(project: Project) -> Documents:
    def convert(data: dict[str, Any]) -> Documents:
        homes = Path(data["home"]), real(project.home.path)
        listed: Documents = {}
        for root, paths in data["projects"].items():
            found = listed.setdefault(_followed(Path(root), *homes), [])
            found += (_followed(Path(path), *homes) for path in paths)
        return listed

    name = project.show(_file(project))
    try:
        return json_state.read(_file(project), convert, format=FORMAT, name=name) or {}
    except json_state.DamagedError:
        project.warn(
            f"{name} is damaged, so a live document at a path of your own may no "
            "longer follow changes. Refresh each one."
        )
        return {}


def _followed(path: Path, old_home: Path, home: Path) -> Path:
    """Return where `path` is now, if it has moved with the home folder."""
    if old_home != home and is_inside(path, old_home) and not os.path.exists(path):
        return home / path.relative_to(old_home)
    return path


def _with_unlisted(stored: Documents, folders: Iterable[Path]) -> Documents:
    """Add what the last refreshes name: release 0.2.0 listed documents only there."""
    listed, known = dict(stored), {path for paths in stored.values() for path in paths}
    for folder in folders:
        if last := last_refresh(folder):
            paths = {real(p) for p in last.documents if Path(p) != folder / DOCUMENT}
            listed[Path(last.root)] = [*listed.get(Path(last.root), ()), *sorted(paths - known)]
    return listed


def _store(project: Project, listed: Documents) -> None:
    projects = {str(root): list(map(str, paths)) for root, paths in listed.items()}
    data = {"format": FORMAT, "home": str(real(project.home.path)), "projects": projects}
    json_state.write(_file(project), data)


class Refresh(NamedTuple):
    root: str
    files: list[str]  # The memory files of its tree.
    inputs: list[str]  # Every path whose change, creation or removal can alter the text.
    documents: Sequence[str] = ()  # Only release 0.2.0 listed them here.


def folders(home: Home) -> Iterator[Path]:
    with suppress(OSError):
        yield from sorted((home.data / "context").iterdir())


def last_refresh(folder: Path) -> Refresh | None:
    """Return None if the file is missing or damaged; the caller then searches the tree."""
    return json_state.read_or_none(folder / _REFRESH_FILE, lambda data: Refresh(**data))


def save_refresh(folder: Path, refresh: Refresh) -> None:
    data = {"root": refresh.root, "files": refresh.files, "inputs": refresh.inputs}
    json_state.lock_and_write(folder / _REFRESH_FILE, data)
