"""Works out what each file is to hold after a sync, and holds back those that must not travel."""

from collections.abc import Mapping
from typing import NamedTuple

from gemmamem.disk.reading import decode
from gemmamem.errors import FileError, RefusedError
from gemmamem.stores.sync_state import State
from gemmamem.syncing import deleting, guards, three_way
from gemmamem.syncing.local_files import LocalFile
from gemmamem.syncing.local_side import LocalSide
from gemmamem.syncing.manifest import Manifest, Mark, slot_of
from gemmamem.syncing.spelling import canonical
from gemmamem.syncing.three_way import Sides
from gemmamem.text.pruning import ids_in, without_ids


class ExchangePlan(NamedTuple):
    """Texts go by their names in the repository."""

    marks: list[Mark]  # Those that the repository lacks.
    remote: dict[str, str]
    sides: dict[str, Sides]  # Of the files that have changed on either side.
    results: dict[str, str]
    sending: dict[str, str]
    coming: dict[str, str]


def plan_for(
    local: LocalSide, files: Mapping[str, bytes], state: State, manifest: Manifest, *, yes: bool
) -> ExchangePlan:
    remote = _remote_texts(local, files, state)
    marks = deleting.new_marks(local, state, manifest)
    sides = _sides(local, state, manifest, remote, marks, yes=yes)
    changed = {n: three for n, three in sides.items() if local.is_synced(n) and len(set(three)) > 1}
    results = {name: three.theirs for name, three in sides.items()}
    results |= three_way.across_files(
        sides, {name: three_way.merged(three, name) for name, three in changed.items()}
    )
    return ExchangePlan(
        marks=marks,
        remote=remote,
        sides=changed,
        results=results,
        sending={name: text for name, text in results.items() if text != remote.get(name, "")},
        coming={
            name: text
            for name, text in results.items()
            if local.is_synced(name) and not local.files[name].holds(text)
        },
    )


def _remote_texts(local: LocalSide, files: Mapping[str, bytes], state: State) -> dict[str, str]:
    texts = {}
    for name, data in files.items():
        place = f"{name} in the sync repository"
        try:
            text = canonical(decode(data, place))
            if text != state.bases.get(name):
                guards.check_text(text, name, place)
            texts[name] = text
        except FileError as error:
            local.held[slot_of(name)] = error
    return texts


def _sides(
    local: LocalSide,
    state: State,
    manifest: Manifest,
    remote: Mapping[str, str],
    marks: list[Mark],
    *,
    yes: bool,
) -> dict[str, Sides]:
    """A file that is missing on either side counts as unchanged there."""
    sides = {}
    for name, file in local.files.items():
        base = deleting.unmarked(state.bases.get(name, ""), name, marks)
        ours = _ours(local, state, file, base)
        try:
            if ours != base:
                guards.check_local(local.project, file)
                if not yes and ours == file.text:
                    guards.check_loss(local.project, file, base, local.removed_on_purpose)
        except (FileError, RefusedError) as error:
            local.held[file.slot] = error
        sides[name] = Sides(base, ours, remote.get(name, base))
    sides = {name: three for name, three in sides.items() if local.is_synced(name)}
    for name, theirs in remote.items():
        base, ours, _ = sides.get(name, Sides(theirs, theirs, theirs))
        # Another machine may have moved a deleted memory to any file but another project's.
        near = (m for m in marks if not manifest.are_other_projects(m.slot, slot_of(name)))
        moved = [m._replace(slot=slot_of(name)) for m in near if m.id not in ids_in(ours, name)]
        going = deleting.doomed(theirs, name, base, [*marks, *moved])
        sides[name] = Sides(base, ours, without_ids(theirs, name, going))
    return sides


def _ours(local: LocalSide, state: State, file: LocalFile, base: str) -> str:
    """What went with one clone's file, or with a change of file name, was not removed."""
    if file.is_missing:
        return base
    here = {str(p) for p, text in zip(file.paths, file.texts, strict=True) if text is not None}
    if here.issuperset(state.paths.get(file.name, ())):
        return file.text
    kept = without_ids(base, file.name, local.removed_on_purpose())
    return three_way.merged(Sides("", file.text, kept), file.name)
