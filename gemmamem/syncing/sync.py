"""Runs a sync: one at a time, at once where there is nothing to do, and again after a lost race."""

import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gemmamem.disk.locks import locked
from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.model import SyncResult
from gemmamem.places.project import Project
from gemmamem.stores import sync_deletions, sync_state
from gemmamem.stores.sync_state import State
from gemmamem.syncing import local_files, manifest, outcome, slots
from gemmamem.syncing.addresses import checked, shown
from gemmamem.syncing.repository import LostRaceError, Repository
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
    address = None if remote is None else checked(project, remote)

    def attempt(place: Path) -> SyncResult:
        state = sync_state.read(project) or sync_state.new(manifest.new_token())
        for old in place.glob("clone-*"):  # A killed sync's git may still be writing to its own.
            _remove(old)
        clone = place / f"clone-{manifest.new_token()}"
        repository = Repository(address or state.remote, clone, unattended=unattended)
        if not squash and (idle := _idle(project, repository, state)):
            return idle
        from gemmamem.syncing.exchange import exchange

        try:
            return exchange(project, repository, state, dry_run=dry_run, yes=yes, squash=squash)
        finally:
            _remove(clone)

    if dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            return attempt(Path(scratch))
    project.home.prepare_data()
    with locked(place := sync_state.folder(project), patience=_PATIENCE):
        try:
            result = _retried(lambda: attempt(place))
        except GemmamemError as error:
            if sync_state.is_set_up(project):
                outcome.record(project, str(error), ok=False)
            raise
        problems = [
            *_tell_untold(project, unattended=unattended),
            *result.held_back,
            *(f"Prose that gave way in a conflict waits in {p}." for p in result.conflicts),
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
            elif not path.name.startswith(sync_state.CONFLICT_PREFIX):
                path.unlink()
    return was_set_up


def _tell_untold(project: Project, *, unattended: bool) -> tuple[str, ...]:
    """Return the warnings that must still wait, since nobody would see them now."""
    state = sync_state.read(project)
    if not state or not state.untold or unattended:
        return state.untold if state else ()
    for warning in state.untold:
        project.warn(warning)
    sync_state.write(project, state._replace(untold=()))
    return ()


def _retried(attempt: Callable[[], SyncResult]) -> SyncResult:
    for number in range(1, _TRIES):
        try:
            return attempt()
        except LostRaceError:
            time.sleep(random.uniform(0, 0.1 * number))
    return attempt()


def _idle(project: Project, repository: Repository, state: State) -> SyncResult | None:
    """Return the result if neither side has changed, which takes no clone and no parsing."""
    if repository.address != state.remote or not state.head or sync_deletions.unsent(project):
        return None
    owners = manifest.owners_from(state.slots)
    found = slots.find(project, owners, state, {}, claim=False)
    files, failures = local_files.read(project, found.sources)
    if not all(file.holds(state.bases.get(name, "")) for name, file in files.items()):
        return None
    learnt = any(found.owners[slot] != owner for slot, owner in owners.items())
    unmet = any(
        slot in owners and manifest.file_names(slot)[0] not in state.bases for slot in found.sources
    )
    if (
        failures
        or learnt
        or unmet
        or found.left
        or repository.remote_head(state.branch) != state.head
    ):
        return None
    return SyncResult(remote=shown(state.remote), waiting=found.waiting, conflicts=state.unsettled)


def _remove(folder: Path) -> None:
    for path in folder.rglob("*") if os.name == "nt" else ():  # Git's packs are read-only.
        path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
