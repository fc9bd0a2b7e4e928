"""Merges three versions of a document: its memories as sets, and the rest as git does."""

import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.git import git_status
from gemmamem.markdown import edit
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.lines import line_ending, with_paragraph
from gemmamem.merging.sets import Clash, merge_sets
from gemmamem.merging.skeletons import PLACEHOLDER, SECTION, Version
from gemmamem.phrases import HEADING


class Merged(NamedTuple):
    text: str
    clean: bool


def text_merge(
    base: str, ours: str, theirs: str, union: bool, marker_size: int = 7, *, diff3: bool = False
) -> Merged:
    """With `diff3`, a conflict shows the base's lines too."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, text in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(text.encode(errors="surrogateescape"))
        options = [f"--marker-size={marker_size}"]
        if union or diff3:
            options.append("--union" if union else "--diff3")
        labels = [word for path in paths for word in ("-L", path.name)]
        words = ["merge-file", *options, *labels, *map(str, paths)]
        conflicts, _ = git_status(Path.cwd(), *words, ok=range(128))
        return Merged(paths[0].read_bytes().decode(errors="surrogateescape"), not conflicts)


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
    text = slot.sub(lambda found: take(found[1], ""), skeleton)
    new = [
        b.entry for v in (ours, theirs) for key, b in v.bullets.items() if key not in base.bullets
    ]
    if clean and new and any(entry.under for document in documents for entry in document.entries):
        text = _under_own_headings(documents[1].revised(text), new, versions)
    return Merged(text, clean)


def _under_own_headings(result: Document, new: Sequence[Entry], versions: Sequence[Version]) -> str:
    """One side may have put a list under another heading, while the other side added to it."""
    if result.conflict:
        return result.text
    known = {bullet.entry.key for version in versions for bullet in version.bullets.values()}
    present = {entry.key for entry in result.entries}
    missing = {entry.id: entry for entry in new if entry.key not in present}
    strays = [entry for entry in result.entries if entry.id in missing and entry.key not in known]
    if not strays:
        return result.text
    back = [entry.with_under(missing[entry.id].under) for entry in strays]
    return edit.apply(result, Splice(append=back, remove=strays)).text
