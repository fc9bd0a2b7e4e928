"""Joins the passages of a document into entries, and cuts those too long for a fact."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from gemmamem import limits
from gemmamem.text.credentials import find_credentials
from gemmamem.text.entries import Entry
from gemmamem.text.escapes import disarm, escape
from gemmamem.text.stamps import NO_STAMP
from gemmamem.text.wording import CODE_LABEL
from gemmamem.transfer.markdown import Passage

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_LEAST_ROOM = 200


def joined(labels: Sequence[str], passages: Sequence[Passage]) -> Entry:
    """Return one entry. Only code keeps its lines."""
    parts = [Passage(range(0), label) for label in labels] + list(passages)
    if parts[0].code:  # A stamp cannot follow a fence.
        parts.insert(0, Passage(range(0), CODE_LABEL))
    lines = []
    for is_code, run in groupby(parts, lambda part: bool(part.code)):
        if is_code:
            lines += [disarm(part.code) for part in run]
        else:
            lines.append(escape(" ".join(part.text for part in run)))
    return Entry.from_markdown("\n".join(lines), NO_STAMP)


def packed(labels: Sequence[str], passages: Sequence[Passage]) -> Iterator[tuple[int, Entry]]:
    """Yield as few entries as hold `passages`, each with `labels` and its first line's number."""
    room = max(limits.FACT_CHARACTERS - len(" ".join([*labels, CODE_LABEL, ""])), _LEAST_ROOM)
    group: list[Passage] = []
    size = 0
    for part in (part for passage in passages for part in _cut(passage, room)):
        if group and size + len(part.text) > room:
            yield group[0].lines.start, joined(labels, group)
            group, size = [], 0
        group.append(part)
        size += len(part.text) + 1
    if group:
        yield group[0].lines.start, joined(labels, group)


def _cut(passage: Passage, room: int) -> list[Passage]:
    # The halves of a credential would no longer be recognised.
    if len(passage.text) <= room or find_credentials(passage.text):
        return [passage]
    sentences = _SENTENCE_END.split(passage.text)
    texts = (part for sentence in sentences for part in textwrap.wrap(sentence, room))
    return [Passage(passage.lines, text) for text in texts]
