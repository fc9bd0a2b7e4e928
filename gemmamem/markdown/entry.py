"""A memory apart from its file: its text and id, its age, and how duplicates are merged."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from gemmamem import limits
from gemmamem.errors import RefusedError
from gemmamem.language.words import estimate_tokens
from gemmamem.markdown.escapes import CODE_SPAN, escape, unescape
from gemmamem.markdown.headings import Under, headings_key
from gemmamem.markdown.lines import one_line
from gemmamem.markdown.stamps import Stamp
from gemmamem.phrases import with_labels

if TYPE_CHECKING:
    from gemmamem.model.core import Memory

ID_DIGITS = 8
_NEWEST = "9999"  # Sorts after any date.
_KEEPS_CASE = re.compile(rf"{CODE_SPAN.pattern}|-(?<![^\s(\[\"'/|]-)-?[A-Za-z][\w-]*")
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Entry(NamedTuple):
    """What one list item says: a memory's text, its stamp and its headings."""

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
        return self._replace(key=fact_key(self.text, headings_key(under)), under=tuple(under))

    def restamped(self, stamp: Stamp) -> "Entry":
        return self if stamp == self.stamp else self._replace(stamp=stamp, comment=stamp.comment())


class Splice(NamedTuple):
    """An edit of a list. It names entries by value, so it still applies after another's edit."""

    append: Sequence[Entry] = ()
    remove: Sequence[Entry] = ()
    replace: Sequence[tuple[Entry, Entry]] = ()
    trim: tuple[int, str] | None = None  # Drop the text from this offset on, if it is just this.
    prune: Callable[[Under], bool] | None = None  # Which of the headings that it empties go too.
    sorts: bool = False  # Each new entry goes below the one that precedes it alphabetically.

    @property
    def leaving(self) -> list[Entry]:
        return [*self.remove, *(old for old, _ in self.replace)]


def memory_key(memory: "Memory") -> str:
    return fact_key(memory.text, headings_key(memory.under))


def exact_id(memory: "Memory") -> str:
    """Return the memory's id, with more digits if it stands under a heading.

    The same words may stand under another heading, and then have the same short id.
    """
    return memory_key(memory) if memory.under else memory.id


def effective_dates(dates: Sequence[str | None]) -> list[str]:
    """Given one file's dates in order, make each undated memory as old as the next dated one."""
    if all(dates):
        return list(filter(None, dates))
    filled = accumulate(reversed(dates), lambda below, own: own or below, initial=_NEWEST)
    return [date or _NEWEST for date in filled][:0:-1]


def oldest_first(entries: Sequence[Entry]) -> list[Entry]:
    """Return one file's unpinned memories in the order in which they are evicted."""
    dates = effective_dates([entry.stamp.created for entry in entries])
    order = sorted(range(len(entries)), key=dates.__getitem__)
    return [entries[n] for n in order if not entries[n].stamp.pinned]


def clean_fact(text: str) -> str:
    """Return `text` as the one line that is stored, or refuse it."""
    fact = one_line(text)
    if not fact:
        raise RefusedError("The fact is empty.")
    if len(fact) > limits.FACT_CHARACTERS:
        raise RefusedError(
            f"The fact has {len(fact):,} characters; the limit is {limits.FACT_CHARACTERS:,}. "
            "Split it into shorter facts."
        )
    if found := _NOT_TEXT.search(fact):
        kind = "a control character" if found[0] < "\xa0" else "bytes that are not UTF-8"
        raise RefusedError(f"The fact holds {kind} at position {found.start() + 1}.")
    return fact


def normal_text(fact: str) -> str:
    """Return the form that duplicates of a one-line fact share."""
    text = unicodedata.normalize("NFC", fact)
    # The dot of `git add .` or `cd ..` is no full stop.
    if text.endswith((".", "。")) and text[-2:-1] not in ("", " ", "."):
        text = text[:-1]
    pieces, done = [], 0
    if "`" in text or "-" in text:
        for verbatim in _KEEPS_CASE.finditer(text):
            pieces += [text[done : verbatim.start()].casefold(), verbatim[0]]
            done = verbatim.end()
    return unicodedata.normalize("NFC", "".join(pieces) + text[done:].casefold())


def caseless(texts: Iterable[str]) -> list[str]:
    """Return the texts in one case and one Unicode form, in which duplicates do not differ."""
    return [
        text.lower()
        if text.isascii()
        else unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).casefold())
        for text in texts
    ]


def possible_duplicates(fact: str, caseless_markdown: Sequence[str]) -> list[int]:
    """Return the positions of the items that have every word of `fact`, as its duplicates do."""
    longest, *others = sorted(re.split(r"\W+", caseless([fact])[0]), key=len, reverse=True)
    positions = [n for n, text in enumerate(caseless_markdown) if longest in text]
    for word in others:
        positions = [n for n in positions if word in caseless_markdown[n]]
    return positions


def fact_key(fact: str, headings: str = "") -> str:
    """Return what duplicates share, and no other memory has. It begins with the id.

    Two facts may have one id, and the same words under two headings are two memories.
    """
    normal = normal_text(fact)
    key = hashlib.sha256(normal.encode()).hexdigest()[:16]
    if not headings:
        return key
    return key[:ID_DIGITS] + hashlib.sha256(f"{headings}\n{normal}".encode()).hexdigest()[:8]


def fact_id(fact: str) -> str:
    return fact_key(fact)[:ID_DIGITS]


def is_id(typed: str) -> bool:
    return bool(re.fullmatch("[0-9a-fA-F]{4,16}", typed.strip()))


def id_prefixes(typed: str) -> tuple[str, ...]:
    """Return how the key of the memory may start that `typed` names: by its id, or its whole text.

    The text may be as a hook has shown it: in a bullet, after its folder, and escaped.
    """
    text = one_line(typed).encode(errors="replace").decode()
    if is_id(text):
        return text.lower(), fact_id(text)
    shown = re.sub(r"^(?:- )?(?:In `[^`]+/`: )?", "", text)
    as_sent = shown.replace("\\@", "@").replace("&lt;", "<").replace("&gt;", ">")
    return tuple(dict.fromkeys(map(fact_id, (text, unescape(shown), unescape(as_sent)))))


def is_named(entry: Entry, prefixes: tuple[str, ...]) -> bool:
    """Tell whether `id_prefixes` name `entry`, whose text may have been typed with its headings."""
    if entry.key.startswith(prefixes):
        return True
    return bool(entry.under) and fact_id(with_labels(entry.text, entry.under)) in prefixes


def lasts_as_long(one: Entry, other: Entry) -> bool:
    return (one.stamp.until or _NEWEST) >= (other.stamp.until or _NEWEST)


def adds_nothing(copy: Entry, keeper: Entry) -> bool:
    """Tell whether `copy` can go if its duplicate `keeper` stays.

    A copy is needed if it alone is pinned, outlasts the other, or has a cue or moment of its own.
    """
    mine, other = copy.stamp, keeper.stamp
    is_found_alike = set(other.cues) >= set(mine.cues) and set(other.when) >= set(mine.when)
    return lasts_as_long(keeper, copy) and other.pinned >= mine.pinned and is_found_alike


def merged_stamp(existing: Entry, arriving: Entry) -> Stamp:
    """Merge the stamps of two duplicates: the pin, cues and moments of both; the later expiry."""
    old, new = existing.stamp, arriving.stamp
    stamp = new if arriving.comment else old
    cues = tuple(dict.fromkeys((*new.cues, *old.cues)))
    when = tuple(dict.fromkeys((*new.when, *old.when)))
    return stamp._replace(
        created=stamp.created or (old.created if cues or when else None),  # They need a date.
        category=new.category or old.category,
        pinned=new.pinned or old.pinned,
        until=new.until and old.until and max(new.until, old.until),
        cues=cues,
        when=when,
    )


def merge_duplicates(entries: Iterable[Entry]) -> list[Entry]:
    """Return the first copy of each memory, with what the others' stamps add."""
    found: dict[str, Entry] = {}
    for entry in entries:
        first = found.setdefault(entry.key, entry)
        if first is not entry:
            found[entry.key] = first.restamped(merged_stamp(entry, first))
    return list(found.values())


def extra_copies(copies: Sequence[Entry], today: str) -> list[int]:
    """Given one file's copies of a fact, return the positions of those that can go."""
    needed: list[int] = []
    unexpired = [n for n, copy in enumerate(copies) if not copy.stamp.has_expired(today)]
    for number in unexpired or range(len(copies)):
        if not any(adds_nothing(copies[number], copies[n]) for n in needed):
            needed = [n for n in needed if not adds_nothing(copies[n], copies[number])] + [number]
    return [number for number in range(len(copies)) if number not in needed]


def tokens_of(entries: Iterable[Entry]) -> int:
    """Estimate what these memories cost, stamps included, in a file that an agent reads."""
    return estimate_tokens("".join(f"- {entry.body} {entry.comment}\n" for entry in entries))
