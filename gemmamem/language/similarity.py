"""Finds memories that may repeat or contradict each other, by the words that they share.

`most_similar` compares one new fact with the others. `similar_pairs` and `clusters` compare all
with all. The score is a cosine in which a word weighs log(1 + n/df), so that rare words count most.
Headings and other prefixes that several memories have do not count.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cache, cached_property, partial
from itertools import chain, islice
from typing import NamedTuple

from gemmamem.language.everyday_words import is_everyday
from gemmamem.language.prefixes import shared_prefixes, split_prefix
from gemmamem.language.stemming import stem
from gemmamem.language.terms import Terms, stems_of_each, terms
from gemmamem.language.word_lists import word_list

_SIMILAR = 0.24
_AFTER_CHANGE = 1.4  # A memory that tells of a change likely has one that it outdates.
_BY_CHANCE = 0.6  # What it counts to share only words such as "run" and "file".
_RELATED = 0.15  # Worth showing side by side.
_COMPARISONS_PER_WORD = 30
_MOST_SIMILAR = 3  # Like texts for one text.
_OPENING = 4  # Characters that texts with one prefix have in common, at the least.
_NEIGHBOURS = 6  # Earlier texts that one text is scored against.
_SAME_WORDS = 0.6  # Past this `likeness`, two texts are mostly the same words.
_CHANCE = 0.18  # Most texts are this like some other one.
_MARGIN = 2.5  # What a pair must gain for each point by which its best rival beats chance.
_MOST_LOST = 4  # Words that only the older of two short texts has. With more, it says more.
_ONE_LIST = 3  # Texts this near, under one heading, were written to differ.
_FEW = 10  # Texts that make no crowd.


class Vocabulary:
    """The stems of a set of texts, kept from one call of `most_similar` to the next."""

    def __init__(self) -> None:
        self._start("")

    def _start(self, language: str) -> None:
        self.stems: dict[str, tuple[str, ...]] = {}  # Of each text.
        self.frequency: Counter[str] = Counter()  # Of each stem.
        self._language = language

    def cover(self, texts: set[str], language: str) -> None:
        """Keep just these texts, all stemmed as `language`. Only the new ones are read."""
        if language != self._language:
            self._start(language)
        for text in self.stems.keys() - texts:
            for key in self.stems.pop(text):
                self.frequency[key] -= 1
                if not self.frequency[key]:
                    del self.frequency[key]
        new = stems_of_each(texts.difference(self.stems), language)
        self.stems |= new
        self.frequency.update(chain.from_iterable(new.values()))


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
    scorer = _Scorer(len(vocabulary.stems), vocabulary.frequency, partial(stem, language=language))
    stems = map(vocabulary.stems.__getitem__, others)
    candidates = list(_candidates(scorer.read(said), stems, scorer, language))
    openings = tuple({others[position][:_OPENING] for position in candidates})
    prefixes = shared_prefixes(text for text in others if text.startswith(openings))

    def read(text: str) -> _Text:
        return scorer.read(terms(split_prefix(text, prefixes).statement, language=language))

    mine = read(fact)
    scores = {
        position: score
        for position in candidates
        if (score := _score(mine, read(others[position]))) >= _SIMILAR and wanted(position)
    }
    best = max([*scores.values(), 0])
    close = [position for position, score in scores.items() if score >= best / 2]
    return sorted(close, key=lambda position: -scores[position])[:_MOST_SIMILAR]


def similar_pairs(
    texts: Sequence[str], related: Callable[[int, int], bool]
) -> list[tuple[int, int]]:
    """Return the `related` pairs of positions where the later text likely outdates the earlier.

    These are for a person to see. `clusters` has the doubtful ones too.
    """
    comparison = _Comparison(texts, related)
    return [pair for pair in comparison.pairs(_SIMILAR) if comparison.is_likely(*pair)]


def clusters(texts: Sequence[str]) -> list[list[int]]:
    """Return all positions in small groups of like texts, the most alike first.

    Those that are like no other come last, the ones under one heading together.
    """
    comparison = _Comparison(texts, lambda *_: True)
    groups: list[list[int]] = []
    group_of: dict[int, list[int]] = {}
    for pair in comparison.pairs(_RELATED):
        group = next((group_of[position] for position in pair if position in group_of), [])
        if not group:
            groups.append(group)
        for position in pair:
            if position not in group_of and len(group) < 5:
                group.append(position)
                group_of[position] = group
    alone = [position for position in range(len(texts)) if position not in group_of]
    alone.sort(key=lambda position: comparison.parts[position].headings)
    return [*map(sorted, groups), *([position] for position in alone)]


def topic(text: str) -> frozenset[str]:
    """Return the stems that say what `text` is about."""
    filler = word_list("filler-words", "common")
    return frozenset(stem(word) for word in terms(text).words if word not in filler)


def likeness(one: Set[str], other: Set[str]) -> float:
    """Return the share of words in common, from 0 to 1 (the Dice coefficient)."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)


class _Text(NamedTuple):
    """A text as a vector of weighted stems."""

    order: list[str]  # Its stems, as they come.
    weights: dict[str, float]  # Scaled to length 1.
    tells_of_change: bool
    words: list[str]  # Those that `order` has the stems of.


class _Scorer:
    """Weighs stems by how rare they are among `size` texts."""

    def __init__(self, size: int, frequency: Counter[str], stem_of: Callable[[str], str]) -> None:
        self._frequency, self._stem_of = frequency, stem_of
        self._weight = cache(lambda count: math.log(1 + size / count))

    def weights(self, keys: Iterable[str]) -> Iterator[float]:
        return map(self._weight, map(self._frequency.__getitem__, keys))

    def read(self, said: Terms) -> _Text:
        off_topic = _off_topic_words()
        topical = [word for word in said.words if word not in off_topic]
        order = list(map(self._stem_of, topical))
        weights = dict(zip(order, self.weights(order), strict=True))
        length = math.hypot(*weights.values())
        scaled = {key: weight / length for key, weight in weights.items()}
        return _Text(order, scaled, not _change_words().isdisjoint(said.words), topical)


def _score(one: _Text, other: _Text) -> float:
    """Return the cosine of two texts, adjusted for chance and for words of change."""
    shared = [word for word in one.weights if word in other.weights]
    cosine = sum(one.weights[word] * other.weights[word] for word in shared)
    if cosine < _RELATED:
        return 0
    spelled = (word for word, key in zip(one.words, one.order, strict=True) if key in shared)
    same_subject = one.order[0] == other.order[0] or _have_same_words(one, other)
    if not same_subject and all(map(is_everyday, spelled)):
        cosine *= _BY_CHANCE
    if one.tells_of_change or other.tells_of_change:
        return cosine * _AFTER_CHANGE
    return _RELATED if _are_parallel(one, other, shared) else cosine


def _have_same_words(one: _Text, other: _Text) -> bool:
    return likeness(one.weights.keys(), other.weights.keys()) > _SAME_WORDS


def _are_parallel(one: _Text, other: _Text, shared: list[str]) -> bool:
    """Tell whether two texts are different facts in the same frame.

    "The dev database is on 5433" and "the test database is on 5434" differ both in what they are
    about and in what they say of it.
    """
    if shared != [word for word in other.weights if word in one.weights]:
        return False
    for text in (one, other):
        own = [position for position, word in enumerate(text.order) if word not in shared]
        start = text.order.index(shared[0])
        if not (0 < start <= 2 and own[-1] > start):
            return False
    return True


def _candidates(
    text: _Text, others: Iterable[Sequence[str]], scorer: _Scorer, language: str
) -> Iterator[int]:
    """Yield the positions of those that may be similar, by a cosine of stems that errs upwards.

    To score every text that shares a stem would add a tenth to an `add` at 5,000 memories.
    """
    change, off_topic = _stems(_change_words(), language), _stems(_off_topic_words(), language)
    unscaled = zip(text.weights.items(), scorer.weights(text.weights), strict=True)
    products = {key: mine * its for (key, mine), its in unscaled}
    for position, keys in enumerate(others):
        if shared := products.keys() & keys:
            product = sum(products[key] for key in shared)
            if text.tells_of_change or not change.isdisjoint(keys):
                product *= _AFTER_CHANGE
            if product >= _SIMILAR * math.hypot(*scorer.weights(set(keys) - off_topic)):
                yield position


def _change_words() -> frozenset[str]:
    return word_list("filler-words", "change")


@cache
def _off_topic_words() -> frozenset[str]:
    return word_list("filler-words", "common") | _change_words()


@cache
def _stems(words: frozenset[str], language: str) -> frozenset[str]:
    return frozenset(stem(word, language) for word in words)


class _Comparison:
    """Scores each text against the `related` ones that are most like it.

    A text is compared with the latest few that share each of its words, so the cost stays linear.
    """

    def __init__(self, texts: Sequence[str], related: Callable[[int, int], bool]) -> None:
        prefixes = shared_prefixes(texts)
        self.parts = [split_prefix(text, prefixes) for text in texts]
        said = [terms(part.statement) for part in self.parts]
        # A word gets one stem, so that texts in two languages still share the names in them.
        stems = {word: stem(word, language) for found, language in said for word in found}
        counts = Counter(stems[word] for found, _ in said for word in found)
        self._texts = list(map(_Scorer(len(texts), counts, stems.__getitem__).read, said))
        self._scores: list[dict[int, float]] = [{} for _ in texts]
        holders: dict[str, list[tuple[int, float]]] = {}
        for position, mine in enumerate(self._texts):
            sums: dict[int, float] = {}
            for word, weight in mine.weights.items():
                earlier = holders.setdefault(word, [])
                for other, its_weight in earlier[-_COMPARISONS_PER_WORD:]:
                    sums[other] = sums.get(other, 0) + weight * its_weight
                earlier.append((position, weight))
            near = [other for other, total in sums.items() if total >= _RELATED]
            near.sort(key=sums.__getitem__, reverse=True)
            allowed = (other for other in near if related(other, position))
            for other in islice(allowed, _NEIGHBOURS):
                if score := _score(mine, self._texts[other]):
                    self._scores[position][other] = self._scores[other][position] = score

    def pairs(self, least: float) -> list[tuple[int, int]]:
        """Return those that score at least so much, the most alike first."""
        found = [
            (one, other)
            for one, scores in enumerate(self._scores)
            for other, score in scores.items()
            if one < other and score >= least
        ]
        return sorted(found, key=lambda pair: -self._scores[pair[0]][pair[1]])

    def is_likely(self, older: int, newer: int) -> bool:
        """Tell whether `newer` likely repeats or replaces `older`."""
        if not (self.parts[newer].covers(self.parts[older]) and self._share_enough(older, newer)):
            return False
        rival = max(self._best_rival(older, newer), _CHANCE)
        return self._scores[older][newer] >= _SIMILAR + _MARGIN * (rival - _CHANCE)

    def _share_enough(self, older: int, newer: int) -> bool:
        """Ask for more of the same words wherever different facts tend to share some."""
        old, new = self._texts[older], self._texts[newer]
        shared = len(self._shared(older, newer))
        lost = len(old.weights) - shared
        if lost > max(_MOST_LOST, shared / 4):
            return False
        prefix, new_prefix = self.parts[older].prefix, self.parts[newer].prefix
        if prefix and prefix == new_prefix and abs(newer - older) <= _ONE_LIST:
            return new.tells_of_change or (lost <= 1 and _have_same_words(old, new))
        if self._is_crowded or prefix != new_prefix:
            return _have_same_words(old, new) or (new.tells_of_change and shared > max(lost, 1))
        return shared > 1 or new.tells_of_change or _have_same_words(old, new)

    def _best_rival(self, one: int, other: int) -> float:
        """Return the best score that either has with a third text.

        Outside a crowd, one shared word makes no rival. Nor do a few more versions of the same
        fact, which may have changed more than once.
        """
        rivals: dict[int, float] = {}
        for member in (one, other):
            for third, score in self._scores[member].items():
                if third in (one, other):
                    continue
                if self._is_crowded or len(self._shared(member, third)) > 1:
                    rivals[third] = max(score, rivals.get(third, 0))
        versions = [third for third in rivals if self._is_version_of(third, one, other)]
        if len(versions) < _MOST_SIMILAR:
            for third in versions:
                del rivals[third]
        return max(rivals.values(), default=0)

    def _is_version_of(self, third: int, one: int, other: int) -> bool:
        text = self._texts[third]
        return (
            self._shared(one, other) <= text.weights.keys()
            and _have_same_words(text, self._texts[one])
            and _have_same_words(text, self._texts[other])
        )

    def _shared(self, one: int, other: int) -> set[str]:
        return self._texts[one].weights.keys() & self._texts[other].weights.keys()

    @cached_property
    def _is_crowded(self) -> bool:
        """Whether a third of the texts are like several others, as in a linter's list of rules."""
        alike = (sum(score > _CHANCE for score in scores.values()) for scores in self._scores)
        return sum(count > 1 for count in alike) > max(len(self._texts) / 3, _FEW)
