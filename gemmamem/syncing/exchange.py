"""One try at a sync: clone, carry out deletions, merge, push, and write what arrives."""

from gemmamem.errors import UnavailableError
from gemmamem.model import SyncResult
from gemmamem.places.project import Project
from gemmamem.stores import sync_state
from gemmamem.stores.sync_state import State
from gemmamem.syncing import arriving, conflicts, deleting, manifest, progress, slots
from gemmamem.syncing.addresses import shown
from gemmamem.syncing.local_side import LocalSide
from gemmamem.syncing.manifest import Manifest
from gemmamem.syncing.planning import ExchangePlan, plan_for
from gemmamem.syncing.repository import Repository


def exchange(
    project: Project,
    repository: Repository,
    before: State,
    *,
    dry_run: bool,
    yes: bool,
    squash: bool,
) -> SyncResult:
    names = repository.clone(before.branch)
    data = repository.read([manifest.NAME]).get(manifest.NAME)
    old = manifest.parse(data, names, shown(repository.address))
    first = before.repository != old.id
    state = progress.begun(before, repository.address, old)
    # In a new repository the projects keep their slots, which the marks go by.
    owners = old.projects if names else manifest.owners_from(state.slots)
    found = slots.find(project, owners, state, claim=not dry_run)
    local = LocalSide(project, found, dry_run=dry_run)
    local.read(state.bases)
    state = progress.resumed(state, old, local)
    state, erased = deleting.carry_out(local, state, old)
    plan = plan_for(local, repository, state, old, yes=yes)
    if not dry_run:
        state = conflicts.saved(project, state, plan, old.overruled)
        new = _next_manifest(old, plan, found, squash=squash)
        token = ""
        if plan.sending or new != old or not repository.head:
            token = manifest.token_after(*(p.pushes.get(state.machine, "") for p in (old, state)))
        state = progress.pushing(state, plan, repository.branch, token)
        sync_state.write(project, state)
        if token:
            new = new._replace(pushes=old.pushes | {state.machine: token})
            try:
                repository.push({**plan.sending, manifest.NAME: new.text()}, squash=squash)
            except UnavailableError:
                if first and before.repository:  # Stay with the one that worked.
                    sync_state.write(project, before)
                raise
        if plan.coming:
            arriving.write(project, local.files, plan.coming)
        state = progress.finished(state, plan, local, new, repository.head)
        sync_state.write(project, state)
        for path in local.deletions:
            path.unlink(missing_ok=True)
    files = local.files
    return SyncResult(
        remote=shown(repository.address),
        first=first,
        came=[files[n].difference(files[n].text, text) for n, text in plan.coming.items()],
        went=[
            files[n].difference(plan.remote.get(n, ""), text)
            for n, text in plan.sending.items()
            if n in files
        ],
        erased=erased,
        held_back=list(map(str, local.held.values())),
        waiting=found.waiting,
        conflicts=state.unsettled,
        needs_yes=any(error.remedy == "send-loss" for error in local.held.values()),
    )


def _next_manifest(
    old: Manifest, plan: ExchangePlan, found: slots.Slots, *, squash: bool
) -> Manifest:
    used = {*old.projects, *map(manifest.slot_of, plan.sending), *(m.slot for m in plan.marks)}
    return old._replace(
        projects={slot: owner for slot, owner in found.owners.items() if slot in used},
        deleted=[*old.deleted, *plan.marks],
        overruled=conflicts.overruled_after(plan, old.overruled),
        squashes=old.squashes + 1 if squash else old.squashes,
    )
