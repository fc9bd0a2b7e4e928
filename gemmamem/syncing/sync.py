"""Runs a sync: one at a time, at once where there is nothing to do, and again after a lost race."""

import os
import random
import shutil
import tempfile
import time
from pathlib import Path

from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.model import SyncResult
from gemmamem.places import identity, private
from gemmamem.places.project import Project
from gemmamem.stores import sync_deletions, sync_state
from gemmamem.stores.sync_state import State
from gemmamem.syncing import local_files, manifest, outcome, slots
from gemmamem.syncing.repository import LostRaceError, Repository, shown
from gemmamem.text.wording import count

_TRIES = 12
_PATIENCE = 600


def sync(
    project: Project,
    remote: str | None,
    *,
    dry_run: bool,
    yes: bool,
    squash: bool,
    unattended: bool,
) -> SyncResult:
    if remote is None and not sync_state.is_set_up(project):
        raise RefusedError("Sync is not set up. Give the address of an empty, private repository.")
    address = None if remote is None else _checked(project, remote)
    if dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            return _try(project, address, Path(scratch), True, yes, squash, unattended)
    project.home.prepare_data()
    with locked(place := sync_state.folder(project), patience=_PATIENCE):
        try:
            result = _retried(project, address, place, yes, squash, unattended)
        except GemmamemError as error:
            if sync_state.is_set_up(project):
                outcome.record(project, str(error), ok=False)
            raise
        problems = [
            *result.held_back,
            *(f"Another machine's prose waits in {p}." for p in result.conflicts),
        ]
        moved = f"{count(len(result.came), 'file')} changed here, {len(result.went):,} there."
        outcome.record(project, " ".join([moved, *problems]), ok=not problems)
    return result


def stop(project: Project) -> bool:
    """Forget the repository, and tell whether there was one. Saved prose stays."""
    if not os.path.isdir(place := sync_state.folder(project)):
        return False
    with locked(place, patience=_PATIENCE):
        was_set_up = sync_state.is_set_up(project)
        for path in place.iterdir():
            if path.is_dir():
                _remove(path)
            elif not path.name.startswith("conflict-"):
                path.unlink()
    return was_set_up


def _retried(
    project: Project, address: str | None, place: Path, yes: bool, squash: bool, unattended: bool
) -> SyncResult:
    for attempt in range(1, _TRIES):
        try:
            return _try(project, address, place, False, yes, squash, unattended)
        except LostRaceError:
            time.sleep(random.uniform(0, 0.1 * attempt))
    return _try(project, address, place, False, yes, squash, unattended)


def _try(
    project: Project,
    address: str | None,
    place: Path,
    dry_run: bool,
    yes: bool,
    squash: bool,
    unattended: bool,
) -> SyncResult:
    state = sync_state.read(project) or sync_state.new(manifest.new_token())
    for old in place.glob("clone-*"):  # A killed sync's git may still be writing to its own.
        _remove(old)
    clone = place / f"clone-{manifest.new_token()}"
    repository = Repository(address or state.remote, clone, unattended=unattended)
    if (
        not squash
        and repository.address == state.remote
        and (idle := _idle(project, repository, state))
    ):
        return idle
    from gemmamem.syncing.exchange import Exchange

    try:
        return Exchange(project, repository, state, dry_run=dry_run).run(yes=yes, squash=squash)
    finally:
        _remove(clone)


def _idle(project: Project, repository: Repository, state: State) -> SyncResult | None:
    """Return the result if neither side has changed, which takes no clone and no parsing."""
    if not state.head or sync_deletions.unsent(project):
        return None
    owners = {slot: manifest.Owner.from_json(owner) for slot, owner in state.slots.items()}
    found = slots.find(project, owners, claim=False)
    files, failures = local_files.read(project, found.sources)
    for name, file in files.items():
        base = state.bases.get(name, "")
        if file.text != base and not (file.is_missing and outcome.is_empty(base)):
            return None
    learnt = any(found.owners[slot] != owner for slot, owner in owners.items())
    unmet = any(
        slot in owners and manifest.file_names(slot)[0] not in state.bases for slot in found.sources
    )
    if failures or learnt or unmet or repository.remote_head(state.branch) != state.head:
        return None
    return SyncResult(
        remote=shown(state.remote), waiting=outcome.names(found), conflicts=outcome.unsettled(state)
    )


def _checked(project: Project, remote: str) -> str:
    """Return the address as it works from any folder, unless it is the project's own."""
    if not remote.strip() or remote.startswith("-") or not remote.isprintable():
        raise RefusedError("That is no address of a git repository.")
    path = project.folder / os.path.expanduser(remote)
    address = str(real(path)) if os.path.exists(path) else remote
    if top := project.repository:
        own = [top, *private.git_folders(top)]
        known = {*identity.identify(top).remotes, *(real(folder).as_posix() for folder in own)}
        if identity.normalised(address, project.folder) in known:
            raise RefusedError(
                f"{shown(remote)} is this project's own repository, where others would see your "
                "global and private memories. Sync needs a private one of its own."
            )
    return address


def _remove(folder: Path) -> None:
    for path in folder.rglob("*") if os.name == "nt" else ():  # Git's packs are read-only.
        path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
