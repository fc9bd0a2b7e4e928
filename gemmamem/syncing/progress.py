"""The state after each step of a sync.

It is saved before the push, with what is sent and what is to arrive. So after a kill at any step,
the next sync can tell which text both sides last shared, and merges against that.
"""

import os
import time

from gemmamem.stores.sync_state import State, Unfinished
from gemmamem.syncing.local_side import LocalSide
from gemmamem.syncing.manifest import GLOBAL, Manifest, file_names
from gemmamem.syncing.planning import ExchangePlan
from gemmamem.text.pruning import ids_in

_NO_FILE = ""


def begun(state: State, address: str, manifest: Manifest) -> State:
    went_back = any(manifest.pushes.get(m, "") < token for m, token in state.pushes.items())
    if state.repository != manifest.id or went_back:
        # Against an old base, all that this repository lacks would seem to have been removed.
        state = state._replace(bases={}, unfinished=None)
    return state._replace(remote=address, repository=manifest.id)


def resumed(state: State, manifest: Manifest, local: LocalSide) -> State:
    """Take into the bases as much as a sync that was cut short got done."""
    cut, bases = state.unfinished, state.bases
    if cut and cut.token in ("", manifest.pushes.get(state.machine)):
        written = {n: text for n, text in cut.merged.items() if _was_written(n, cut, local)}
        bases = bases | cut.sent | written
    return state._replace(bases=bases, unfinished=None)


def _was_written(name: str, cut: Unfinished, local: LocalSide) -> bool:
    if not (file := local.files.get(name)):
        return False
    arrived = ids_in(cut.merged[name], name) - ids_in(cut.sent[name], name)
    if file.text == cut.merged[name] or arrived & ids_in(file.text, name):
        return True
    records = (r for r in local.records if r.action == "sync" and r.time >= cut.time)
    return any(change.file.location in file.paths for r in records for change in r.files)


def pushing(state: State, plan: ExchangePlan, branch: str, token: str) -> State:
    ids = set(state.ids)
    for name in {*plan.sending, *plan.sides}:
        ids |= ids_in(plan.results[name], name) | ids_in(plan.remote.get(name, ""), name)
    return state._replace(
        branch=branch,
        head="",
        applied=sorted({*state.applied, *(mark.key for mark in plan.marks)}),
        ids=sorted(ids),
        unfinished=Unfinished(
            token=token,
            time=time.time(),
            sent={name: sides.ours for name, sides in plan.sides.items()},
            merged={name: plan.results[name] for name in plan.sides},
        ),
    )


def finished(
    state: State,
    plan: ExchangePlan,
    local: LocalSide,
    manifest: Manifest,
    head: str,
    left: list[str],
) -> State:
    """`left` has the slots that this machine's files no longer go by."""
    ids = state.ids
    if manifest.squashes != state.squashes:  # Older commits are gone.
        ids = sorted({id for name, text in plan.results.items() for id in ids_in(text, name)})
    synced = {name: file for name, file in local.files.items() if local.is_synced(name)}
    paths = {n: [str(p) for p in file.paths if os.path.exists(p)] for n, file in synced.items()}
    # The base stays for a file that comes back. What another file lacks of it was not removed.
    paths |= {name: [_NO_FILE] for slot in left for name in file_names(slot)}
    open_ = {slot for slot, owner in manifest.projects.items() if not owner.is_closed}
    kept = {*synced, *(name for slot in (GLOBAL, *open_) for name in file_names(slot))}
    bases = state.bases | {name: plan.results[name] for name in synced}
    return state._replace(
        head="" if local.held else head,
        pushes=manifest.pushes,
        squashes=manifest.squashes,
        bases={name: text for name, text in bases.items() if name in kept},
        paths={name: group for name, group in (state.paths | paths).items() if name in kept},
        slots={slot: owner.as_json() for slot, owner in manifest.projects.items()},
        ids=ids,
        unfinished=None,
    )
