"""Says in an export which project it is of, and notices when it is imported into another."""

from typing import Any

from gemmamem.disk.git import GitError
from gemmamem.places.identity import Identity, identify
from gemmamem.places.project import Project

#: The scopes whose memories are about one project.
SCOPES = ("project", "directory", "private")


def describe(project: Project) -> dict[str, Any]:
    identity = _identity(project)
    return {
        "name": project.root.name,
        "remotes": sorted(identity.remotes),
        "first_commits": sorted(identity.first_commits),
    }


def warn_if_foreign(project: Project, origin: Any, name: str) -> None:
    """`origin` is what `describe` gave. An export without it draws no warning."""
    if not isinstance(origin, dict):
        return
    there = Identity(_strings(origin.get("remotes")), _strings(origin.get("first_commits")))
    here = _identity(project)
    same = there.matches(here) if there and here else origin.get("name") == project.root.name
    if not same:
        label = min(there.remotes, default=origin.get("name"))
        project.warn(
            f"{name} was exported from another project, {label!r}, and may not apply here."
        )


def _identity(project: Project) -> Identity:
    try:
        return identify(project.repository) if project.repository else Identity()
    except GitError:  # A backup must not depend on git. The folder's name serves instead.
        return Identity()


def _strings(value: Any) -> frozenset[str]:
    return frozenset(map(str, value)) if isinstance(value, list) else frozenset()
