"""What a sentence claims: its content words, each affirmed or denied."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from gemmamem.recall.terms import base_form
from gemmamem.text.facts import one_line
from gemmamem.text.similarity import FILLER, stem
from gemmamem.text.words import words

#: Words that frame a fact or a request to remember one, and add nothing to it.
_FRAMING = FILLER | frozenset(
    """project team codebase repository repo developer code decided decision chose choose every
    happen happens ever now remember note way btw really actually generally usually going forward
    future mind keep ok okay oh thanks let lets ve love loves enjoy enjoys favourite favorite
    avoid avoids dislike dislikes hate hates stop without allowed forbidden banned prohibited
    ich der die das wir nutzer benutzer kein keine nicht nie el la los yo usuario nunca""".split()
)
_DENIAL = re.compile(
    r"\b(?:not|no|never|\w+n't|dont|cannot|without|instead of|rather than|over|avoid\w*|dislikes?"
    r"|hates?|stop|kein\w*|nicht|nie|nunca|sin|pas|jamais)\b"
)
_VERDICT = re.compile(r"(.*) (?:is|are) (?:not allowed|forbidden|banned|prohibited)\b")
_CLAUSE = re.compile(r"[,;:!?()]|\. | - | (?:but|and|so|because) ")
_END_OF_DENIAL = re.compile(r" (?=(?:for|in|on|to|when|with|from|unless|as) )")
_NUMBERS = "zero one two three four five six seven eight nine ten".split()
#: Small words that turn a fact into its opposite.
TURNING = frozenset(["off", "before", "after"])


class Claim(NamedTuple):
    key: str  # Alike for "deploy" and "deployments".
    denied: bool


def loose(text: str) -> str:
    """A model may tidy case, spacing and quotation marks as it copies."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return one_line(re.sub('["“”`*]', "", text))


def keyed(text: str) -> dict[str, str]:
    """Return the content words of `text`, by their keys."""
    found = (word for word in words(text) if word not in _FRAMING or word in TURNING)
    plain = (str(_NUMBERS.index(w)) if w in _NUMBERS else base_form(w) for w in found)
    return {
        word if word in TURNING or not word.isalpha() else stem(word)[:6]: word for word in plain
    }


def claims(text: str) -> frozenset[Claim]:
    return frozenset(Claim(key, denied) for part, denied in _parts(text) for key in keyed(part))


def _parts(text: str) -> Iterator[tuple[str, bool]]:
    for clause in _CLAUSE.split(loose(text)):
        if verdict := _VERDICT.match(clause):
            clause = f"never {verdict[1]}"
        affirmed, *denials = _DENIAL.split(clause)
        yield affirmed, False
        for denial in denials:
            # A denial covers its first content words, and ends at the next preposition.
            phrases = _END_OF_DENIAL.split(denial)
            first = next((n for n, phrase in enumerate(phrases) if keyed(phrase)), 0)
            yield from ((phrase, n <= first) for n, phrase in enumerate(phrases))
