"""Merges three versions of a document: its memories as sets, and the rest as git does."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.git import git_status
from gemmamem.language.similarity import likeness, topic
from gemmamem.markdown import splicing
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.lines import bare_lines, line_ending, split_lines, with_paragraph
from gemmamem.markdown.splicing import item_lines
from gemmamem.merging.skeletons import PLACEHOLDER, SECTION, Bullet, Key, Version
from gemmamem.phrases import HEADING

#: Writes the two sides of a conflict.
FormatConflict = Callable[[str, str], str]


class Merged(NamedTuple):
    text: str
    clean: bool


def merge_memories(
    sides: Sequence[Document],
    merge_skeletons: Callable[[str, str, str], Merged],
    format_conflict: FormatConflict,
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
    skeleton, clean = merge_skeletons(*(version.skeleton(versions) for version in versions))
    lists = _merge_lists(base, ours, theirs, format_conflict, ending)
    slot = re.compile(rf"{PLACEHOLDER}([^\r\n]+)(?:\r\n?|\n)")
    slots = slot.findall(skeleton)
    # One side may have added to a list whose anchor the other side removed. Under another
    # anchor, the words could mean their opposite, so then a person has to look.
    unplaced = ""
    for name, text in lists.items():
        if text and name not in slots:
            pair = (text, "") if ours.keys(name) else ("", text)
            unplaced += text if name.startswith(SECTION) else format_conflict(*pair)
    if unplaced:
        if not slots:
            slots = ["new"]
            skeleton = with_paragraph(skeleton, HEADING + ending + base.placeholder("new"), ending)
        lists[slots[0]] = lists.get(slots[0], "") + unplaced
    # Inside a conflict a list may stand on both sides, so that either choice keeps it.
    take = lists.pop if clean else lists.get
    text = slot.sub(lambda found: take(found[1], ""), skeleton)
    new = [
        bullet.entry
        for side in (ours, theirs)
        for key, bullet in side.bullets.items()
        if key not in base.bullets
    ]
    if clean and new and any(entry.under for document in documents for entry in document.entries):
        text = _under_own_headings(documents[1].revised(text), new, versions)
    return Merged(text, clean)


def text_merge(
    base: str, ours: str, theirs: str, union: bool, marker_size: int = 7, *, diff3: bool = False
) -> Merged:
    """Merge three texts with `git merge-file`.

    With `union`, both sides of a conflict are kept without markers. With `diff3`, a conflict
    shows the base's lines too.
    """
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


def _merge_lists(
    base: Version, ours: Version, theirs: Version, format_conflict: FormatConflict, ending: str
) -> dict[str, str]:
    """Merge the memories as sets, and return the text of each list, by its name."""
    kept: dict[Key, Bullet] = {}
    for key in {**ours.bullets, **theirs.bullets}:
        was, mine, other = (version.bullets.get(key) for version in (base, ours, theirs))
        if was and mine and other:
            kept[key] = max(mine, other, key=partial(_amount_of_change, was))
        elif not was:
            kept[key] = max(filter(None, (mine, other)), key=_labels)
    our_edits, their_edits = _edits(base, ours), _edits(base, theirs)
    for key in our_edits.keys() & their_edits.keys():
        mine, other = our_edits[key], their_edits[key]
        if _content(mine) != _content(other):
            kept.pop(other.key, None)
            kept[mine.key] = mine._replace(text=format_conflict(mine.text, other.text), marker="")

    def list_name(key: Key) -> str:
        moved = key in ours.list_names and ours.list_names[key] != base.list_names.get(key)
        return (
            ours.list_names[key]
            if moved or key not in theirs.list_names
            else theirs.list_names[key]
        )

    lists = {}
    for name in dict.fromkeys(run.name for run in (*ours.runs, *theirs.runs)):
        first, second = ours.keys(name), theirs.keys(name)
        if first == base.keys(name):
            first, second = second, first
        first, second = (
            [key for key in keys if key in kept and list_name(key) == name]
            for keys in (first, second)
        )
        bullets = [kept[key] for key in _interleave(first, second, set(base.bullets))]
        lists[name] = "".join(_list_lines(bullets, ending))
    return lists


def _edits(base: Version, side: Version) -> dict[Key, Bullet]:
    """Return what each memory of the base was edited into.

    A bullet with other words is an edit if it takes a removed one's place and keeps its stamp.
    """
    edits = {
        key: bullet
        for key, bullet in side.bullets.items()
        if key in base.bullets and _content(bullet) != _content(base.bullets[key])
    }
    for run in base.runs:
        before, after = base.keys(run.name), side.keys(run.name)
        matcher = SequenceMatcher(None, before, after, autojunk=False)
        for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            added = after[new_start:new_stop]
            new = [side.bullets[key] for key in added if key not in base.bullets]
            gone = [key for key in before[old_start:old_stop] if key not in side.bullets]
            if kind == "replace":
                edits |= _pair_edits([base.bullets[key] for key in gone], new)
    return edits


def _pair_edits(gone: list[Bullet], new: list[Bullet]) -> dict[Key, Bullet]:
    """Pair each removed bullet with the most similar new one that has the same stamp."""
    topics = {bullet.key: topic(bullet.entry.text) for bullet in (*gone, *new)}
    pairs = [
        (old, bullet)
        for old in gone[:200]
        for bullet in new[:200]
        if old.entry.stamp == bullet.entry.stamp
    ]
    pairs.sort(key=lambda pair: -likeness(topics[pair[0].key], topics[pair[1].key]))
    found: dict[Key, Bullet] = {}
    for old, bullet in pairs:
        if old.key not in found and bullet not in found.values():
            found[old.key] = bullet
    return found


def _interleave(first: list[Key], second: list[Key], old: set[Key]) -> list[Key]:
    """Put what only `second` has before the old memory that follows it there, else at the end.

    Stamps play no part in the order, so a snapshot, which has none, merges to the same order.
    """
    present = set(first)
    before: dict[Key, list[Key]] = {}
    waiting: list[Key] = []
    for key in second:
        if key not in present:
            waiting.append(key)
        elif key in old:
            before[key], waiting = waiting, []
    return [member for key in first for member in (*before.get(key, ()), key)] + waiting


def _list_lines(bullets: list[Bullet], ending: str) -> Iterator[str]:
    """Yield the lines of one list.

    Bullets from two sides may differ in line ending, or in an indent that would nest one.
    """
    outermost = next((bullet.marker for bullet in bullets if bullet.marker), "")
    for number, bullet in enumerate(bullets):
        lines = bare_lines(bullet.text)
        if _indent(bullet.marker) >= len(outermost) > 0:
            lines = item_lines(bullet.entry, outermost)
        if number > 0:
            yield ending * len(split_lines(bullet.gap))
        yield from (line + ending for line in lines)
        if bullet.marker and _indent(bullet.marker) < _indent(outermost):
            outermost = bullet.marker


def _under_own_headings(result: Document, new: Sequence[Entry], versions: Sequence[Version]) -> str:
    """Return the text with each new memory under the heading that it was added to.

    One side may have put a list under another heading, while the other side added to it.
    """
    if result.conflict:
        return result.text
    known = {bullet.entry.key for version in versions for bullet in version.bullets.values()}
    present = {entry.key for entry in result.entries}
    missing = {entry.id: entry for entry in new if entry.key not in present}
    strays = [entry for entry in result.entries if entry.id in missing and entry.key not in known]
    if not strays:
        return result.text
    back = [entry.with_under(missing[entry.id].under) for entry in strays]
    return splicing.apply(result, Splice(append=back, remove=strays)).text


def _amount_of_change(was: Bullet, now: Bullet) -> tuple[bool, bool]:
    """Return a sort key by which a change of words or stamp outweighs one of layout."""
    return _content(now) != _content(was), now.text != was.text


def _labels(bullet: Bullet) -> tuple[bool, bool]:
    return bullet.entry.stamp.pinned, bool(bullet.entry.stamp.category)


def _indent(marker: str) -> int:
    return len(marker) - len(marker.lstrip())


def _content(bullet: Bullet) -> object:
    return bullet.entry.body, bullet.entry.stamp
