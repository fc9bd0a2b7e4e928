"""Splits a memory's statement from its prefix: the headings, conditions and names before it.

An import repeats them before each rule, as in "For files matching `*.py`: Style: Use tabs", and
people do so with "In fernshop, …". They are known by their punctuation and by being repeated.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import islice
from typing import NamedTuple

from gemmamem.language.words import words
from gemmamem.phrases import PATHS_LABEL

_BREAK = re.compile(
    r"`[^`]*`|(?P<colon>:[*_]* |： ?)|(?P<stop>[.!?…] |[。！？] ?)|(?P<comma>, |[，、])"
)
_SHORT_CLAUSE = 4  # Words. Two texts that begin with a longer clause may well say the same.
_MOST_BREAKS = 30


class PrefixedText(NamedTuple):
    """A text, split where its statement begins."""

    prefix: str  # What other texts begin with too.
    statement: str  # The rest.
    headings: tuple[str, ...]  # The words of the prefix, and of a heading that only this one has.

    def covers(self, other: "PrefixedText") -> bool:
        """Tell whether this may apply wherever `other` does: it has no heading that differs."""
        same = all(mine == its for mine, its in zip(self.headings, other.headings, strict=False))
        return same and other.prefix.startswith(self.prefix)


def shared_prefixes(texts: Iterable[str]) -> set[str]:
    """Return the beginnings that several of `texts` have, each up to a mark of punctuation."""
    counts = Counter(
        (text[: found.end()], found.lastgroup) for text in set(texts) for found in _breaks(text)
    )
    return {
        prefix
        for (prefix, kind), count in counts.items()
        if count > 2 or (count == 2 and (kind == "colon" or len(prefix.split()) <= _SHORT_CLAUSE))
    }


def split_prefix(text: str, prefixes: Set[str]) -> PrefixedText:
    """Split `text` after the longest of `prefixes` that it has, or after its condition."""
    breaks = list(_breaks(text))
    ends = [found.end() for found in breaks if text[: found.end()] in prefixes]
    if breaks and text.startswith(PATHS_LABEL):
        colons = [found for found in breaks if found.lastgroup == "colon"]
        ends.append((colons or breaks)[0].end())
    shared = max(ends, default=0)
    later = [found for found in breaks if found.end() > shared and found.lastgroup != "comma"]
    has_own_heading = later and later[0].lastgroup == "colon"
    end = later[0].end() if has_own_heading else shared
    return PrefixedText(text[:shared], text[shared:], tuple(words(text[:end])) if end else ())


def _breaks(text: str) -> Iterator[re.Match[str]]:
    outside_code = (found for found in _BREAK.finditer(text) if found.lastgroup)
    return islice((found for found in outside_code if found.end() < len(text)), _MOST_BREAKS)
