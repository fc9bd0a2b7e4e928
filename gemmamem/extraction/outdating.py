"""Finds the stored memories that a chat's facts and retractions may outdate."""

import re
from collections.abc import Sequence

from gemmamem.extraction.claims import Claim, claims, subject_keys
from gemmamem.language.similarity import most_similar
from gemmamem.model.core import Memory
from gemmamem.model.reports import Doubt
from gemmamem.phrases import full_text

_MOST = 3


def doubts(
    stored: Sequence[Memory], saved: Sequence[Memory], retracted: Sequence[str]
) -> list[Doubt]:
    """Return a doubt for each `stored` memory that a `saved` one or a retraction may outdate."""
    texts = [full_text(memory) for memory in stored]
    held = [claims(text) for text in texts]
    found = [
        Doubt(memory=stored[position], newer=newer)
        for newer in saved
        for position in _outdated_by(newer.text, texts, held)
    ]
    doubted = {doubt.memory for doubt in found}
    for statement in retracted:
        for position in _stating(statement, texts, held):
            if stored[position] not in doubted:
                doubted.add(stored[position])
                found.append(Doubt(memory=stored[position], newer=None))
    return found


def _outdated_by(fact: str, texts: list[str], held: list[frozenset[Claim]]) -> list[int]:
    """Return the positions of the texts that are like `fact`, or affirm what it gives up."""
    given_up = {
        Claim(claim.key, False)
        for claim in claims(fact)
        if claim.denied and claim.key in subject_keys(fact)
    }
    opposed = [position for position, other in enumerate(held) if given_up and given_up <= other]
    return list(dict.fromkeys([*most_similar(fact, texts), *opposed[-_MOST:]]))


def _stating(statement: str, texts: list[str], held: list[frozenset[Claim]]) -> list[int]:
    """Return the positions of the texts that say what `statement` says."""
    mine, marked = claims(statement), subject_keys(statement)
    personal = re.search(r"(?i)\b(?:i|my|we|our)\b", statement)
    if not mine or not (marked or personal):  # Such as "the tests no longer fail".
        return []
    if whole := [position for position, other in enumerate(held) if mine <= other]:
        return whole[-_MOST:]
    marks = {claim for claim in mine if claim.key in marked}
    return [position for position in most_similar(statement, texts) if marks & held[position]]
