"""The tests that a proposed fact must pass. None relies on the model's goodwill."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gemmamem.extraction.claims import TURNING, Claim, claims, keyed, loose
from gemmamem.recall.everyday_words import is_everyday
from gemmamem.text.credentials import BLANK, find_credentials
from gemmamem.text.facts import one_line

MOST_PER_CHAT = 5
LONGEST_FACT = 400
_SENTENCE_END = re.compile(r"[.!?](?= |$)|[。！？]")
_REQUEST = re.compile(r"\b(?:remember|always|never|from now on|keep in mind|in future)\b")


class Candidate(NamedTuple):
    fact: str
    category: str
    quote: str


def quoted_turn(candidate: Candidate, typed: Sequence[str]) -> int | None:
    """Return which of the user's turns bears the fact out, if one does."""
    fact, quote = one_line(candidate.fact), loose(candidate.quote).strip(".,!?' ")
    if (
        not fact.isprintable()
        or len(fact) > LONGEST_FACT
        or BLANK in fact
        or find_credentials(fact)
    ):
        return None
    turns = enumerate(map(loose, typed))
    return next((n for n, turn in turns if quote in turn and _bears_out(turn, quote, fact)), None)


def _bears_out(turn: str, quote: str, fact: str) -> bool:
    sentence = _sentence_around(quote, turn)
    said, claimed, quoted = claims(sentence), keyed(fact), keyed(quote)
    shared = claimed.keys() & quoted.keys()
    if not shared or (sentence.endswith("?") and not _REQUEST.search(sentence)):
        return False
    # A quote can be cut just after its "never", so the whole sentence decides.
    if any(claim.key in shared and claim not in said for claim in claims(fact)):
        return False
    unseen = claimed.keys() - keyed(turn).keys()
    distinctive = {key for key in unseen if not is_everyday(claimed[key])}
    names = keyed(" ".join(re.findall(r"(?<= )[A-Z]\w+|\w+[A-Z]\w*|\w*\d\w*|`[^`]+`", fact)))
    if unseen & {*names, *TURNING}:
        return False
    # The model may add words. But if it also dropped one of the user's, it may have swapped them.
    if any(key not in claimed and Claim(key, False) in said for key in quoted):
        # Chinese and Japanese are compared in character pairs, which differ with a mere ending.
        return all(key > "\u2e7f" for key in distinctive) and 3 * len(unseen) <= len(shared)
    return len(distinctive) <= len(shared) and len(unseen) <= 2 * len(shared)


def _sentence_around(quote: str, turn: str) -> str:
    start = turn.index(quote)
    before = max((end.end() for end in _SENTENCE_END.finditer(turn, 0, start)), default=0)
    after = _SENTENCE_END.search(turn, start + len(quote))
    return turn[before : after.end() if after else None]


class Known:
    """The saved facts. A new fact is a repeat if one of them already claims all that it does."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts
        self._claims: list[frozenset[Claim]] | None = None

    def admit(self, fact: str) -> bool:
        """Tell whether `fact` is new. It is known from then on."""
        if self._claims is None:
            self._claims = list(map(claims, self._texts))
        mine = claims(fact)
        rests = (other - mine for other in self._claims if mine <= other)
        new = all(any(claim.key in TURNING for claim in rest) for rest in rests)
        self._claims.append(mine)
        return new
