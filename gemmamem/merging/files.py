"""Merges three versions of a file: memories as sets, a block part by part, the rest by git."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from gemmamem.context.render import split_parts
from gemmamem.errors import FileError
from gemmamem.merging.sets import Clash, merge_sets
from gemmamem.merging.skeletons import PLACEHOLDER, SECTION, Version
from gemmamem.text import generated
from gemmamem.text.document import Document
from gemmamem.text.lines import line_ending, split_lines, with_paragraph
from gemmamem.text.wording import HEADING


class Merged(NamedTuple):
    text: str
    clean: bool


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
        return text_merge(base, ours, theirs, False)
    if None not in blocks[1:]:
        block = generated.quoted(_merge_block([block or "" for block in blocks], text_merge))
        block = f"{block}\n\n".replace("\n", ending) if block else ""
        text = re.sub(rf"{PLACEHOLDER}(?:\r\n?|\n){{2}}", lambda _: block, text)
    return Merged(text, clean and not clashes)


def merge_memories(
    sides: Sequence[Document], text_merge: Callable[[str, str, str], Merged], clash: Clash
) -> Merged:
    """Merge the base, our and their version of a file that has no generated block."""
    documents = list(sides)
    for document in documents:
        if document.conflict:
            raise document.conflict
    was, mine, other = (line_ending(document.lines) for document in documents)
    ending = other if mine == was and documents[0].lines else mine
    if not documents[0].sections and documents[1].sections and documents[2].sections:
        # Both sides made the section. Add it to the base too, so git sees only the other edits.
        span = documents[1].sections[0].heading.lines
        heading = "".join(documents[1].lines[span.start : span.stop])
        documents[0] = sides[0].revised(with_paragraph(sides[0].text, heading, ending))
    base = Version(documents[0], ending)
    ours, theirs = (Version(document, ending, base) for document in documents[1:])
    versions = [base, ours, theirs]
    skeleton, clean = text_merge(*(version.skeleton(versions) for version in versions))
    lists = merge_sets(base, ours, theirs, clash, ending)
    slot = re.compile(rf"{PLACEHOLDER}([^\r\n]+)(?:\r\n?|\n)")
    slots = slot.findall(skeleton)
    # One side may have added to a list whose anchor the other side removed. Under another
    # anchor, the words could mean their opposite, so then a person has to look.
    homeless = ""
    for name, text in lists.items():
        if text and name not in slots:
            pair = (text, "") if ours.keys(name) else ("", text)
            homeless += text if name.startswith(SECTION) else clash(*pair)
    if homeless:
        if not slots:
            slots = ["new"]
            skeleton = with_paragraph(skeleton, HEADING + ending + base.placeholder("new"), ending)
        lists[slots[0]] = lists.get(slots[0], "") + homeless
    # Inside a conflict a list may stand on both sides, so that either choice keeps it.
    take = lists.pop if clean else lists.get
    return Merged(slot.sub(lambda found: take(found[1], ""), skeleton), clean)


def _merge_block(blocks: list[str], text_merge: TextMerge) -> str:
    """Never conflicts: what comes out wrong is rebuilt from the sources by a hook."""
    base, ours, theirs = (split_parts(block) for block in blocks)
    merged = []
    for key in sorted({*ours, *theirs}):
        was, mine, other = (parts.get(key, "") for parts in (base, ours, theirs))
        if was in (mine, other) or mine == other or not (mine and other):
            merged.append(other if mine == was or not (mine or other == was) else mine)
        else:
            sides = [Document(text, "") for text in (was, mine, other)]
            merged.append(merge_memories(sides, partial(text_merge, union=True), str.__add__).text)
    return "\n".join(filter(None, merged))
