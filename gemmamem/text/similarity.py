"""Finds memories that may repeat or contradict each other, by the words that they share.

The score is a cosine in which a word weighs log(1 + n/df), so that rare words count most.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from gemmamem.text.everyday_words import is_everyday
from gemmamem.text.languages import stem
from gemmamem.text.terms import Terms, terms
from gemmamem.text.vocabulary import Vocabulary

#: Words that most memories have, whatever they are about.
FILLER = frozenset(
    "always never use uses used using user users prefer prefers preferred like likes want wants "
    "instead rather please ich immer nie mag bevorzuge toujours jamais prefere prefiero prefiro "
    "sempre nunca предпочитаю".split()
)
#: Words that say that something has changed, and not what it is about.
_CHANGE = frozenset(
    """now nowadays anymore longer switched moved migrated replaced changed dropped stopped
    upgraded bumped""".split()
)
_OFF_TOPIC = FILLER | _CHANGE
SIMILAR = 0.24
_AFTER_CHANGE = 1.4  # A memory that tells of a change likely has one that it outdates.
_BY_CHANCE = 0.6  # What it counts to share only words such as "run" and "file".
_RELATED = 0.15  # Worth showing side by side.
_COMPARISONS_PER_WORD = 30
_MOST = 3  # Like texts for one text.


def topic(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in terms(text).words if word not in FILLER)


def likeness(one: Set[str], other: Set[str]) -> float:
    """Return the share of words in common, from 0 to 1 (the Dice coefficient)."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)


class _Text(NamedTuple):
    order: list[str]  # Its stems, as they come.
    weights: dict[str, float]  # Scaled to length 1.
    tells_of_change: bool
    words: list[str]  # Those that `order` has the stems of.


class _Scorer:
    def __init__(self, size: int, frequency: Counter[str], stem_of: Callable[[str], str]) -> None:
        self._frequency, self._stem_of = frequency, stem_of
        self._weight = cache(lambda count: math.log(1 + size / count))

    def weights(self, keys: Iterable[str]) -> Iterator[float]:
        return map(self._weight, map(self._frequency.__getitem__, keys))

    def read(self, said: Terms) -> _Text:
        topical = [word for word in said.words if word not in _OFF_TOPIC]
        order = list(map(self._stem_of, topical))
        weights = dict(zip(order, self.weights(order), strict=True))
        length = math.hypot(*weights.values())
        scaled = {key: weight / length for key, weight in weights.items()}
        return _Text(order, scaled, not _CHANGE.isdisjoint(said.words), topical)


def _score(one: _Text, other: _Text, least: float = 0) -> float:
    """It may return 0 for a score that cannot reach `least`."""
    shared = [word for word in one.weights if word in other.weights]
    cosine = sum(one.weights[word] * other.weights[word] for word in shared)
    changed = one.tells_of_change or other.tells_of_change
    if cosine < _RELATED or (cosine < least and not changed):
        return 0
    spelled = (word for word, key in zip(one.words, one.order, strict=True) if key in shared)
    same_subject = (
        one.order[0] == other.order[0] or likeness(one.weights.keys(), other.weights.keys()) > 0.6
    )
    if not same_subject and all(map(is_everyday, spelled)):
        cosine *= _BY_CHANCE
    if changed:
        return cosine * _AFTER_CHANGE
    return _RELATED if _are_parallel(one, other, shared) else cosine


def _are_parallel(one: _Text, other: _Text, shared: list[str]) -> bool:
    """Tell "the dev database is on 5433" and "the test database is on 5434" for two facts.

    They share a frame, and differ both in what they are about and in what they say of it.
    """
    if shared != [word for word in other.weights if word in one.weights]:
        return False
    for text in (one, other):
        own = [position for position, word in enumerate(text.order) if word not in shared]
        start = text.order.index(shared[0])
        if not (0 < start <= 2 and own[-1] > start):
            return False
    return True


def most_similar(
    fact: str,
    others: Sequence[str],
    wanted: Callable[[int], bool] = lambda position: True,
    vocabulary: Vocabulary | None = None,
) -> list[int]:
    """Return the `wanted` positions of the texts that a user would want to see beside `fact`.

    A `vocabulary` from an earlier call saves reading the same texts again.
    """
    said, vocabulary = terms(fact), vocabulary or Vocabulary()
    language = said.language  # Only texts in it can be like the fact, so all are stemmed alike.
    vocabulary.cover({fact, *others}, language)
    scorer = _Scorer(len(vocabulary.stems), vocabulary.frequency, lambda w: stem(w, language))
    mine = scorer.read(said)
    scores = {}
    for position in _candidates(mine, map(vocabulary.stems.__getitem__, others), scorer, language):
        score = _score(mine, scorer.read(terms(others[position], language=language)))
        if score >= SIMILAR and wanted(position):
            scores[position] = score
    best = max([*scores.values(), 0])
    close = [position for position, score in scores.items() if score >= best / 2]
    return sorted(close, key=lambda position: -scores[position])[:_MOST]


def _telling(text: _Text) -> set[str]:
    """Return the stems of which a similar text has at least one: the rest weigh too little."""
    lightest_first = sorted(text.weights, key=text.weights.__getitem__)
    totals = accumulate(text.weights[key] ** 2 for key in lightest_first)
    least = (SIMILAR / _AFTER_CHANGE) ** 2
    return {key for key, total in zip(lightest_first, totals, strict=True) if total >= least}


def _candidates(
    text: _Text, others: Iterable[Sequence[str]], scorer: _Scorer, language: str
) -> Iterator[int]:
    """Yield the positions of those that may be similar, by a cosine of stems that errs upwards."""
    change, off_topic = _stems(_CHANGE, language), _stems(_OFF_TOPIC, language)
    unscaled = zip(text.weights.items(), scorer.weights(text.weights), strict=True)
    products = {key: mine * its for (key, mine), its in unscaled}
    telling = _telling(text)
    for position, keys in enumerate(others):
        if not telling.isdisjoint(keys):
            product = sum(map(products.__getitem__, products.keys() & keys))
            if text.tells_of_change or not change.isdisjoint(keys):
                product *= _AFTER_CHANGE
            if product >= SIMILAR * math.hypot(*scorer.weights(set(keys) - off_topic)):
                yield position


@cache
def _stems(words: frozenset[str], language: str) -> frozenset[str]:
    return frozenset(stem(word, language) for word in words)


def similar_pairs(
    texts: Sequence[str], related: Callable[[int, int], bool], least: float = SIMILAR
) -> list[tuple[int, int]]:
    """Return the `related` pairs of positions that are alike, the most alike first.

    A text is compared with the latest few that share each of its words, so the cost stays linear.
    """
    said = list(map(terms, texts))
    # A word gets one stem, so that texts in two languages still share the names in them.
    stems = {word: stem(word, language) for found, language in said for word in found}
    counts = Counter(stems[word] for found, _ in said for word in found)
    read = list(map(_Scorer(len(texts), counts, stems.__getitem__).read, said))
    holders: dict[str, list[tuple[int, float]]] = {}
    scores: dict[tuple[int, int], float] = {}
    for position, mine in enumerate(read):
        sums: dict[int, float] = {}
        for word, weight in mine.weights.items():
            earlier = holders.setdefault(word, [])
            for other, its_weight in earlier[-_COMPARISONS_PER_WORD:]:
                sums[other] = sums.get(other, 0) + weight * its_weight
            earlier.append((position, weight))
        near = (other for other, total in sums.items() if total >= _RELATED)
        found = {
            n: score
            for n in near
            if (score := _score(mine, read[n], least)) >= least and related(n, position)
        }
        for other in sorted(found, key=lambda n: -found[n])[:_MOST]:
            scores[other, position] = found[other]
    best: dict[int, float] = {}
    for pair, score in scores.items():
        best |= {position: max(best.get(position, 0), score) for position in pair}
    # Beside a much closer match, a weak one is mostly chance.
    kept = [pair for pair, score in scores.items() if score >= max(map(best.__getitem__, pair)) / 2]
    return sorted(kept, key=lambda pair: -scores[pair])


def clusters(texts: Sequence[str]) -> list[list[int]]:
    """Return all positions in small groups of like texts, the most alike first."""
    groups: list[list[int]] = []
    group_of: dict[int, list[int]] = {}
    for pair in similar_pairs(texts, lambda *_: True, _RELATED):
        group = next((group_of[n] for n in pair if n in group_of), [])
        if not group:
            groups.append(group)
        for position in pair:
            if position not in group_of and len(group) < 5:
                group.append(position)
                group_of[position] = group
    return [*map(sorted, groups), *([n] for n in range(len(texts)) if n not in group_of)]
