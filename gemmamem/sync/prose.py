"""Tracks the versions of each file's prose, and saves the prose that loses a conflict.

Each version has an id, made from its text and the id before. So where the repository may not have
the text that this machine last synced, the two can still find the last version that they shared.

In a conflict, the machine that syncs second wins. It notes the lines that it overruled in
the manifest, so that a machine which has them can tell that from an ordinary edit.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gemmamem.disk import writing
from gemmamem.project.project import Project
from gemmamem.state import sync_state
from gemmamem.state.sync_state import State
from gemmamem.sync.manifest import id_for
from gemmamem.sync.texts import Sides, keys_in, lines_outside_memories, prose, without

#: The versions of a file's prose by id, oldest first. For a version that this machine has had, the
#: value has a digest of each line; for the others it is empty.
Lineage = dict[str, str]
_MOST_VERSIONS = 30


def extended(ids: Sequence[str], text: str, name: str) -> list[str]:
    """Return `ids`, with one more unless `text` is the last of those versions."""
    if _is_version(ids, len(ids) - 1, text, name) if ids else not prose(text, name):
        return list(ids)
    return [*ids, id_for(*ids[-1:], *prose(text, name))][-_MOST_VERSIONS:]


def is_earlier(text: str, name: str, ids: Sequence[str]) -> bool:
    """Tell whether the prose of `text` is one of the versions `ids`."""
    return any(_is_version(ids, number, text, name) for number in range(len(ids)))


def after_sync(lineage: Lineage, ids: Sequence[str], text: str, name: str) -> Lineage:
    """Return the lineage once `text`, the last of the repository's `ids`, has been synced."""
    lines = {ids[-1]: " ".join(map(_digest, lines_outside_memories(text, name)))} if ids else {}
    return {id: lineage.get(id, "") for id in ids} | lines


def shared_base(lineage: Lineage, ids: Sequence[str], ours: str, theirs: str, name: str) -> str:
    """Return the last text that both sides had, less the lines that both have dropped since."""
    if ids and ids[-1] in lineage:
        return theirs
    digests = next((lines for id, lines in reversed(lineage.items()) if lines and id in ids), "")
    known = {
        _digest(line): line
        for text in (ours, theirs)
        for line in lines_outside_memories(text, name)
    }
    return "".join(known.get(digest, "") for digest in digests.split())


def save_conflicts(
    project: Project,
    state: State,
    changed: Mapping[str, tuple[Sides, str]],
    overruled: frozenset[str],
) -> State:
    """Save the prose that loses a conflict, and return `state` with those conflicts.

    A conflict is settled once its saved file is gone, or the prose here is edited.
    """
    edited = {
        name
        for name, (sides, _) in changed.items()
        if prose(sides.base, name) != prose(sides.ours, name)
    }
    conflicts = [[name, path] for name, path in state.conflicts if name not in edited]
    for name, (sides, result) in changed.items():
        if _lost_lines(sides, result, name):
            conflicts.append([name, str(_save(project, name, sides.theirs))])
        going = set(prose(sides.ours, name)).difference(prose(result, name))
        if _digests(going, name) & overruled:
            conflicts.append([name, str(_save(project, name, sides.ours))])
    return state._replace(conflicts=conflicts)


def overruled_after(
    changed: Mapping[str, tuple[Sides, str]], overruled: frozenset[str]
) -> frozenset[str]:
    """Return the digests of the overruled lines after a merge. A line put back is not one."""
    for name, (sides, result) in changed.items():
        overruled |= _digests(_lost_lines(sides, result, name), name)
        if overruled:
            overruled -= _digests(prose(result, name), name)
    return overruled


def _is_version(ids: Sequence[str], number: int, text: str, name: str) -> bool:
    return ids[number] == id_for(*ids[:number][-1:], *prose(text, name))


def _lost_lines(sides: Sides, result: str, name: str) -> set[str]:
    """Return the lines that the other side wrote and the merge has dropped."""
    if sides.base in (sides.ours, sides.theirs):
        return set()
    return set(prose(sides.theirs, name)).difference(prose(sides.base, name), prose(result, name))


def _save(project: Project, name: str, text: str) -> Path:
    """Write the prose of `text` to a conflict file, and return its path.

    The memories are left out, so that a later deletion need not look here.
    """
    text = without(text, name, keys_in(text, name))
    stem = name.removeprefix("projects/").removesuffix(".md").replace("/", "-")[-50:]
    path = sync_state.folder(project) / f"{sync_state.CONFLICT_PREFIX}{stem}-{_digest(text)}.md"
    writing.overwrite(path, text.encode())
    return path


def _digests(lines: Iterable[str], name: str) -> set[str]:
    return {_digest(f"{name} {line}", 16) for line in lines}


def _digest(text: str, digits: int = 8) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:digits]
