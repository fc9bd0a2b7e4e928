"""Cuts a list into segments, so that the search index renews only those that a change touches."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from gemmamem import limits
from gemmamem.memory import Memory
from gemmamem.stores.interface import MemoryList
from gemmamem.stores.markdown import MarkdownList
from gemmamem.text.facts import one_line

USUAL_ITEMS = 32


class Segment(NamedTuple):
    memories: Callable[[], Sequence[Memory]]
    digest: bytes | int  # Of all that its memories are read from, except `line`.
    line: int = 0  # Where it starts in its file.


def segments(memory_list: MemoryList) -> list[Segment]:
    if isinstance(memory_list, MarkdownList):
        return list(_of_file(memory_list))

    def one(position: int) -> list[Memory]:
        return [memory_list.memory_at(position)]

    # A database's index is never saved, so a hash that differs in the next process will do.
    return [Segment(partial(one, n), hash(e)) for n, e in enumerate(memory_list.entries())]


def _of_file(memory_list: MarkdownList) -> Iterator[Segment]:
    """An item's own text decides whether it starts a segment, so a removal moves no other cut."""
    from gemmamem.text.leftovers import loose_paragraphs

    document = memory_list.document

    def memories(spans: Sequence[range]) -> list[Memory]:
        return list(map(memory_list.memory_of, document.items_in(spans)))

    checksums = map(zlib.crc32, map(str.encode, document.markdown))
    cuts = [n for n, checksum in enumerate(checksums) if not checksum % USUAL_ITEMS]
    for start, stop in pairwise(sorted({0, *cuts, len(document.spans)})):
        spans = document.spans[start:stop]
        first = spans[0].start
        is_dense = spans[-1].stop - first == len(spans)
        offsets = [] if is_dense else [span.start - first for span in spans]
        text = "\0\0".join(document.signatures[start:stop])  # No memory file has a NUL.
        digest = hashlib.sha256(f"{offsets}{text}".encode()).digest()
        yield Segment(partial(memories, spans), digest, first)
    # With the loose text below it, a memory has a second row, which that text's words find.
    for item, lines in loose_paragraphs(document):
        memory = memory_list.memory_of(item)
        text = one_line(" ".join([memory.text, *document.visible[lines.start : lines.stop]]))
        longer = [replace(memory, text=text[: limits.FACT_CHARACTERS + len(memory.text)])]
        yield Segment(longer.copy, hashlib.sha256(ascii(longer).encode()).digest())
