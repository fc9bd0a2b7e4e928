"""Merges this machine's files with the repository's. The result never has conflict markers."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from gemmamem.errors import FileError
from gemmamem.merging.by_git import Merged, text_merge
from gemmamem.merging.documents import merge_memories
from gemmamem.merging.skeletons import aligned
from gemmamem.places.discovery import archive_name
from gemmamem.syncing.union import union
from gemmamem.text import splices
from gemmamem.text.document import Document
from gemmamem.text.entries import Splice
from gemmamem.text.pruning import keys_in, parsed, prose, without_ids

_MARKER_SIZE = 41  # Longer than any marker that a user's text might quote.
_RUN = f"{{{_MARKER_SIZE}}}"
_CONFLICT = re.compile(
    rf"(?ms)^<{_RUN} ours\n(.*?)^\|{_RUN} base\n(.*?)^={_RUN}\n(.*?)^>{_RUN} theirs\n"
)


class Sides(NamedTuple):
    base: str
    ours: str
    theirs: str


def merged(sides: Sides, name: str) -> str:
    """Where both sides changed one memory, both wordings stay; for prose, ours does."""
    base, ours, theirs = sides
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs

    documents = [parsed(text, name) for text in sides]

    def using(merge_prose: Callable[[str, str, str], str]) -> str:
        result = merge_memories(
            documents, lambda *texts: Merged(merge_prose(*texts), True), str.__add__
        )
        return _with_right_memories(parsed(result.text, name), *documents)

    try:
        return using(_by_git if base else lambda _, mine, other: union(mine, other))
    except FileError:  # Together, the two edits hide the memories, as in a fence left open.
        return using(lambda _, mine, __: mine)


def _by_git(base: str, ours: str, theirs: str) -> str:
    found = text_merge(base, ours, theirs, union=False, marker_size=_MARKER_SIZE, diff3=True)
    return _CONFLICT.sub(_settled, found.text)


def _settled(conflict: re.Match[str]) -> str:
    """Two insertions at one place are no disagreement."""
    ours, base, theirs = conflict.groups()
    return ours if base.strip() else union(ours, theirs)


def _with_right_memories(result: Document, base: Document, ours: Document, theirs: Document) -> str:
    """Prose that was dropped or joined may have taken a list along, or left one in twice."""
    was, mine, other, now = (
        dict(zip(aligned(side.entries, base.entries), side.entries, strict=True))
        for side in (base, ours, theirs, result)
    )
    wanted = {
        key: entry
        for key, entry in (other | mine).items()
        if key not in was or (key in mine and key in other)
    }
    surplus = [entry for key, entry in now.items() if key not in wanted]
    missing = [entry for key, entry in wanted.items() if key not in now]
    if surplus or missing:
        return splices.apply(result, Splice(append=missing, remove=surplus)).text
    return result.text


def lost_prose(sides: Sides, result: str, name: str) -> set[str]:
    """Return the lines that the other side wrote and the merge has not kept."""
    if sides.base in (sides.ours, sides.theirs):
        return set()
    return set(prose(sides.theirs, name)).difference(prose(sides.base, name), prose(result, name))


def across_files(sides: Mapping[str, Sides], results: Mapping[str, str]) -> dict[str, str]:
    """Settle what no single file shows, for the files in `results`.

    A memory that one side took out or reworded does not come back because the other side moved it.
    And one that the two sides put in a file and in its archive stays in the file.
    """
    places: list[dict[str, set[str]]] = [{}, {}, {}]
    for name in results:
        for held, text in zip(places, sides[name], strict=True):
            for id in keys_in(text, name):
                held.setdefault(id, set()).add(name)
    dropped: dict[str, set[str]] = {name: set() for name in results}
    for id in places[1].keys() | places[2].keys():
        was, mine, other = (held.get(id, set()) for held in places)
        for taker, mover in ((mine, other), (other, mine)):
            for name in mover - was if not taker and was - mover else ():
                dropped[name].add(id)
        for name in mine ^ other:
            archive = archive_name(name)
            in_both = archive in mine | other and not {name, archive} & was
            if in_both and not any({name, archive} <= side for side in (mine, other)):
                dropped[archive].add(id)
    return {name: without_ids(text, name, dropped[name]) for name, text in results.items()}
