"""A memory apart from the place that keeps it, and a change to a list of them."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from gemmamem.text.escapes import escape, unescape
from gemmamem.text.facts import ID_DIGITS, fact_key, one_line
from gemmamem.text.headings import Under, comparable
from gemmamem.text.stamps import Stamp

if TYPE_CHECKING:
    from gemmamem.memory import Memory
    from gemmamem.text.differences import Copy


NEWEST = "9999"  # Sorts after any date.


class Entry(NamedTuple):
    key: str  # Equal for duplicates.
    text: str
    body: str  # The item's Markdown, dedented, without its bullet and stamp.
    stamp: Stamp
    comment: str  # The stamp as it was typed.
    under: Under = ()

    @classmethod
    def from_markdown(cls, body: str, stamp: Stamp, comment: str | None = None) -> "Entry":
        text = unescape(one_line(body))
        return cls(fact_key(text), text, body, stamp, comment or stamp.comment())

    @classmethod
    def from_fact(cls, fact: str, stamp: Stamp) -> "Entry":
        return cls(fact_key(fact), fact, escape(fact), stamp, stamp.comment())

    @property
    def id(self) -> str:
        return self.key[:ID_DIGITS]

    def with_under(self, under: Sequence[str]) -> "Entry":
        if tuple(under) == self.under:
            return self
        return self._replace(key=fact_key(self.text, comparable(under)), under=tuple(under))

    def restamped(self, stamp: Stamp) -> "Entry":
        return self if stamp == self.stamp else self._replace(stamp=stamp, comment=stamp.comment())


def memory_key(memory: "Memory") -> str:
    return fact_key(memory.text, comparable(memory.under))


def exact_id(memory: "Memory") -> str:
    """Return its id, with more digits if the same words may stand under another heading."""
    return memory_key(memory) if memory.under else memory.id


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
    rewrite: Callable[[str], str] | None = None  # The whole text; with no other field.
    trim: tuple[int, str] | None = None  # Drop the text from this offset on, if it is just this.
    prune: Callable[[Under], bool] | None = None  # Which of the headings that it empties go too.


def effective_dates(dates: Sequence[str | None]) -> list[str]:
    """Given one file's dates in order, make each undated memory as old as the next dated one."""
    if all(dates):
        return list(filter(None, dates))
    filled = accumulate(reversed(dates), lambda below, own: own or below, initial=NEWEST)
    return [date or NEWEST for date in filled][:0:-1]


def oldest_first(entries: Sequence[Entry]) -> list[Entry]:
    """Return the order in which one file's memories give way. Pinned ones never do."""
    dates = effective_dates([entry.stamp.created for entry in entries])
    order = sorted(range(len(entries)), key=dates.__getitem__)
    return [entries[n] for n in order if not entries[n].stamp.pinned]
