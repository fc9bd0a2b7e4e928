"""The tests that a proposed fact must pass. None relies on the model's goodwill."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gemmamem.text.credentials import BLANK, find_credentials
from gemmamem.text.facts import one_line
from gemmamem.text.similarity import stem, topic
from gemmamem.text.words import words

MOST_PER_CHAT = 5
LONGEST_FACT = 400
#: Words with which a model frames a fact, and which no user needs to have said.
_FRAMING = topic("project team codebase repository repo developer decided chose avoid dislike")
_DENIAL = re.compile(
    r"\b(?:not|no|never|don't|dont|doesn't|won't|can't|cannot|isn't|shouldn't|without|instead of"
    r"|rather than|avoid\w*|dislik\w*|hate\w*|stop\w*)\b"
)


class Candidate(NamedTuple):
    fact: str
    category: str
    quote: str


def _loose(text: str) -> str:
    """A model may tidy case, spacing and quotation marks as it copies."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return one_line(re.sub('["“”`*]', "", text))


def quoted_turn(candidate: Candidate, typed: Sequence[str]) -> int | None:
    """Return which of the user's turns bears the fact out, if one does."""
    fact, quote = one_line(candidate.fact), _loose(candidate.quote).strip(".,!' ")
    if (
        not fact.isprintable()
        or len(fact) > LONGEST_FACT
        or BLANK in fact
        or find_credentials(fact)
    ):
        return None
    claimed = topic(fact) - _FRAMING
    shared = claimed & topic(candidate.quote)
    if not shared or 2 * len(shared) < len(claimed):
        return None
    if (shared <= _denied(quote)) != (shared <= _denied(_loose(fact))):
        return None
    # An invention shows most in names and numbers, so each of those must have been typed.
    names = topic(" ".join(re.findall(r"(?<= )[A-Z]\w+|\w*\d\w*|`[^`]+`", fact))) - _FRAMING
    matches = (n for n, text in enumerate(typed) if quote in _loose(text) and names <= topic(text))
    return next(matches, None)


def _denied(text: str) -> frozenset[str]:
    """Return the words that follow a denial within their clause."""
    clauses = (_DENIAL.split(clause, 1) for clause in re.split(r"[,;:!?]|\. | but | - ", text))
    return topic(" ".join(parts[1] for parts in clauses if len(parts) > 1))


def gist(text: str) -> str:
    """Return a fact's telling words in their order, which "A over B" and "B over A" differ in."""
    telling = topic(text) - _FRAMING
    denied = _denied(_loose(text))
    kept = (f"{'!' * (word in denied)}{word}" for word in map(stem, words(text)) if word in telling)
    return " ".join(kept)


class Known:
    """The facts that need no saving, also in slightly other words."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._gists = set(map(gist, texts))

    def admit(self, fact: str) -> bool:
        """Tell whether `fact` is new. It is known from then on."""
        new = gist(fact) not in self._gists
        self._gists.add(gist(fact))
        return new
