"""Git's merge driver. It merges a generated block part by part, and the rest as a document."""

import re
from functools import partial
from pathlib import Path
from typing import Protocol

from gemmamem import limits
from gemmamem.context.render import PartKey, split_parts
from gemmamem.errors import FileError
from gemmamem.markdown import generated
from gemmamem.markdown.document import Document
from gemmamem.markdown.lines import line_ending, split_lines
from gemmamem.merging.documents import Merged, merge_memories, text_merge
from gemmamem.merging.skeletons import PLACEHOLDER

Parts = dict[PartKey, str]


class TextMerge(Protocol):
    """Git's own merge. With `union`, both sides of a conflict are kept without markers."""

    def __call__(self, base: str, ours: str, theirs: str, union: bool) -> Merged: ...


def merge_driver(base: Path, ours: Path, theirs: Path, marker_size: int) -> bool:
    """Merge git's three temporary files into `ours`, and tell whether there was no conflict."""
    by_git = partial(text_merge, marker_size=marker_size)
    versions = [path.read_bytes() for path in (base, ours, theirs)]
    was, mine, other = (data.decode(errors="surrogateescape") for data in versions)
    try:
        if max(map(len, versions)) > limits.FILE_BYTES:
            result = by_git(was, mine, other, union=False)
        else:
            result = merge_file(was, mine, other, by_git, marker_size)
    except UnicodeEncodeError:  # A memory that is not UTF-8 has no id.
        result = by_git(was, mine, other, union=False)
    ours.write_bytes(result.text.encode(errors="surrogateescape"))
    return result.clean


def merge_file(base: str, ours: str, theirs: str, by_git: TextMerge, marker_size: int) -> Merged:
    """Merge three versions of a memory file or a snapshot."""
    ending = line_ending(split_lines(ours))
    conflicts = []

    def format_conflict(mine: str, other: str) -> str:
        conflicts.append(mine)
        start, middle, end = (character * marker_size for character in "<=>")
        return f"{start} ours{ending}{mine}{middle}{ending}{other}{end} theirs{ending}"

    texts = [base, ours, theirs]
    try:
        blocks = [generated.block_text(text, "") for text in texts]
        if None not in blocks[1:]:
            texts = [generated.with_block(text, PLACEHOLDER, "") for text in texts]
        text, clean = merge_memories(
            [Document(text, "") for text in texts], partial(by_git, union=False), format_conflict
        )
    except FileError:  # What we cannot parse is merged as git would.
        return by_git(base, ours, theirs, union=False)
    if None not in blocks[1:]:
        block = generated.quoted(_merge_blocks([block or "" for block in blocks], by_git))
        block = f"{block}\n\n".replace("\n", ending) if block else ""
        text = re.sub(rf"{PLACEHOLDER}(?:\r\n?|\n){{2}}", lambda _: block, text)
    return Merged(text, clean and not conflicts)


def _merge_blocks(blocks: list[str], by_git: TextMerge) -> str:
    """Merge three versions of a generated block.

    It never conflicts: what comes out wrong is rebuilt from the sources by a hook.
    """
    contents = list(map(generated.unprotected, blocks))
    parts = list(map(split_parts, contents))
    if not all(map(_has_only_parts, contents[1:], parts[1:])):  # Someone typed outside our parts.
        base, ours, theirs = (f"{block}\n" for block in blocks)
        return by_git(base, ours, theirs, union=True).text
    merged = _merge_parts(parts[0], parts[1], parts[2], by_git)
    return merged if contents[1:] == blocks[1:] else generated.protected(merged)


def _has_only_parts(content: str, parts: Parts) -> bool:
    return "".join(parts.values()).split() == content.split()


def _merge_parts(base: Parts, ours: Parts, theirs: Parts, by_git: TextMerge) -> str:
    merged = []
    for key in sorted({*ours, *theirs}):
        was, mine, other = (parts.get(key, "") for parts in (base, ours, theirs))
        if mine == was:
            merged.append(other)
        elif other in (was, mine):
            merged.append(mine)
        elif not (mine and other):  # One side removed the part, and the other's change wins.
            merged.append(mine or other)
        else:
            sides = [Document(text, "") for text in (was, mine, other)]
            merged.append(merge_memories(sides, partial(by_git, union=True), str.__add__).text)
    return "\n".join(filter(None, merged))
