"""Writes memories out as our own JSON, or as Gemma CLI's."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem import limits
from gemmamem.disk import git
from gemmamem.disk.git import GitError
from gemmamem.disk.paths import is_inside, real
from gemmamem.errors import RefusedError
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.escapes import escape
from gemmamem.model.core import SHARED, Memory, plain
from gemmamem.phrases import full_text
from gemmamem.project import private
from gemmamem.project.checkouts import Checkouts, read_records
from gemmamem.project.identity import Identity, WideIdentity
from gemmamem.project.project import Project
from gemmamem.stores import access

FORMAT = 1

#: The scopes whose memories are about one project.
PROJECT_SCOPES = ("project", "directory", "private")


def export(project: Project, format: str, scope: str | None, user: str | None) -> Any:
    """Return the memories of the whole tree and its archives, as data for `json`."""
    if format not in ("json", "gemma"):
        raise RefusedError("The format must be json or gemma.")
    # An export that passed over an unreadable file would be a backup with a hole in it.
    held = [
        pair
        for store in access.visible(project, all=True, user=user, scope=scope)
        for memory_list in (store.active, store.archive)
        for pair in memory_list.all_found()
    ]
    if format == "gemma":
        return [
            {
                "date": memory.created or "",
                "category": memory.category or "",
                "fact": full_text(memory),
            }
            for _, memory in held
        ]
    ignored = git_ignored(project, {memory.file for _, memory in held if memory.file})
    records = [
        _record(project, entry, memory) | ({"ignored": True} if memory.file in ignored else {})
        for entry, memory in held
    ]
    head: dict[str, Any] = {"format": FORMAT}
    if user is not None:
        head["user"] = user
    if any(memory.scope in PROJECT_SCOPES for _, memory in held):
        head["project"] = _describe_project(project)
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


def _describe_project(project: Project) -> dict[str, Any]:
    """Return what identifies the project in an export.

    `checkout` lets an import on this disk ask that checkout which project it is by then.
    """
    checkouts = _checkouts(project)
    identity = _identity(project, checkouts)
    return {
        "name": project.root.name,
        "remotes": [identity.remote] if identity.remote else [],
        "first_commits": [identity.first_commit] if identity.first_commit else [],
        "checkout": checkouts.key(project.repository) if project.repository and identity else "",
    }


def warn_if_foreign(project: Project, origin: Any, name: str) -> None:
    """Warn if `origin`, the "project" of an export, is another project. None draws no warning."""
    if not isinstance(origin, dict):
        return
    there = WideIdentity(_strings(origin.get("remotes")), _strings(origin.get("first_commits")))
    checkouts = _checkouts(project)
    here = _identity(project, checkouts)
    same = there.may_be(here) if there and here else origin.get("name") == project.root.name
    for top in checkouts.known() if here and origin.get("checkout") else ():
        with suppress(GitError):
            if checkouts.key(top) == origin["checkout"]:
                same = checkouts.identity(top).matches(here)
    if not same:
        label = min(there.remotes, default=origin.get("name"))
        project.warn(
            f"{name} was exported from another project, {label!r}, and may not apply here."
        )


def _checkouts(project: Project) -> Checkouts:
    records, _ = read_records(project.home, private.slugs(project.home).values())
    return Checkouts(project, records.values())


def _identity(project: Project, checkouts: Checkouts) -> Identity:
    try:
        return checkouts.identity(project.repository) if project.repository else Identity()
    except GitError:  # A backup must not depend on git. The folder's name serves instead.
        return Identity()


def _strings(value: Any) -> frozenset[str]:
    return frozenset(map(str, value)) if isinstance(value, list) else frozenset()
