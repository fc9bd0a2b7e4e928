"""Updates what is made from memory files: live documents, snapshots, caches and sync's state.

Each takes a lock of its own, so call these functions once the transaction has ended.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.context import live_documents
from gemmamem.disk.erase_failures import EraseFailures
from gemmamem.disk.paths import is_inside, lineage
from gemmamem.markdown.entry import fact_id
from gemmamem.memories import journaling
from gemmamem.memories.transaction import Written
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE
from gemmamem.state import sessions


class Erased(NamedTuple):
    """What an erasure did, for `follow_up_erasure`."""

    texts: Sequence[str]
    concerned: Sequence[Path]  # The files that hold these texts, or once did.
    files: Mapping[Path, str]  # Each memory file that was written, with the text that it had.
    archives: Sequence[Path]  # The archives that were written.
    synced_ids: Collection[str]  # Of the memories that sync's state may hold.
    failures: EraseFailures


def follow_up(project: Project, written: Written) -> None:
    """Update the documents and caches after a change.

    A document that cannot be updated only draws a warning. Replaced text that no undo can bring
    back is erased from the caches, and a failure to do that is raised.
    """
    files, failures = list(written.files), EraseFailures()
    if written.erased:
        _erase_from_caches(project, written.erased, files, failures)
    elif files and live_documents.may_exist(project):
        from gemmamem.context import live

        live.after_change(project, files)
    owners = _projects_with_snapshots(project, files)
    for name, reason in _update_snapshots(project, owners, written.files):
        project.warn(f"{name} was not updated: {reason}")
    if written.erased:
        _erase_typed_lines([*owners, project], written.erased, failures)
    failures.report()


def follow_up_erasure(project: Project, erased: Erased | None) -> None:
    """Take erased text out of the documents, the caches and sync's state.

    At the end, raise one error that names each file that may still have the text.
    """
    if erased is None:
        return
    failures = erased.failures
    _erase_from_caches(project, erased.texts, erased.concerned, failures)
    uncleared = [path for path in erased.files if project.show(path) in failures]
    for document in live_documents.existing(project) if uncleared else ():
        failures.note(document, "follows the memory file.")
    # A snapshot that was stale may hold what is now deleted from an archive.
    owners = _projects_with_snapshots(project, dict.fromkeys([*erased.concerned, *erased.archives]))
    for name, reason in _update_snapshots(project, owners, erased.files):
        failures.suspect(name, reason)
    for owner, paths in owners.items():
        if set(paths) & set(uncleared):
            for name in owner.snapshots:
                failures.note(project.show(owner.root / name), "follows the memory file.")
    if erased.texts:
        _erase_typed_lines([*owners, project], erased.texts, failures)
    if erased.synced_ids:
        with failures.collect("Sync again", any_failure=True):
            journaling.erase_from_sync_state(project, erased.synced_ids)
    failures.report()


def _erase_from_caches(
    project: Project, texts: Sequence[str], files: Sequence[Path], failures: EraseFailures
) -> None:
    from gemmamem.recall import erasing

    erasing.erase(project.home, texts, failures)
    sessions.erase(project.home, map(fact_id, texts), failures)
    if files:
        from gemmamem.context import live

        live.after_erasure(project, files, failures)


def _projects_with_snapshots(project: Project, paths: Iterable[Path]) -> dict[Project, list[Path]]:
    """Return each project that has snapshots, with those of `paths` that lie in it."""
    inside: dict[Path, list[Path]] = {}
    for path in paths:
        if not is_inside(path, project.home.gemini):
            for folder in lineage(path.parent):
                inside.setdefault(folder, []).append(path)
                if os.path.lexists(folder / ".git"):
                    break
    found = {}
    for folder, own in inside.items():
        if os.path.lexists(folder / PROJECT_FILE):
            owner = project if folder == project.root else Project(folder, project.warn)
            if owner.root == folder and owner.snapshots:
                found[owner] = own
    return found


def _update_snapshots(
    project: Project, owners: Mapping[Project, list[Path]], old_texts: Mapping[Path, str]
) -> Iterator[tuple[str, str]]:
    """Write the snapshots. Yield the name of each that was left as it was, with the reason."""
    for owner, concerned in owners.items():
        from gemmamem.context.snapshots import writer

        earlier = {path: old_texts[path] for path in concerned if path in old_texts}
        for path, reason in writer.update(owner, concerned, earlier):
            yield project.show(path), reason


def _erase_typed_lines(
    projects: Iterable[Project], texts: Sequence[str], failures: EraseFailures
) -> None:
    for project in dict.fromkeys(projects):
        if project.snapshots or os.path.isdir(project.root / ".git" / "gemmamem"):
            from gemmamem.context.snapshots import typed_lines

            typed_lines.erase(project, texts, failures)
