"""The live document: the whole tree with the user's own files, for the user's own tools."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.context import last_refresh
from gemmamem.context.budget import fit
from gemmamem.context.parts import Files, Loader
from gemmamem.context.render import Section, section
from gemmamem.context.section_cache import CachedFiles
from gemmamem.disk import git, writing
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import PathLike, confined, identity, is_inside, real
from gemmamem.disk.reading import read_text
from gemmamem.errors import RefusedError, StaleError
from gemmamem.places import discovery
from gemmamem.places.project import Project
from gemmamem.text.generated import BEGIN, with_block


class Built(NamedTuple):
    text: str
    sources: list[discovery.Source]


def default_path(project: Project) -> Path:
    return project.own_folder / last_refresh.DOCUMENT


def document_path(project: Project, output: PathLike | None = None) -> Path:
    if output is not None:
        return Path(os.path.abspath(project.folder / output))
    if not project.settings.live:
        return default_path(project)
    path = Path(os.path.abspath(project.root / project.settings.live))
    if not is_inside(path, project.root):
        raise RefusedError("The live setting must be a path inside the project, relative to it.")
    return path


def check(project: Project, path: Path) -> None:
    name = project.show(path)
    built = _build(project, discovery.tree(project), Files(), section, strict=True)
    text = read_text(check_destination(project, path, built.sources), name, limits.DOCUMENT_BYTES)
    if text is None or with_block(text, built.text, name) != text:
        state = "does not exist" if text is None else "is stale"
        raise StaleError(f"{name} {state}.", remedy="refresh")


def refresh(
    project: Project,
    paths: Sequence[Path],
    known: Callable[[last_refresh.Refresh], Iterable[Path]] | None = None,
    *,
    strict: bool = True,
    files: CachedFiles | None = None,
) -> bool:
    """Write the documents at `paths`, and tell whether any changed.

    `known` gives the tree's files from the last refresh, in place of a search.
    """
    project.home.prepare_data()
    folder = project.own_folder
    files = files or CachedFiles(folder)
    # Reading under a lock keeps a slow refresh from overwriting the result of a later one.
    with locked(folder / "turn"):
        last = last_refresh.read(folder)
        sources = discovery.tree(project, known(last) if known and last else None, files.survey)
        files.load()
        built = _build(project, sources, files, files.section, strict=strict)
        changed = [_write(project, path, built) for path in paths]
        earlier = [path for path in last.documents if os.path.exists(path)] if last else []
        current = last_refresh.Refresh(
            root=str(project.root),
            documents=sorted({*earlier, *map(str, paths)}),
            files=[str(source.path) for source in built.sources if source.boundary],
            inputs=sorted(map(str, files.inputs)),
        )
        with locked(folder):
            last_refresh.write(folder, current)
        files.save()
    return any(changed)


def empty(path: Path) -> bool:
    """Drop the generated text of a document, and tell whether there is such a document."""
    if not path.is_file() or path.is_symlink():
        return False
    writing.rewrite(
        path, lambda text: with_block(text, "", str(path)) if BEGIN in text else text, path
    )
    return True


def _build(
    project: Project,
    sources: list[discovery.Source],
    files: Files,
    section: Section,
    *,
    strict: bool,
) -> Built:
    for source in discovery.personal_sources(project):
        files.inputs |= {source.path, real(source.path)}
    files.inputs |= {source.path for source in sources}
    parts = Loader(project, files, strict=strict).load(sources)
    return Built(fit(parts, project.root, today=project.today, section=section).text, sources)


def _write(project: Project, path: Path, built: Built) -> bool:
    name = project.show(path)
    destination = check_destination(project, path, built.sources)
    return writing.rewrite(
        destination, lambda text: with_block(text, built.text, name), name, writing.PRIVATE
    )


def check_destination(
    project: Project, path: Path, sources: Sequence[discovery.Source] = ()
) -> Path:
    """Return the real path of a live document, if private text may be written there."""
    name = project.show(path)
    if path == default_path(project):
        return real(path)
    inside = project.scannable and is_inside(path, project.root)
    target = confined(path, project.root if inside else None, name)
    if target.suffix.lower() in (".json", ".toml"):
        raise RefusedError(f"The live document is Markdown, so it cannot be {name}.")
    # Windows and macOS ignore the case of names.
    names = {memory_name.lower() for memory_name in project.names}
    spellings = (path.name.lower(), target.name.lower())
    is_memory_name = any(s in names or s.endswith(".archive.md") for s in spellings)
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
