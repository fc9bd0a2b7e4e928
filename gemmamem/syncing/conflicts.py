"""Saves the prose that gives way where two machines changed the same text.

The machine that syncs second keeps its text. It notes the lines that it overruled in the manifest,
so that a machine which has them can tell that from an ordinary edit.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from gemmamem.disk import writing
from gemmamem.places.project import Project
from gemmamem.stores import sync_state
from gemmamem.stores.sync_state import State
from gemmamem.syncing.planning import ExchangePlan
from gemmamem.syncing.three_way import lost_prose
from gemmamem.text.pruning import ids_in, prose, without_ids


def saved(project: Project, state: State, plan: ExchangePlan, overruled: list[str]) -> State:
    """A conflict is settled once its saved file is gone, or the prose here is edited."""
    edited = {n for n, (base, ours, _) in plan.sides.items() if prose(base, n) != prose(ours, n)}
    conflicts = [[name, path] for name, path in state.conflicts if name not in edited]
    for name, sides in plan.sides.items():
        if lost_prose(sides, plan.results[name], name):
            conflicts.append([name, str(_save(project, name, sides.theirs))])
        going = set(prose(sides.ours, name)).difference(prose(plan.results[name], name))
        if _digests(going, name).intersection(overruled):
            conflicts.append([name, str(_save(project, name, sides.ours))])
    return state._replace(conflicts=conflicts)


def overruled_after(plan: ExchangePlan, before: list[str]) -> list[str]:
    """A line that has been put back is no longer overruled."""
    overruled = set(before)
    for name, sides in plan.sides.items():
        overruled |= _digests(lost_prose(sides, plan.results[name], name), name)
        if overruled:
            overruled -= _digests(prose(plan.results[name], name), name)
    return sorted(overruled)


def _save(project: Project, name: str, text: str) -> Path:
    """The memories are left out, so that a later deletion need not look here."""
    text = without_ids(text, name, ids_in(text, name))
    stem = name.removeprefix("projects/").removesuffix(".md").replace("/", "-")
    path = sync_state.folder(project) / f"{sync_state.CONFLICT_PREFIX}{stem}-{_digest(text)[:8]}.md"
    writing.overwrite(path, text.encode())
    return path


def _digests(lines: Iterable[str], name: str) -> set[str]:
    return {_digest(f"{name} {line}") for line in lines}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
