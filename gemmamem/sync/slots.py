"""Finds which of this machine's files belong to which folder, or slot, of the sync repository."""

import os
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.git import GitError
from gemmamem.disk.paths import identity
from gemmamem.disk.reading import decode
from gemmamem.errors import FileError
from gemmamem.project import discovery, ownership, private, routing
from gemmamem.project.checkouts import Checkouts, OwnerRecord
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state.sync_state import State, place_of
from gemmamem.sync.names import GLOBAL, canonical, file_names, slot_of
from gemmamem.sync.regrouping import Group, Owner, Regrouping, Split, owners_from


class Slots(NamedTuple):
    #: Each clone of a repository may have a private file. What arrives goes to the first.
    sources: dict[str, list[Source]]
    owners: dict[str, Owner]
    waiting: list[str]  # The projects that are not on this machine, by a remote or their slot.
    left: list[str]  # Those that files here were synced with, and no longer are.
    splits: list[Split]
    warnings: list[str]  # Of projects that were synced as one until now.


def find(
    project: Project,
    known: Mapping[str, Owner],
    state: State,
    files: Mapping[str, bytes],
    *,
    claim: bool,
) -> Slots:
    """Match this machine's files with the `known` slots, and give new projects slots.

    `files` are the repository's; one that is missing counts as unchanged. With `claim`, a project
    that is here and has no private folder yet gets one.
    """
    records = _owner_records(project)
    checkouts = Checkouts(project, records.values())
    groups = _groups(project, records)
    _add_checkouts_without_files(groups, known, checkouts)
    groups = [group for group in groups if group.slugs or not project.excludes(group.top)]
    _leave_out_twins(project, groups)
    regrouping = Regrouping(
        groups,
        known,
        _members(groups, state),
        owners_from(state.slots),
        lambda slot: _has_news(project, slot, state, files),
    )
    synced = {place_of(p): rank for paths in state.paths.values() for rank, p in enumerate(paths)}
    sources = {GLOBAL: _global_sources(project, synced)}
    for slot, group in regrouping.slots.items():
        slugs = group.slugs or [
            ownership.slug_for(project, claim=claim, inner=group.inner, top=group.top)
        ]
        sources[slot] = private_files(project, slugs)
    # Only the first copy's prose is synced, so a new clone's file must come last.
    for copies in sources.values():
        copies.sort(key=lambda source: synced.get(place_of(source.path), len(synced)))
    waiting = [
        owner.identity.remote or min(owner.formerly.remotes, default=slot)
        for slot, owner in regrouping.owners.items()
        if not (slot in sources or owner.is_closed or any(group.fits(owner) for group in groups))
    ]
    return Slots(
        sources, regrouping.owners, waiting, regrouping.left, regrouping.splits, regrouping.warnings
    )


def private_files(project: Project, slugs: Iterable[str]) -> list[Source]:
    return [Source(private.memory_file(project.home, slug), "private") for slug in slugs]


def _global_sources(project: Project, synced: Container[str]) -> list[Source]:
    """Return the file that `add` writes, and those that were synced before and are still read."""
    group = [routing.resolve(project, routing.Route("global"))]
    for other in discovery.global_sources(project):
        taken = [identity(source.path) for source in group]
        if not os.path.isfile(other.path) or identity(other.path) in taken:
            continue
        if place_of(other.path) in synced:
            group.append(other)
        else:
            project.warn(
                f"{project.show(other.path)} is not synced: new memories go to another file."
            )
    return group


def _owner_records(project: Project) -> dict[str, OwnerRecord]:
    """Return a record for each private folder that is in use, if only one that names its path."""
    slugs = {
        marker: slug
        for marker, slug in sorted(private.slugs(project.home).items(), key=lambda pair: pair[1])
        if os.path.isdir(private.memory_file(project.home, slug).parent)
        if not project.excludes(marker)
    }
    records = ownership.all_records(project, slugs)
    return {slug: records.get(slug, OwnerRecord(str(marker))) for marker, slug in slugs.items()}


def _groups(project: Project, records: Mapping[str, OwnerRecord]) -> list[Group]:
    groups: list[Group] = []
    for slug, record in records.items():
        if record.identity:
            remotes = {record.identity.remote, *record.formerly.remotes}
            new = Group(record.identity, record.inner, Path(record.top), remotes)
            _add_group(groups, new).slugs.append(slug)
        elif record.is_blank and any(
            private.memory_file(project.home, slug).parent.glob("MEMORY*.md")
        ):
            project.warn(
                f"The private memories of {record.top} are left out: it is no git repository with "
                "a main remote or a first commit, so another machine could not tell it."
            )
    return groups


def _add_group(groups: list[Group], new: Group) -> Group:
    """Add `new` to `groups` unless its project is there, and return the one that is."""
    for group in groups:
        if group.inner == new.inner and group.identity.matches(new.identity):
            group.remotes |= new.remotes
            return group
    groups.append(new)
    return new


def _add_checkouts_without_files(
    groups: list[Group], known: Mapping[str, Owner], checkouts: Checkouts
) -> None:
    """Add the checkouts that a slot may be waiting for, and those that may be a group's twin."""
    have = {group.owner for group in groups if group.identity.remote}
    wanted = {*known.values(), *(group.owner for group in groups)} - have
    wanted = {owner for owner in wanted if not owner.is_closed}
    for top in checkouts.known() if wanted else ():
        with suppress(GitError, FileError):
            found, remotes = checkouts.identity(top), checkouts.facts(top).wide.remotes
            for owner in wanted:
                new = Group(found, owner.inner, top, {found.remote, *remotes})
                if new.fits(owner) and os.path.isdir(top / owner.inner):
                    _add_group(groups, new)


def _leave_out_twins(project: Project, groups: list[Group]) -> None:
    """Stop syncing twins: projects with the same first commit and no remote to tell them by."""
    by_commit: dict[str, list[Group]] = {}
    for group in groups:
        if not group.identity.remote:
            by_commit.setdefault(group.identity.first_commit, []).append(group)
    for twins in by_commit.values():
        tops = {group.identity.checkout: str(group.top) for group in twins}
        if len(tops) > 1:
            for group in twins:
                group.is_synced = False
            project.warn(
                f"The private memories of {' and '.join(sorted(tops.values()))} are not synced: "
                "they have the same first commit and no main remote, so another machine could not "
                "tell them apart. Give each an `origin`."
            )


def _members(groups: list[Group], state: State) -> dict[str, list[Group]]:
    """Return the groups whose files each slot was last synced with.

    Files are known by their slugs here, which a move of the home leaves as they are.
    """
    by_slug = {slug: group for group in groups for slug in group.slugs}
    members: dict[str, list[Group]] = {}
    for name, paths in state.paths.items():
        here = members.setdefault(slot_of(name), [])
        for path in paths:
            group = by_slug.get(place_of(path).partition("/")[2].partition("/")[0])
            if group and group not in here:
                here.append(group)
    return members


def _has_news(project: Project, slot: str, state: State, files: Mapping[str, bytes]) -> bool:
    """Tell whether another machine has changed the slot since our last sync."""
    from gemmamem.markdown.entry import ID_DIGITS
    from gemmamem.state import sync_journal
    from gemmamem.sync.texts import without

    # What was deleted here has left the base already.
    steps = (step for event in sync_journal.read(project) for step in event.steps)
    gone = {step.key[:ID_DIGITS] for step in steps if not step.after}
    return any(
        without(state.bases.get(name, ""), name, gone)
        != without(canonical(decode(files[name], f"{name} in the sync repository")), name, gone)
        for name in file_names(slot)
        if name in files
    )
