"""Writes memories out as our own JSON, or as Gemma CLI's."""

from pathlib import Path
from typing import Any

from gemmamem import limits
from gemmamem.disk import git
from gemmamem.disk.paths import is_inside, real
from gemmamem.errors import RefusedError
from gemmamem.memory import SHARED, Memory, plain
from gemmamem.places.project import Project
from gemmamem.stores import access
from gemmamem.text.entries import Entry
from gemmamem.text.escapes import escape
from gemmamem.text.wording import full_text
from gemmamem.transfer import origins

FORMAT = 1


def export(project: Project, format: str, scope: str | None, user: str | None) -> Any:
    """Return the memories of the whole tree and its archives, as data for `json`."""
    if format not in ("json", "gemma"):
        raise RefusedError("The format must be json or gemma.")
    # An export that passed over an unreadable file would be a backup with a hole in it.
    held = [
        pair
        for store in access.visible(project, all=True, user=user, scope=scope)
        for memory_list in (store.active, store.archive)
        for pair in zip(memory_list.entries(), memory_list.memories(), strict=True)
    ]
    if format == "gemma":
        return [
            {"date": m.created or "", "category": m.category or "", "fact": full_text(m)}
            for _, m in held
        ]
    ignored = git_ignored(project, {memory.file for _, memory in held if memory.file})
    records = [
        _record(project, e, m) | ({"ignored": True} if m.file in ignored else {}) for e, m in held
    ]
    head: dict[str, Any] = {"format": FORMAT}
    if user is not None:
        head["user"] = user
    if any(memory.scope in origins.SCOPES for _, memory in held):
        head["project"] = origins.describe(project)
    return head | {"memories": records}


def git_ignored(project: Project, files: set[Path]) -> set[Path]:
    """Return those of `files` that lie in the project and that git keeps out of commits."""
    inside = {real(file): file for file in files if is_inside(real(file), project.root)}
    return (
        {inside[path] for path in git.ignored(project.root, inside)}
        if project.repository
        else set()
    )


def _record(project: Project, entry: Entry, memory: Memory) -> dict[str, Any]:
    record: dict[str, Any] = plain(memory)
    if memory.file and memory.scope in SHARED:
        record["file"] = memory.file.relative_to(project.root).as_posix()
    elif memory.scope == "user":
        del record["file"], record["line"]
    else:
        record["file"] = None  # Its scope says where it belongs, on any machine.
    is_fact = len(entry.text) <= limits.FACT_CHARACTERS and entry.text.isprintable()
    if entry.body != escape(entry.text) or not is_fact:
        record["markdown"] = entry.body
    if entry.stamp.allowed:
        record["allowed"] = True
    if entry.stamp.unknown:
        record["stamp_words"] = list(entry.stamp.unknown)
    return record
