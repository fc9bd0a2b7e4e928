"""Finds the stored memories that a chat's facts and retractions may outdate."""

import re
from collections.abc import Sequence

from gemmamem.extraction.claims import Claim, claims, telling
from gemmamem.language.similarity import most_similar
from gemmamem.model.core import Memory
from gemmamem.model.reports import Doubt
from gemmamem.phrases import full_text

_MOST = 3


def doubts(
    stored: Sequence[Memory], saved: Sequence[Memory], retracted: Sequence[str]
) -> list[Doubt]:
    texts = [full_text(memory) for memory in stored]
    held = [claims(text) for text in texts]
    found = [
        Doubt(memory=stored[position], newer=newer)
        for newer in saved
        for position in _outdated_by(newer.text, texts, held)
    ]
    explained = {doubt.memory for doubt in found}
    taken_back = (stored[n] for text in retracted for n in _stating(text, texts, held))
    found += [Doubt(memory=m, newer=None) for m in dict.fromkeys(taken_back) if m not in explained]
    return found


def _outdated_by(fact: str, texts: list[str], held: list[frozenset[Claim]]) -> list[int]:
    """Besides the like ones, those that affirm what `fact` gives up, whatever else they say."""
    given_up = {Claim(c.key, False) for c in claims(fact) if c.denied and c.key in telling(fact)}
    opposed = [n for n, other in enumerate(held) if given_up and given_up <= other]
    return list(dict.fromkeys([*most_similar(fact, texts), *opposed[-_MOST:]]))


def _stating(statement: str, texts: list[str], held: list[frozenset[Claim]]) -> list[int]:
    mine, marked = claims(statement), telling(statement)
    personal = re.search(r"(?i)\b(?:i|my|we|our)\b", statement)
    if not mine or not (marked or personal):  # Such as "the tests no longer fail".
        return []
    if whole := [n for n, other in enumerate(held) if mine <= other]:
        return whole[-_MOST:]
    marks = {claim for claim in mine if claim.key in marked}
    return [n for n in most_similar(statement, texts) if marks & held[n]]
