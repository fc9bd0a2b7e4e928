"""Applies any kind of edit to a document."""

from collections.abc import Callable
from typing import NamedTuple

from gemmamem.markdown import edit
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Splice
from gemmamem.markdown.restore import Restore, put_back


class Rewrite(NamedTuple):
    """An edit of the whole text, as sync makes."""

    edit: Callable[[str], str]


Edit = Splice | Restore | Rewrite


def edited(document: Document, change: Edit) -> Document:
    """Return the document after `change`, or raise if that cannot be made safely."""
    if isinstance(change, Splice):
        return edit.apply(document, change)
    if isinstance(change, Restore):
        return put_back(document, change.memories)
    if document.conflict:
        raise document.conflict
    return document.revised(change.edit(document.text))
