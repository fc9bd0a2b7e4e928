"""Lists each project's live documents, and checks their paths.

The list is state, not a cache: an erasure relies on it to find every copy of a text.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem import limits
from gemmamem.context import last_refresh
from gemmamem.disk import git, json_state
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import PathLike, confined, identity, is_inside, real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, GemmamemError, RefusedError
from gemmamem.markdown.markers import BEGIN
from gemmamem.project.files import Source
from gemmamem.project.project import Project

FORMAT = 1
#: The real paths of each root's documents. The default one is not listed.
Documents = dict[Path, list[Path]]


def default_path(project: Project) -> Path:
    return project.context_folder / last_refresh.DOCUMENT


def document_path(project: Project, output: PathLike | None = None) -> Path:
    """Return where to write: at `output`, by the `live` setting, or at the default path."""
    if output is not None:
        return Path(os.path.abspath(project.folder / output))
    if not project.settings.live:
        return default_path(project)
    path = Path(os.path.abspath(project.root / project.settings.live))
    if not is_inside(path, project.root):
        raise RefusedError("The live setting must be a path inside the project, relative to it.")
    return path


def existing(project: Project, listed: Documents | None = None) -> list[Path]:
    """Return the project's live documents that exist."""
    listed = read_list(project, [project.context_folder]) if listed is None else listed
    paths = [default_path(project)]
    if project.settings.live:
        paths.append(project.root / project.settings.live)
    paths += listed.get(project.root, ())
    paths += [path for path in _moved_here(project, listed) if path not in paths]
    found: dict[Path, Path] = {}
    for path in filter(os.path.isfile, paths):
        found.setdefault(real(path), path)
    return list(found.values())


def check_destination(project: Project, path: Path, sources: Sequence[Source] = ()) -> Path:
    """Return the real path of a live document, if private text may be written there."""
    name = project.show(path)
    if path == default_path(project):
        return real(path)
    inside = project.scannable and is_inside(path, project.root)
    target = confined(path, project.root if inside else None, name)
    if target.suffix.lower() in (".json", ".toml"):
        raise RefusedError(f"The live document is Markdown, so it cannot be {name}.")
    # Windows and macOS ignore the case of names.
    memory_names = {memory_name.lower() for memory_name in project.names}
    is_memory_name = any(
        lowered in memory_names or lowered.endswith(".archive.md")
        for lowered in (path.name.lower(), target.name.lower())
    )
    if is_memory_name or identity(target) in {identity(s.path) for s in sources}:
        raise RefusedError(f"{name} is a memory file, so it cannot be the live document.")
    if str(target).lower() in (str(real(project.root / s)).lower() for s in project.snapshots):
        raise RefusedError(f"{name} is a snapshot, so it cannot be the live document.")
    top = git.repository_of(target.parent)
    if top and not git.ignored(top, [target]):
        raise RefusedError(
            f"{name} is not ignored by git, and the live document holds your global and private "
            "memories. Add it to .gitignore (and untrack it), or choose a path outside the "
            "repository."
        )
    return target


def read_list(project: Project, among: Iterable[Path] | None = None) -> Documents:
    """Return the list of live documents.

    It includes those that release 0.2.0 noted in the project folders `among`, by default all.
    """
    return _with_unlisted(_read_stored(project), among or last_refresh.folders(project.home))


def migrate_list(project: Project) -> Documents:
    """Return what `read_list` does, and store the documents that only release 0.2.0 noted."""
    stored = _read_stored(project)
    listed = _with_unlisted(stored, last_refresh.folders(project.home))
    if listed != stored:
        try:
            with locked(project.home.data):
                _store(project, read_list(project))
        except FileError as error:
            project.warn(str(error))
    return listed


def record(project: Project, paths: Collection[Path]) -> None:
    """List `paths` as this project's and no other's, and forget its documents that are gone."""

    def updated(listed: Documents) -> Documents:
        earlier = filter(os.path.exists, listed.get(project.root, ()))
        others = {root: [p for p in found if p not in paths] for root, found in listed.items()}
        return others | {project.root: sorted({*earlier, *paths})}

    stored = _read_stored(project)
    if updated(_with_unlisted(stored, [project.context_folder])) != stored:
        with locked(project.home.data):
            _store(project, updated(read_list(project)))


def may_exist(project: Project) -> bool:
    """Tell whether any project on this machine may have a live document."""
    with suppress(GemmamemError):
        return bool(read_list(project) or existing(project, {}))
    return True


def _list_file(project: Project) -> Path:
    return project.home.data / "live-documents.json"


def _read_stored(project: Project) -> Documents:
    def convert(data: dict[str, Any]) -> Documents:
        homes = Path(data["home"]), real(project.home.path)
        listed: Documents = {}
        for root, paths in data["projects"].items():
            found = listed.setdefault(_after_home_move(Path(root), *homes), [])
            found += (_after_home_move(Path(path), *homes) for path in paths)
        return listed

    name = project.show(_list_file(project))
    try:
        return json_state.read(_list_file(project), convert, format=FORMAT, name=name) or {}
    except json_state.DamagedError:
        project.warn(
            f"{name} is damaged, so a live document at a path of your own may no "
            "longer follow changes. Refresh each one."
        )
        return {}


def _after_home_move(path: Path, old_home: Path, home: Path) -> Path:
    """Return where `path` is now, if it has moved with the home folder."""
    if old_home != home and is_inside(path, old_home) and not os.path.exists(path):
        return home / path.relative_to(old_home)
    return path


def _with_unlisted(stored: Documents, folders: Iterable[Path]) -> Documents:
    """Add the documents that release 0.2.0 listed only in each folder's last refresh."""
    listed, known = dict(stored), {path for paths in stored.values() for path in paths}
    for folder in folders:
        if last := last_refresh.read(folder):
            paths = {real(p) for p in last.documents if Path(p) != folder / last_refresh.DOCUMENT}
            listed[Path(last.root)] = [*listed.get(Path(last.root), ()), *sorted(paths - known)]
    return listed


def _store(project: Project, listed: Documents) -> None:
    projects = {str(root): list(map(str, paths)) for root, paths in listed.items()}
    data = {"format": FORMAT, "home": str(real(project.home.path)), "projects": projects}
    json_state.write(_list_file(project), data)


def _moved_here(project: Project, listed: Documents) -> Iterator[Path]:
    """Yield the documents that lay inside the project before it was moved."""
    for root, paths in listed.items():
        for inside in (path.relative_to(root) for path in paths if is_inside(path, root)):
            path = project.root / inside
            if not os.path.isdir(root) and os.path.isfile(path) and _is_document(project, path):
                yield path


def _is_document(project: Project, path: Path) -> bool:
    """Tell whether `path` holds generated text, in a place that is fit for a live document."""
    try:
        text = read_text(check_destination(project, path), path, limits.DOCUMENT_BYTES)
    except GemmamemError:
        return False
    return BEGIN in (text or "")
