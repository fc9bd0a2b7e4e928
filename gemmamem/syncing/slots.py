"""Which of this machine's files go by which folder, or slot, of the sync repository."""

import hashlib
import os
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.git import GitError
from gemmamem.disk.paths import identity
from gemmamem.errors import FileError
from gemmamem.places import checkouts, deeds, discovery, ownership, private, routing
from gemmamem.places.discovery import Source
from gemmamem.places.identity import Identity
from gemmamem.places.project import Project
from gemmamem.stores.sync_state import State
from gemmamem.syncing.manifest import GLOBAL, Owner


class Slots(NamedTuple):
    #: Each clone of a repository may have a private file. What arrives goes to the first.
    sources: dict[str, list[Source]]
    owners: dict[str, Owner]
    waiting: list[str]  # The projects that are not on this machine, by a remote or their slot.


def find(project: Project, known: Mapping[str, Owner], state: State, *, claim: bool) -> Slots:
    """With `claim`, a project that is here and has no private folder yet gets one."""
    synced = {path: rank for paths in state.paths.values() for rank, path in enumerate(paths)}
    sources, owners = {GLOBAL: _global(project, synced)}, dict(known)
    for slug, owner in _private_folders(project):
        slot = next((slot for slot, other in owners.items() if _same(owner, other)), None)
        slot = slot or _new_slot(slug, owner)
        then = owners.get(slot, owner).identity
        both = Identity(*(mine | other for mine, other in zip(owner.identity, then, strict=True)))
        owners[slot] = Owner(both, owner.inner)
        sources.setdefault(slot, []).append(
            Source(private.memory_file(project.home, slug), "private")
        )
    waiting = {slot: owner for slot, owner in owners.items() if slot not in sources}
    for top, found in _checkouts(project) if waiting else ():
        for slot, owner in list(waiting.items()):
            if owner.identity.matches(found) and os.path.isdir(top / owner.inner):
                slug = ownership.slug_for(_at(project, top), claim=claim, inner=owner.inner)
                sources[slot] = [Source(private.memory_file(project.home, slug), "private")]
                del waiting[slot]
    for group in sources.values():  # A newcomer must not take the place of the prose that travels.
        group.sort(key=lambda source: synced.get(str(source.path), len(synced)))
    names = [min(owner.identity.remotes, default=slot) for slot, owner in waiting.items()]
    return Slots(sources, owners, names)


def _global(project: Project, synced: Container[str]) -> list[Source]:
    """Return the file that `add` writes, and those that were synced before and are still read."""
    group = [routing.resolve(project, routing.Route("global"))]
    for other in discovery.global_sources(project):
        taken = [identity(source.path) for source in group]
        if not os.path.isfile(other.path) or identity(other.path) in taken:
            continue
        if str(other.path) in synced:
            group.append(other)
        else:
            project.warn(
                f"{project.show(other.path)} is not synced: new memories go to another file."
            )
    return group


def _private_folders(project: Project) -> Iterator[tuple[str, Owner]]:
    discovery.private_sources(project)  # This brings the present project's deeds up to date.
    tmp = project.home.gemini / "tmp"
    for path, slug in sorted(private.slugs(project.home).items(), key=lambda pair: pair[1]):
        folder = os.path.join(tmp, slug)
        if not os.path.isdir(os.path.join(folder, "memory")):
            continue
        deed = deeds.read(folder)
        if not (deed and deed.identity) and os.path.isdir(path):
            deed = ownership.deed_now(_at(project, path), slug) or deed
        if deed and deed.identity:
            yield slug, Owner(deed.identity, deed.inner)
        elif any(Path(folder, "memory").glob("MEMORY*.md")):
            project.warn(
                f"The private memories of {path} are left out: it is no git repository with a "
                "remote or a commit, so another machine could not tell it."
            )


def _checkouts(project: Project) -> Iterator[tuple[Path, Identity]]:
    """Yield this repository, and those that Gemini CLI or gemmamem has been run in."""
    folders = [*private.slugs(project.home), *checkouts.known(project.home)]
    for top in dict.fromkeys(filter(None, [project.repository, *folders])):
        with suppress(GitError, FileError):
            if os.path.exists(top / ".git"):
                yield top, checkouts.identity_at(project.home, top, remember=bool(project.tell))


def _at(project: Project, folder: Path) -> Project:
    """Another project's warnings would only confuse."""
    other = Project(folder, lambda _: None, project.actor)
    other.tell = project.tell
    return other


def _same(one: Owner, other: Owner) -> bool:
    return one.inner == other.inner and one.identity.matches(other.identity)


def _new_slot(slug: str, owner: Owner) -> str:
    digest = hashlib.sha256(ascii(owner.as_json()).encode()).hexdigest()[:8]
    return f"projects/{private.slugify(Path(slug))[:60]}-{digest}"
