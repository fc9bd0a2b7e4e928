"""Reads and trims the text of a global or private file as the sync repository names it.

There, the private files are those in `projects/`.
"""

from collections.abc import Collection

from gemmamem.text import parse_cache, splices
from gemmamem.text.document import Document
from gemmamem.text.entries import Splice
from gemmamem.text.wording import HEADING


def parsed(text: str, name: str) -> Document:
    known = parse_cache.documents.get({})
    if (text, name) not in known:
        known[text, name] = Document(text, name, whole=name.startswith("projects/"))
    return known[text, name]


def ids_in(text: str, name: str) -> set[str]:
    return {entry.id for entry in parsed(text, name).entries}


def keys_in(text: str, name: str) -> set[str]:
    return {entry.key for entry in parsed(text, name).entries}


def without_ids(text: str, name: str, ids: Collection[str]) -> str:
    """Each of `ids` is a memory's key, or an id, which stands for its words under any heading."""
    if not ids:
        return text
    document = parsed(text, name)
    going = [entry for entry in document.entries if entry.id in ids or entry.key in ids]
    return splices.apply(document, Splice(remove=going)).text if going else text


def prose(text: str, name: str) -> list[str]:
    """Return the lines that are neither blank, nor our heading, nor part of a memory."""
    document = parsed(text, name)
    items = {number for item in document.items for number in item.lines}
    lines = (line.rstrip() for number, line in enumerate(document.lines) if number not in items)
    return [line for line in lines if line and line != HEADING]
