"""Where an automatic memory goes: never to a file that a repository tracks."""

from pathlib import Path

from gemmamem.disk import git
from gemmamem.disk.paths import real
from gemmamem.errors import RefusedError
from gemmamem.places import routing
from gemmamem.places.project import Project
from gemmamem.places.routing import Route

_SAFE, _EXPOSED, _TRACKED = range(3)


def route_for(project: Project, category: str | None) -> Route:
    scopes = ["private"] if category == "project" else ["global", "private"]
    sources = {scope: routing.resolve(project, Route(scope), dry_run=True) for scope in scopes}
    risks = {scope: max(_risk(s.path), _risk(s.archive)) for scope, s in sources.items()}
    scope = min(scopes, key=risks.__getitem__)
    if risks[scope] == _TRACKED:
        name = project.show(sources["private"].path)
        raise RefusedError(f"A repository tracks {name}, so no automatic memory is saved there.")
    return Route(scope)


def _risk(spelled: Path) -> int:
    path = real(spelled)
    top = git.repository_of(path.parent)
    if top is None:
        return _SAFE
    if git.git(top, "ls-files", "--", f":(literal){path.relative_to(top).as_posix()}"):
        return _TRACKED
    return _SAFE if git.ignored(top, [path]) else _EXPOSED
