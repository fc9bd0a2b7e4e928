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
from gemmamem.sync.plan import Plan
from gemmamem.sync.texts import Sides, keys_in, prose, without


def saved(project: Project, state: State, plan: Plan, overruled: frozenset[str]) -> State:
    """A conflict is settled once its saved file is gone, or the prose here is edited."""
    edited = {n for n, (base, ours, _), _ in _changed(plan) if prose(base, n) != prose(ours, n)}
    conflicts = [[name, path] for name, path in state.conflicts if name not in edited]
    for name, sides, result in _changed(plan):
        if _lost(sides, result, name):
            conflicts.append([name, str(_save(project, name, sides.theirs))])
        going = set(prose(sides.ours, name)).difference(prose(result, name))
        if _digests(going, name).intersection(overruled):
            conflicts.append([name, str(_save(project, name, sides.ours))])
    return state._replace(conflicts=conflicts)


def overruled_after(plan: Plan, before: frozenset[str]) -> frozenset[str]:
    """A line that has been put back is no longer overruled."""
    overruled = set(before)
    for name, sides, result in _changed(plan):
        overruled |= _digests(_lost(sides, result, name), name)
        if overruled:
            overruled -= _digests(prose(result, name), name)
    return frozenset(overruled)


def _changed(plan: Plan) -> list[tuple[str, Sides, str]]:
    return [(n, s, plan.result.texts.get(n, "")) for n, s in plan.sides.items() if len(set(s)) > 1]


def _lost(sides: Sides, result: str, name: str) -> set[str]:
    """Return the lines that the other side wrote and the merge has not kept."""
    if sides.base in (sides.ours, sides.theirs):
        return set()
    return set(prose(sides.theirs, name)).difference(prose(sides.base, name), prose(result, name))


def _save(project: Project, name: str, text: str) -> Path:
    """The memories are left out, so that a later deletion need not look here."""
    text = without(text, name, keys_in(text, name))
    stem = name.removeprefix("projects/").removesuffix(".md").replace("/", "-")
    path = sync_state.folder(project) / f"{sync_state.CONFLICT_PREFIX}{stem}-{_digest(text)[:8]}.md"
    writing.overwrite(path, text.encode())
    return path


def _digests(lines: Iterable[str], name: str) -> set[str]:
    return {_digest(f"{name} {line}") for line in lines}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
