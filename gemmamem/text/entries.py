"""A memory apart from the place that keeps it, and a change to a list of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gemmamem.text.escapes import escape, unescape
from gemmamem.text.facts import fact_id, one_line
from gemmamem.text.stamps import Stamp

if TYPE_CHECKING:
    from gemmamem.text.differences import Copy


class Entry(NamedTuple):
    id: str
    text: str
    body: str  # The item's Markdown, dedented, without its bullet and stamp.
    stamp: Stamp
    comment: str  # The stamp as it was typed.

    @classmethod
    def from_markdown(cls, body: str, stamp: Stamp, comment: str | None = None) -> "Entry":
        text = unescape(one_line(body))
        return cls(fact_id(text), text, body, stamp, comment or stamp.comment())

    @classmethod
    def from_fact(cls, fact: str, stamp: Stamp) -> "Entry":
        return cls(fact_id(fact), fact, escape(fact), stamp, stamp.comment())

    def restamped(self, stamp: Stamp) -> "Entry":
        return self if stamp == self.stamp else self._replace(stamp=stamp, comment=stamp.comment())


class Returning(NamedTuple):
    """A memory that an undo brings back."""

    copy: "Copy"
    instead_of: Entry | None = None  # Its later wording, whose place it takes.
    behind: frozenset[int] = frozenset()  # The checksums of the items that it must follow,
    ahead_of: frozenset[int] = frozenset()  # and of those that it must precede.


class Splice(NamedTuple):
    """Entries are named by value, so a change still applies after someone else's edit."""

    append: Sequence[Entry] = ()
    remove: Sequence[Entry] = ()
    replace: Sequence[tuple[Entry, Entry]] = ()
    restore: Sequence[Returning] = ()  # It goes with no other field.
    trim: tuple[int, str] | None = None  # Drop the text from this offset on, if it is just this.


def oldest_first(entries: Sequence[Entry]) -> list[Entry]:
    """Return the order in which memories give way: undated ones last, pinned ones never."""
    unpinned = (entry for entry in entries if not entry.stamp.pinned)
    return sorted(unpinned, key=lambda entry: (not entry.stamp.created, entry.stamp.created))
