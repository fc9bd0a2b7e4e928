"""Writes, checks and updates live documents, and clears erased text from them.

A live document merges the project's whole tree with the user's global and private files.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.context import last_refresh, live_documents, live_inputs, other_rules
from gemmamem.context.load import Files, Loader, Part
from gemmamem.context.render import Section, fit, section
from gemmamem.context.section_cache import CachedFiles
from gemmamem.disk import open_files, writing
from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.paths import PathLike, real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, GemmamemError, StaleError
from gemmamem.markdown.generated import with_block
from gemmamem.markdown.markers import BEGIN
from gemmamem.project import discovery, ownership, scan
from gemmamem.project.files import Source
from gemmamem.project.project import Project

_REFRESH_IT = "Refresh the document"


class _Tree(NamedTuple):
    sources: list[Source]
    parts: list[Part]
    others: list[Source]  # Other tools' rule files, read or not.


def refresh(
    project: Project,
    output: PathLike | None = None,
    changed: Path | None = None,
    *,
    check: bool = False,
    if_live: bool = False,
) -> Path | None:
    """Write or check the live documents, as the `refresh` command does.

    Return the main one's path, or None if `changed` or `if_live` leaves nothing to do.
    """
    saved = [changed] if changed else []
    if changed and not check:
        after_change(project, saved, here=False)
    if changed and not live_inputs.can_affect(project, changed):
        return None
    existing = live_documents.existing(project) if if_live or saved else []
    if if_live and not existing:
        return None
    is_chosen = output is not None or not if_live
    path = live_documents.document_path(project, output) if is_chosen else existing[0]
    if check:
        verify(project, path)
    else:
        write(project, list(dict.fromkeys([path, *existing])), saved or None)
    return path


def verify(project: Project, path: Path) -> None:
    """Raise `StaleError` unless the document is up to date."""
    name = project.show(path)
    tree = _load(project, Files(project.files), None, strict=True)
    destination = live_documents.check_destination(project, path, tree.sources)
    text = read_text(destination, name, limits.DOCUMENT_BYTES)
    if text is None or with_block(text, _merged(project, tree, section), name) != text:
        state = "does not exist" if text is None else "is stale"
        raise StaleError(f"{name} {state}.", remedy="refresh")


def write(
    project: Project,
    paths: Sequence[Path],
    changed: Collection[Path] | None = None,
    *,
    strict: bool = True,
    files: CachedFiles | None = None,
) -> bool:
    """Render the tree, write each of the documents at `paths`, and tell whether any changed.

    Given the `changed` files, the tree is searched only if one is an ignore or settings file.
    """
    project.home.prepare_data()
    folder, files = project.context_folder, files or CachedFiles(project)
    # Reading under a lock keeps a slow refresh from overwriting the result of a later one.
    with project.files.locked(folder / "turn"):
        ownership.recheck(project)
        last = last_refresh.read(folder)
        files.load()
        known = _known_files(project, last, changed) if last and changed is not None else None
        tree = _load(project, files, known, strict=strict)
        text = _merged(project, tree, files.section)
        results, errors = [], []
        for path in paths:
            try:
                results.append(_write_document(project, path, text, tree))
            except GemmamemError as error:  # One document must not keep the others stale.
                errors.append(error)
        current = last_refresh.Refresh(
            root=str(project.root),
            files=[
                str(source.path) for source in (*tree.sources, *tree.others) if source.is_in_project
            ],
            inputs=sorted(map(str, files.inputs)),
        )
        if current != last:
            last_refresh.write(folder, current)
        files.save()
    if errors:
        raise errors[0]
    return any(results)


def after_change(project: Project, changed: Collection[Path], *, here: bool = True) -> None:
    """Update every live document that a saved change concerns. A failure only warns."""
    try:
        listed = live_documents.migrate_list(project)
    except FileError as error:
        project.warn(f"No live document was updated: {error}")
        return
    others = live_inputs.affected(project, changed, listed)
    for owner in [project, *others] if here else others:
        try:
            if paths := live_documents.existing(owner, listed):
                write(owner, paths, changed)
        except GemmamemError as error:
            project.warn(f"The live document of {owner.root} was not updated: {error}")


def after_erasure(project: Project, changed: Collection[Path], failures: EraseFailures) -> None:
    """Update the live documents after an erasure, and empty any that cannot be rebuilt."""
    try:
        listed: live_documents.Documents = {}
        try:
            listed = live_documents.migrate_list(project)
        except FileError as error:
            failures.suspect("A live document", str(error))
        _rebuild_or_empty(project, changed, listed, failures)
    finally:  # Last, since a rebuild caches a file that could not be cleared.
        for folder in last_refresh.folders(project.home):
            if (cache := folder / last_refresh.SECTIONS).exists():
                with failures.collect(REMOVE_IT, any_failure=True):
                    open_files.remove(cache)


def _known_files(
    project: Project, last: last_refresh.Refresh, changed: Collection[Path]
) -> list[Path] | None:
    """Return the tree's memory files without a search, or None if one is needed."""
    if any(live_inputs.is_ignore_or_settings_file(project, path) for path in changed):
        return None
    known = list(map(Path, last.files))
    new = [
        path
        for path in changed
        if live_inputs.is_memory_or_rule_file(project, path)
        and path not in known
        and not project.in_nested_repository(path.parent)
    ]
    return known + scan.in_tree(project, new) if new else known


def _load(project: Project, files: Files, known: Sequence[Path] | None, *, strict: bool) -> _Tree:
    sources, choice = other_rules.in_tree(project, known)
    others = [*choice.read, *choice.passed_over]
    for source in discovery.personal_sources(project):
        files.inputs |= {source.path, real(source.path)}
    files.inputs |= {source.path for source in (*sources, *others)}
    # A link that leads nowhere gets no event of its own when its file arrives.
    top = discovery.project_sources(project, (), project.names)
    files.inputs |= {source.path for source in top if not project.files.stat.is_file(source.path)}
    merged = other_rules.in_merge_order(sources, choice.read)
    return _Tree(sources, Loader(project, files, strict=strict).load(merged), others)


def _merged(project: Project, tree: _Tree, section: Section) -> str:
    return fit(tree.parts, project.root, today=project.today, section=section).text


def _write_document(project: Project, path: Path, merged: str, tree: _Tree) -> bool:
    name = project.show(path)
    destination = live_documents.check_destination(project, path, tree.sources)
    is_default = path == live_documents.default_path(project)
    # List it before writing, so that no crash leaves private text where an erasure will not look.
    live_documents.record(project, [] if is_default else [destination])
    return writing.rewrite(
        destination, lambda text: with_block(text, merged, name), name, writing.PRIVATE
    )


def _rebuild_or_empty(
    project: Project,
    changed: Collection[Path],
    listed: live_documents.Documents,
    failures: EraseFailures,
) -> None:
    owners = [project, *live_inputs.affected(project, changed, listed)]
    done: set[Path] = set()
    for owner in owners:
        paths = [live_documents.default_path(owner), *listed.get(owner.root, ())]
        try:
            for path in (paths := live_documents.existing(owner, listed)):
                with failures.collect(_REFRESH_IT):
                    write(owner, [path], changed, strict=False)
                done.add(real(path))
        except GemmamemError as error:
            if _empty([path for path in paths if real(path) not in done], failures):
                project.warn(f"The live document of {owner.root} was emptied: {error}")
    left = _left_behind(project, owners, changed, listed)
    _empty([path for path in left if real(path) not in done], failures)


def _left_behind(
    project: Project,
    owners: list[Project],
    changed: Collection[Path],
    listed: live_documents.Documents,
) -> Iterator[Path]:
    """Yield the documents that may hold the text, and that no project rebuilds.

    A project that was moved has left them under its old path.
    """
    names, unconcerned = live_inputs.spellings(changed), {owner.root for owner in owners}
    for folder in last_refresh.folders(project.home):
        last = last_refresh.read(folder)
        if last and names.isdisjoint(last.inputs) and os.path.isdir(last.root):
            unconcerned.add(Path(last.root))
        else:
            yield folder / last_refresh.DOCUMENT
    yield from (path for root, paths in listed.items() if root not in unconcerned for path in paths)


def _empty(paths: list[Path], failures: EraseFailures) -> bool:
    """Drop the generated text of these documents, and tell whether there was any document."""
    emptied = False
    for path in paths:
        if os.path.isfile(path) and not os.path.islink(path):
            with failures.collect(_REFRESH_IT, any_failure=True):
                writing.rewrite(path, partial(_without_generated, str(path)), path)
                emptied = True
    return emptied


def _without_generated(name: str, text: str) -> str:
    return with_block(text, "", name) if BEGIN in text else text
