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
    files = repository.read([n for s in (manifest.GLOBAL, *owners) for n in manifest.file_names(s)])
    found = slots.find(project, owners, state, files, claim=not dry_run)
    split = slots.split_files(project, found.splits, state, files, old.deleted)
    files |= {name: text.encode() for name, text in split.texts.items()}
    now = old._replace(projects=found.owners, deleted=[*old.deleted, *split.marks])
    untold = tuple(dict.fromkeys([*state.untold, *found.warnings]))
    state = state._replace(bases=state.bases | split.bases, untold=untold)
    local = LocalSide(project, found, dry_run=dry_run)
    local.read(state.bases)
    state = progress.resumed(state, old, local)
    state, erased = deleting.carry_out(local, state, now)
    plan = plan_for(local, files, state, now, yes=yes)
    if not dry_run:
        state = conflicts.saved(project, state, plan, old.overruled)
        sending = split.texts | plan.sending
        used = {*old.projects, *map(manifest.slot_of, sending), *(s.new for s in found.splits)}
        new = _next_manifest(now, plan, used, squash=squash)
        token = ""
        if sending or new != old or not repository.head:
            token = manifest.token_after(*(p.pushes.get(state.machine, "") for p in (old, state)))
        state = progress.pushing(state, plan, repository.branch, token)
        sync_state.write(project, state)
        if token:
            new = new._replace(pushes=old.pushes | {state.machine: token})
            try:
                repository.push({**sending, manifest.NAME: new.text()}, squash=squash)
            except UnavailableError:
                if first and before.repository:  # Stay with the one that worked.
                    sync_state.write(project, before)
                raise
        if plan.coming:
            arriving.write(project, local.files, plan.coming)
        state = progress.finished(state, plan, local, new, repository.head, found.left)
        sync_state.write(project, state)
        for path in local.deletions:
            path.unlink(missing_ok=True)
    here = local.files
    return SyncResult(
        remote=shown(repository.address),
        first=first,
        came=[here[n].difference(here[n].text, text) for n, text in plan.coming.items()],
        went=[
            here[n].difference(plan.remote.get(n, ""), text)
            for n, text in plan.sending.items()
            if n in here
        ],
        erased=erased,
        held_back=list(map(str, local.held.values())),
        waiting=found.waiting,
        conflicts=state.unsettled,
        needs_yes=any(error.remedy == "send-loss" for error in local.held.values()),
    )


def _next_manifest(now: Manifest, plan: ExchangePlan, used: set[str], *, squash: bool) -> Manifest:
    """A project gets no entry until there is something in its slot."""
    used = used | {mark.slot for mark in plan.marks}
    return now._replace(
        projects={slot: owner for slot, owner in now.projects.items() if slot in used},
        deleted=[*now.deleted, *plan.marks],
        overruled=conflicts.overruled_after(plan, now.overruled),
        squashes=now.squashes + 1 if squash else now.squashes,
    )
