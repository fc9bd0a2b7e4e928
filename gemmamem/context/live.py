"""The live document: the whole tree with the user's own files, for the user's own tools."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.context.load import Files, Loader, Part
from gemmamem.context.render import Section, fit, section
from gemmamem.context.section_cache import CachedFiles
from gemmamem.disk import git, writing
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import PathLike, confined, identity, is_inside, real
from gemmamem.disk.reading import read_text
from gemmamem.errors import GemmamemError, RefusedError, StaleError
from gemmamem.markdown.generated import BEGIN, with_block
from gemmamem.project import discovery
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state import live_documents


class Tree(NamedTuple):
    sources: list[Source]
    parts: list[Part]

    def project_files(self) -> list[str]:
        return [str(source.path) for source in self.sources if source.boundary]


def default_path(project: Project) -> Path:
    return project.own_folder / live_documents.DOCUMENT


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
    tree = load(project, Files(), None, strict=True)
    text = read_text(check_destination(project, path, tree.sources), name, limits.DOCUMENT_BYTES)
    if text is None or with_block(text, _merged(project, tree, section), name) != text:
        state = "does not exist" if text is None else "is stale"
        raise StaleError(f"{name} {state}.", remedy="refresh")


def refresh(
    project: Project,
    paths: Sequence[Path],
    known: Callable[[live_documents.Refresh], Iterable[Path]] | None = None,
    *,
    strict: bool = True,
) -> bool:
    """Write the documents at `paths`, and tell whether any changed.

    `known` gives the tree's files from the last refresh, in place of a search.
    """
    files = CachedFiles(project.own_folder)

    def tree(last: live_documents.Refresh | None) -> Tree:
        return load(project, files, known(last) if known and last else None, strict=strict)

    return write(project, paths, files, tree)


def write(
    project: Project,
    paths: Sequence[Path],
    files: CachedFiles,
    loaded: Callable[[live_documents.Refresh | None], Tree],
) -> bool:
    """Write the tree that `loaded` reads with `files`, and tell whether any document changed."""
    project.home.prepare_data()
    folder = project.own_folder
    # Reading under a lock keeps a slow refresh from overwriting the result of a later one.
    with locked(folder / "turn"):
        last = live_documents.last_refresh(folder)
        files.load()
        tree = loaded(last)
        text = _merged(project, tree, files.section)
        changed, failures = [], []
        for path in paths:
            try:
                changed.append(_write(project, path, text, tree))
            except GemmamemError as error:  # One document must not keep the others stale.
                failures.append(error)
        current = live_documents.Refresh(
            root=str(project.root),
            files=tree.project_files(),
            inputs=sorted(map(str, files.inputs)),
        )
        with locked(folder):
            live_documents.save_refresh(folder, current)
        files.save()
    if failures:
        raise failures[0]
    return any(changed)


def empty(path: Path) -> bool:
    """Drop the generated text of a document, and tell whether there is such a document."""
    if not path.is_file() or path.is_symlink():
        return False
    writing.rewrite(
        path, lambda text: with_block(text, "", str(path)) if BEGIN in text else text, path
    )
    return True


def is_document(project: Project, path: Path) -> bool:
    """Tell whether `path` holds generated text, in a place that is fit for a live document."""
    try:
        text = read_text(check_destination(project, path), path, limits.DOCUMENT_BYTES)
    except GemmamemError:
        return False
    return BEGIN in (text or "")


def load(project: Project, files: Files, known: Iterable[Path] | None, *, strict: bool) -> Tree:
    sources = discovery.tree(project, known, files.stat_cache)
    for source in discovery.personal_sources(project):
        files.inputs |= {source.path, real(source.path)}
    files.inputs |= {source.path for source in sources}
    # A link that leads nowhere gets no event of its own when its file arrives.
    top = discovery.project_sources(project, (), project.names)
    files.inputs |= {source.path for source in top if not files.stat_cache.is_file(source.path)}
    return Tree(sources, Loader(project, files, strict=strict).load(sources))


def _merged(project: Project, tree: Tree, section: Section) -> str:
    return fit(tree.parts, project.root, today=project.today, section=section).text


def _write(project: Project, path: Path, merged: str, tree: Tree) -> bool:
    name = project.show(path)
    destination = check_destination(project, path, tree.sources)
    # First, so that no crash leaves private text in a place that an erasure does not know.
    live_documents.record(project, [] if path == default_path(project) else [destination])
    return writing.rewrite(
        destination, lambda text: with_block(text, merged, name), name, writing.PRIVATE
    )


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
