"""Reads and trims the text of a global or private file that is known only by its name."""

from collections.abc import Collection
from functools import lru_cache

from gemmamem.text import splices
from gemmamem.text.document import Document
from gemmamem.text.entries import Splice
from gemmamem.text.wording import HEADING


@lru_cache(maxsize=64)
def parsed(text: str, name: str) -> Document:
    return Document(text, name, whole=name.rpartition("/")[2].startswith("MEMORY."))


def ids_in(text: str, name: str) -> set[str]:
    return {entry.id for entry in parsed(text, name).entries}


def without_ids(text: str, name: str, ids: Collection[str]) -> str:
    going = [entry for entry in parsed(text, name).entries if entry.id in ids] if ids else []
    return splices.apply(parsed(text, name), Splice(remove=going)).text if going else text


def prose(text: str, name: str) -> list[str]:
    """Return the lines that are neither blank, nor our heading, nor part of a memory."""
    document = parsed(text, name)
    items = {number for item in document.items for number in item.lines}
    lines = (line.rstrip() for number, line in enumerate(document.lines) if number not in items)
    return [line for line in lines if line and line != HEADING]
