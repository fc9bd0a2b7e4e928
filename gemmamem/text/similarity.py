"""Finds memories that may repeat or contradict each other, by the words that they share."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from gemmamem.text.words import STOP_WORDS, words

#: Words that most memories have, whatever they are about.
FILLER = STOP_WORDS | frozenset(
    "always never use uses used using user users prefer prefers preferred like likes want wants "
    "instead rather please".split()
)
_COMPARISONS_PER_WORD = 30


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    word = word[:-3] + "y" if word.endswith(("ies", "ied")) and len(word) > 4 else word
    for ending in ("ing", "ed", "s"):
        if word.endswith(ending) and len(word) > len(ending) + 2:
            return word.removesuffix(ending).removesuffix("e")
    return word.removesuffix("e")


def topic(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(text) if word not in FILLER)


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """Return the share of words in common, from 0 to 1 (the Dice coefficient)."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def most_similar(fact: str, others: Sequence[str], most: int = 3) -> list[int]:
    """Return the positions of the texts that a user would want to see beside `fact`."""
    mine, scores = topic(fact), {}
    needed = 2 if len(mine) > 3 else 1  # A cheap substring test rules out most texts.
    for position, text in enumerate(others):
        if text.isascii() and sum(map(text.lower().__contains__, mine)) < needed:
            continue
        other = topic(text)
        score = likeness(mine, other)
        if score >= 0.5 or (min(len(mine), len(other)) > 1 and (mine <= other or other <= mine)):
            scores[position] = score
    return sorted(scores, key=lambda position: -scores[position])[:most]


def similar_pairs(
    texts: Sequence[str], related: Callable[[int, int], bool]
) -> Iterator[tuple[int, int]]:
    """Yield each text that is much like an earlier, `related` one, as (later, earlier).

    Two texts that share most words share one of their rarer half, so only those are compared.
    """
    topics = [topic(text) for text in texts]
    frequency = Counter(word for found in topics for word in found)
    holders: dict[str, list[int]] = {}
    for position, mine in enumerate(topics):
        rare = sorted(mine, key=lambda word: (frequency[word], word))[: len(mine) // 2 + 1]
        earlier = {n for word in rare for n in holders.get(word, [])[-_COMPARISONS_PER_WORD:]}
        close = [n for n in earlier if likeness(mine, topics[n]) > 0.66 and related(n, position)]
        if close:
            yield position, max(close, key=lambda n: (likeness(mine, topics[n]), n))
        for word in rare:
            holders.setdefault(word, []).append(position)
