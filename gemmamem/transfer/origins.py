"""Says in an export which project it is of, and notices when it is imported into another."""

from contextlib import suppress
from typing import Any

from gemmamem.disk.git import GitError
from gemmamem.places import owner_records, private
from gemmamem.places.checkouts import Checkouts
from gemmamem.places.identity import Identity, WideIdentity
from gemmamem.places.project import Project

#: The scopes whose memories are about one project.
SCOPES = ("project", "directory", "private")


def describe(project: Project) -> dict[str, Any]:
    """`checkout` lets an import on this disk ask that checkout which project it is by then."""
    checkouts = _checkouts(project)
    identity = _identity(project, checkouts)
    return {
        "name": project.root.name,
        "remotes": [identity.remote] if identity.remote else [],
        "first_commits": [identity.first_commit] if identity.first_commit else [],
        "checkout": checkouts.key(project.repository) if project.repository and identity else "",
    }


def warn_if_foreign(project: Project, origin: Any, name: str) -> None:
    """`origin` is what `describe` gave. An export without it draws no warning."""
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
    records, _ = owner_records.read_all(project.home, private.slugs(project.home).values())
    return Checkouts(project, records.values())


def _identity(project: Project, checkouts: Checkouts) -> Identity:
    try:
        return checkouts.identity(project.repository) if project.repository else Identity()
    except GitError:  # A backup must not depend on git. The folder's name serves instead.
        return Identity()


def _strings(value: Any) -> frozenset[str]:
    return frozenset(map(str, value)) if isinstance(value, list) else frozenset()
