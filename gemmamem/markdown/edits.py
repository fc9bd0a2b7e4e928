"""The three kinds of edit, and the one function that applies any of them to a document."""

from collections.abc import Callable
from typing import NamedTuple

from gemmamem.markdown import prettier, splicing
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Splice
from gemmamem.markdown.restore import Restore, put_back


class Rewrite(NamedTuple):
    """An edit of the whole text, as sync makes."""

    edit: Callable[[str], str]


Edit = Splice | Restore | Rewrite


def edited(document: Document, change: Edit, *, with_prettier: bool) -> Document:
    """Return the document after `change`, or raise if that cannot be made safely.

    In a project `with_prettier`, that formatter is told to ignore a list that it would alter.
    """
    if isinstance(change, Rewrite):
        if document.conflict:
            raise document.conflict
        return document.revised(change.edit(document.text))
    if isinstance(change, Restore):
        result = put_back(document, change.memories)
    else:
        result = splicing.apply(document, change)
    blocks = prettier.blocks_at_risk(document, result) if with_prettier else []
    return prettier.with_ignored(result, blocks) if blocks else result
