"""Parses, merges and rewrites the text of synced files. A result never has conflict markers.

This covers layout, prose and line endings. Which memories a file holds is decided by `merge`.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import SequenceMatcher
from typing import NamedTuple

from gemmamem.errors import FileError
from gemmamem.markdown import splicing
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.lines import BOM, bare, leading_bom, line_ending, missing_ending, split_lines
from gemmamem.merging.documents import Merged, merge_memories, text_merge
from gemmamem.merging.skeletons import PLACEHOLDER, aligned_keys
from gemmamem.phrases import HEADING
from gemmamem.state.sync_state import scope_of
from gemmamem.sync.merge import Address, Cell
from gemmamem.sync.names import canonical, file_names, is_note

_MARKER_SIZE = 41  # Longer than any marker that a user's text might quote.
_RUN = f"{{{_MARKER_SIZE}}}"
_CONFLICT = re.compile(
    rf"(?ms)^<{_RUN} ours\n(.*?)^\|{_RUN} base\n(.*?)^={_RUN}\n(.*?)^>{_RUN} theirs\n"
)
#: A fenced block or a line, with the blank lines and rules below it, which mean nothing alone.
_PIECE = re.compile(r"(?m)^(?: *(`{3,}|~{3,})(?s:.*?)\n *\1+ *|.*)\n(?:[-=|:* \t]*\n)*")
_BLOCK_STARTS = ("#", "```", "~~~")
_documents: ContextVar[dict[tuple[str, str], Document]] = ContextVar("documents")


class Sides(NamedTuple):
    base: str
    ours: str
    theirs: str


@contextmanager
def parsing_once() -> Iterator[None]:
    """Cache the results of `parsed` within the block, and no longer, since a server runs on."""
    token = _documents.set({})
    try:
        yield
    finally:
        _documents.reset(token)


def parsed(text: str, name: str) -> Document:
    known = _documents.get({})
    if (text, name) not in known:
        known[text, name] = Document.of(text, name, scope_of(name))
    return known[text, name]


def keys_in(text: str, name: str) -> set[str]:
    return {entry.key for entry in parsed(text, name).entries}


def without(text: str, name: str, keys: Collection[str]) -> str:
    """Return `text` less the memories with these `keys`. An id matches under any heading."""
    if not keys:
        return text
    document = parsed(text, name)
    going = [entry for entry in document.entries if entry.id in keys or entry.key in keys]
    return splicing.apply(document, Splice(remove=going)).text if going else text


def lines_outside_memories(text: str, name: str) -> list[str]:
    document = parsed(text, name)
    items = {number for item in document.items for number in item.lines}
    return [line for number, line in enumerate(document.lines) if number not in items]


def prose(text: str, name: str) -> list[str]:
    """Return the lines that are neither blank, nor our heading, nor part of a memory."""
    lines = map(str.rstrip, lines_outside_memories(text, name))
    return [line for line in lines if line and line != HEADING]


def memories_in(
    texts: Mapping[str, str], slots: Iterable[str]
) -> dict[Address, tuple[Entry, bool]]:
    """Return the first copy of each memory, and whether only an archive has it."""
    found: dict[Address, tuple[Entry, bool]] = {}
    for slot in slots:
        for name, archived in zip(file_names(slot), (False, True), strict=True):
            for entry in parsed(texts.get(name, ""), name).entries:
                found.setdefault(Address(slot, entry.key), (entry, archived))
    return found


def with_memories(
    text: str, name: str, cells: Iterable[Cell], *, archived: bool, twins: Collection[str]
) -> str:
    """Return the text with just the memories and labels that the merge has decided on.

    An archive keeps its copy of the `twins`, which a side had in both files.
    """
    document, cells = parsed(text, name), list(cells)
    wanted = {cell.entry.key: cell.entry for cell in cells if bool(cell.version.shelf) == archived}
    spared = {cell.entry.key for cell in cells if archived and cell.entry.key in twins}
    present = {entry.key: entry for entry in reversed(document.entries)}
    splice = Splice(
        append=[entry for key, entry in wanted.items() if key not in present],
        remove=[e for e in document.entries if e.key not in wanted and e.key not in spared],
        replace=[
            (old, new.with_under(old.under))
            for key, old in present.items()
            if (new := wanted.get(key)) and (old.body, old.stamp) != (new.body, new.stamp)
        ],
    )
    if not any(splice):
        return text
    return splicing.apply(document, splice._replace(prune=lambda _: archived)).text


def merged(sides: Sides, name: str) -> str:
    """Merge the three texts of a file. Where both sides changed the same prose, ours stays."""
    base, ours, theirs = sides
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if is_note(name) and not (ours and theirs):  # An edit beats a deletion that had not seen it.
        return ours or theirs
    documents = [parsed(text, name) for text in sides]

    def using(merge_prose: Callable[[str, str, str], str]) -> str:
        result = merge_memories(
            documents, lambda *texts: Merged(merge_prose(*texts), True), str.__add__
        )
        return _with_right_memories(parsed(result.text, name), *documents)

    try:
        return using(_merge_with_git if base else lambda _, mine, other: _union(mine, other))
    except FileError:  # Together, the two edits hide the memories, as in a fence left open.
        return using(lambda _, mine, __: mine)


def combined(texts: Sequence[str], name: str) -> str:
    """Return the first of the files, with the memories that only the others have."""
    first, *others = texts
    for other in filter(None, others):
        known = keys_in(first, name)
        if new := [entry for entry in parsed(other, name).entries if entry.key not in known]:
            first = splicing.apply(parsed(first, name), Splice(append=new)).text
    return first


def separated(text: str, texts: Sequence[str], name: str) -> list[str]:
    """Undo `combined`: a memory stays in the file that has it, as long as it is unchanged."""
    first, *others = texts
    if not others:
        return [text]
    now, own = set(parsed(text, name).entries), keys_in(first, name)
    others = [
        without(other, name, {e.key for e in parsed(other, name).entries if e not in now})
        for other in others
    ]
    elsewhere = {key for other in others for key in keys_in(other, name)}
    return [without(text, name, elsewhere - own), *others]


def with_line_endings_of(local: str, text: str) -> str:
    """Return the canonical `text` as `local` is spelled. A line that stays keeps its ending."""
    if canonical(local) == text:
        return local
    old = split_lines(local.removeprefix(BOM))
    usual, new = line_ending(old), text.split("\n")[:-1]
    lines = [line + usual for line in new]
    if any(line not in (bare(line), bare(line) + usual) for line in old):
        matcher = SequenceMatcher(None, [bare(line) for line in old], new, autojunk=False)
        for was, now, size in matcher.get_matching_blocks():
            lines[now : now + size] = [
                line + missing_ending(line, usual) for line in old[was : was + size]
            ]
    if old and new[-1:] == old[-1:]:  # The last line had no ending.
        lines[-1] = old[-1]
    return leading_bom(local) + "".join(lines)


def _merge_with_git(base: str, ours: str, theirs: str) -> str:
    found = text_merge(base, ours, theirs, union=False, marker_size=_MARKER_SIZE, diff3=True)
    return _CONFLICT.sub(_resolve_conflict, found.text)


def _resolve_conflict(conflict: re.Match[str]) -> str:
    """Return our side of a conflict, or both if they only inserted at the same place."""
    ours, base, theirs = conflict.groups()
    return ours if base.strip() else _union(ours, theirs)


def _with_right_memories(result: Document, base: Document, ours: Document, theirs: Document) -> str:
    """Return the merged text with the memories put back that it lost, and no surplus ones.

    Prose that was dropped or joined may have taken a list along, or left one in twice.
    """
    was, mine, other, now = (
        dict(zip(aligned_keys(side.entries, base.entries), side.entries, strict=True))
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
        return splicing.apply(result, Splice(append=missing, remove=surplus)).text
    return result.text


def _union(ours: str, theirs: str) -> str:
    """Join skeletons with no common past. What both have is there once, and ours comes first."""
    mine, other = ([found[0] for found in _PIECE.finditer(text)] for text in (ours, theirs))
    my_keys, other_keys = ([piece.strip() for piece in pieces] for pieces in (mine, other))
    own, text, done = set(my_keys), "", 0
    matcher = SequenceMatcher(None, my_keys, other_keys, autojunk=False)
    for _, _, end, other_start, other_end in matcher.get_opcodes():
        if not own.issuperset(other_keys[other_start:other_end]):
            pieces = other[other_start:other_end]
            new = (p for p in pieces if not (p.strip() in own and _must_not_repeat(p)))
            text = _append(_append(text, "".join(mine[done:end])), "".join(new))
            done = end
    return _append(text, "".join(mine[done:]))


def _must_not_repeat(piece: str) -> bool:
    return piece.startswith((PLACEHOLDER, HEADING))


def _append(text: str, more: str) -> str:
    """Join two texts, with a blank line between them where one is needed.

    A line right below a list would become part of its last memory.
    """
    last = text[:-1].rpartition("\n")[2]
    touching = last.strip() and more.partition("\n")[0].strip() and not more.startswith(PLACEHOLDER)
    if touching and (last.startswith(PLACEHOLDER) or more.startswith(_BLOCK_STARTS)):
        return f"{text}\n{more}"
    return text + more
