"""Runs a sync, or stops syncing.

One sync runs at a time, and tries again if another machine pushed first. One with nothing to do
ends early, before the modules that merge are imported.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gemmamem.disk.locks import locked
from gemmamem.errors import FileError, GemmamemError, RefusedError
from gemmamem.model.sync_results import SyncResult
from gemmamem.phrases import count
from gemmamem.project.project import Project
from gemmamem.state import last_runs, sync_state
from gemmamem.state.sync_state import State
from gemmamem.sync import local_files, names, slots
from gemmamem.sync.regrouping import new_token, owners_from
from gemmamem.sync.repository import (
    LostRaceError,
    Repository,
    checked_remote,
    remove,
    without_login,
)

_TRIES = 12
_LOCK_TIMEOUT = 600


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
    address = None if remote is None else checked_remote(project, remote)

    def attempt(place: Path) -> SyncResult:
        state = sync_state.read(project) or sync_state.new(new_token())
        for old in place.glob("clone-*"):  # A killed sync's git may still be writing to its own.
            remove(old)
        clone = place / f"clone-{new_token()}"
        repository = Repository(address or state.remote, clone, unattended=unattended)
        if not squash and (idle := _result_if_idle(project, repository, state)):
            return idle
        from gemmamem.sync.exchange import Exchange
        from gemmamem.sync.texts import parsing_once

        try:
            with parsing_once():
                exchange = Exchange(project, repository, state, dry_run=dry_run, yes=yes)
                return exchange.run(squash=squash)
        finally:
            remove(clone)

    if dry_run:
        import tempfile

        with tempfile.TemporaryDirectory() as scratch:
            return attempt(Path(scratch))
    project.home.prepare_data()
    with locked(place := sync_state.folder(project), patience=_LOCK_TIMEOUT):
        try:
            result = _retried(lambda: attempt(place))
        except GemmamemError as error:
            if sync_state.is_set_up(project):
                last_runs.record_sync(project, str(error), ok=False)
            raise
        problems = [
            *_show_deferred_warnings(project, unattended=unattended),
            *result.held_back,
            *(f"Prose that gave way in a conflict waits in {p}." for p in result.conflicts),
        ]
        if unattended and (result.wordings or result.reworded):
            problems.append("Two machines changed one memory, and a sync that you run names it.")
        moved = f"{count(len(result.came), 'file')} changed here, {len(result.went):,} there."
        last_runs.record_sync(project, " ".join([moved, *problems]), ok=not problems)
    return result


def stop(project: Project) -> bool:
    """Forget the repository, and tell whether there was one.

    Saved prose stays, and so does what keeps a removed memory from returning at a later sync.
    """
    from gemmamem.state import sync_journal

    if not os.path.isdir(place := sync_state.folder(project)):
        return False
    with locked(place, patience=_LOCK_TIMEOUT):
        was_set_up = sync_state.is_set_up(project)
        sync_journal.mark_clears_as_local(project)
        if not (place / sync_state.REPLICA).exists():
            with suppress(FileError):
                _convert_format_1(project)
        staying = (sync_state.CONFLICT_PREFIX, sync_state.JOURNAL, sync_state.REPLICA)
        for path in [path for path in place.iterdir() if not path.name.startswith(staying)]:
            if path.is_dir():
                remove(path)
            else:
                path.unlink()
    return was_set_up


def _convert_format_1(project: Project) -> None:
    """Make a replica from a state of format 1, before that state is deleted."""
    from gemmamem.sync import replica
    from gemmamem.sync.merge import Side

    if state := sync_state.read(project):
        replica.write(project, replica.from_format_1(state, Side({}, frozenset()), ()))


def _show_deferred_warnings(project: Project, *, unattended: bool) -> tuple[str, ...]:
    """Show the warnings saved in the state. If nobody would see them now, return them instead."""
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
            import random

            time.sleep(random.uniform(0, 0.1 * number))
    return attempt()


def _result_if_idle(project: Project, repository: Repository, state: State) -> SyncResult | None:
    """Return the result if neither side has changed, which takes no clone and no parsing."""
    if repository.address != state.remote or not state.head or sync_state.has_events(project):
        return None
    if state.unnamed and not repository.unattended:
        return None
    owners = owners_from(state.slots)
    found = slots.find(project, owners, state, {}, claim=False)
    files, failures, warnings = local_files.read(project, found.sources, state.bases)
    if not all(file.holds(state.bases.get(name, "")) for name, file in files.items()):
        return None
    owner_changed = any(found.owners[slot] != owner for slot, owner in owners.items())
    has_new_slot = any(
        slot in owners and names.file_names(slot)[0] not in state.bases for slot in found.sources
    )
    if (
        failures
        or owner_changed
        or has_new_slot
        or found.left
        or repository.remote_head(state.branch) != state.head
    ):
        return None
    for warning in warnings:
        project.warn(warning)
    return SyncResult(
        remote=without_login(state.remote), waiting=found.waiting, conflicts=state.unsettled
    )
