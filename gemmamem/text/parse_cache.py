"""Lets one piece of work parse each text once. Nothing outlasts it, since a server runs on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gemmamem.text.document import Document

#: By text and name.
documents: "ContextVar[dict[tuple[str, str], Document]]" = ContextVar("documents")


@contextmanager
def in_use() -> Iterator[None]:
    token = documents.set({})
    try:
        yield
    finally:
        documents.reset(token)
