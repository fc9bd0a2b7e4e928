"""Cuts a list into pages, so that the search index renews only those that a change touches."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from gemmamem.memory import Memory
from gemmamem.stores.markdown import MarkdownList

ITEMS = 128


class Page(NamedTuple):
    memories: Callable[[], Sequence[Memory]]
    digest: bytes = b""  # Of all that its memories are read from: their text, and their lines.


def pages(memory_list: MarkdownList) -> list[Page]:
    document = memory_list.document

    def memories(spans: Sequence[range]) -> list[Memory]:
        return list(map(memory_list.memory_of, document.items_in(spans)))

    found = []
    for start in range(0, len(document.spans), ITEMS):
        spans = document.spans[start : start + ITEMS]
        # No memory file has a NUL.
        text = "\0".join(document.markdown[start : start + ITEMS])
        lines = [span.start for span in spans]
        digest = hashlib.sha256(f"{lines}{text}".encode()).digest()
        found.append(Page(partial(memories, spans), digest))
    return found
