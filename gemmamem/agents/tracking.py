"""Notes in a chat's record which memories it has from which file, for `corrections`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gemmamem.credentials import find_credentials
from gemmamem.markdown.entry import memory_key
from gemmamem.model.core import Memory, Scope
from gemmamem.project.project import Project
from gemmamem.state.sessions import Given, Watched, Wording, daily_checksum, history_days

if TYPE_CHECKING:
    from gemmamem.context.load import Part


def track(project: Project, given: Given, memories: Iterable[Memory]) -> Given:
    for memory in memories:
        if memory.file:
            wording = _without_credential([memory.text, *memory.under])
            given = _with(project, given, memory.file, memory.scope, {memory_key(memory): wording})
    return given


def track_parts(
    project: Project, given: Given, parts: Sequence["Part"], keys: Collection[str]
) -> Given:
    """Track those memories of `parts` that have one of `keys`, and have not expired."""
    for source, loaded in parts:
        wordings: dict[str, Wording] = {
            entry.key: [entry.text, *entry.under]
            for entry in loaded.document.entries
            if entry.key in keys and not entry.stamp.has_expired(project.today)
        }
        if loaded.summary.is_flawed:
            wordings = {key: _without_credential(wording) for key, wording in wordings.items()}
        if wordings:
            given = _with(project, given, source.path, source.scope, wordings)
    return given


def _with(
    project: Project, given: Given, path: Path, scope: Scope, wordings: Mapping[str, Wording]
) -> Given:
    if not history_days(project):  # Then no removed text may stay on the disk.
        wordings = {key: [] for key in wordings}
    old = given.watched.get(str(path)) or Watched(scope, daily_checksum(project, path), {})
    new = old._replace(
        # If the file returns to its earlier bytes, it will lack these memories.
        checksum=old.checksum if old.checksum == daily_checksum(project, path) else 0,
        wordings={**old.wordings, **wordings},
        retracted=[key for key in old.retracted if key not in wordings],
    )
    return given._replace(watched={**given.watched, str(path): new})


def _without_credential(wording: Wording) -> Wording:
    return [] if find_credentials(" ".join(wording)) else wording
