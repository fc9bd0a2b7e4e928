"""The merge driver's merge of a file: a generated block part by part, the rest as a document."""

import re
from functools import partial
from typing import Protocol

from gemmamem.context.render import PartKey, split_parts
from gemmamem.errors import FileError
from gemmamem.markdown import generated
from gemmamem.markdown.document import Document
from gemmamem.markdown.lines import line_ending, split_lines
from gemmamem.merging.documents import Merged, merge_memories
from gemmamem.merging.skeletons import PLACEHOLDER

Parts = dict[PartKey, str]


class TextMerge(Protocol):
    """Git's own merge. With `union`, both sides of a conflict are kept without markers."""

    def __call__(self, base: str, ours: str, theirs: str, union: bool) -> Merged: ...


def merge(base: str, ours: str, theirs: str, text_merge: TextMerge, marker_size: int) -> Merged:
    ending = line_ending(split_lines(ours))
    clashes = []

    def clash(mine: str, other: str) -> str:
        clashes.append(mine)
        start, middle, end = (character * marker_size for character in "<=>")
        return f"{start} ours{ending}{mine}{middle}{ending}{other}{end} theirs{ending}"

    texts = [base, ours, theirs]
    try:
        blocks = [generated.block_text(text, "") for text in texts]
        if None not in blocks[1:]:
            texts = [generated.with_block(text, PLACEHOLDER, "") for text in texts]
        text, clean = merge_memories(
            [Document(t, "") for t in texts], partial(text_merge, union=False), clash
        )
    except FileError:  # What we cannot parse is merged as git would.
        return text_merge(base, ours, theirs, union=False)
    if None not in blocks[1:]:
        block = generated.quoted(_merge_blocks([block or "" for block in blocks], text_merge))
        block = f"{block}\n\n".replace("\n", ending) if block else ""
        text = re.sub(rf"{PLACEHOLDER}(?:\r\n?|\n){{2}}", lambda _: block, text)
    return Merged(text, clean and not clashes)


def _merge_blocks(blocks: list[str], text_merge: TextMerge) -> str:
    """Never conflicts: what comes out wrong is rebuilt from the sources by a hook."""
    contents = list(map(generated.unprotected, blocks))
    parts = list(map(split_parts, contents))
    if not all(map(_is_whole, contents[1:], parts[1:])):  # Someone typed outside our parts.
        base, ours, theirs = (f"{block}\n" for block in blocks)
        return text_merge(base, ours, theirs, union=True).text
    merged = _merge_parts(parts[0], parts[1], parts[2], text_merge)
    return merged if contents[1:] == blocks[1:] else generated.protected(merged)


def _is_whole(content: str, parts: Parts) -> bool:
    return "".join(parts.values()).split() == content.split()


def _merge_parts(base: Parts, ours: Parts, theirs: Parts, text_merge: TextMerge) -> str:
    merged = []
    for key in sorted({*ours, *theirs}):
        was, mine, other = (parts.get(key, "") for parts in (base, ours, theirs))
        if was in (mine, other) or mine == other or not (mine and other):
            merged.append(other if mine == was or not (mine or other == was) else mine)
        else:
            sides = [Document(text, "") for text in (was, mine, other)]
            merged.append(merge_memories(sides, partial(text_merge, union=True), str.__add__).text)
    return "\n".join(filter(None, merged))
