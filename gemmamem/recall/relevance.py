"""Chooses the memories to add to a prompt unasked. In doubt, it chooses none."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise

from gemmamem.errors import SettingsError
from gemmamem.language.everyday_words import (
    foreign_everyday_words,
    is_ambiguous,
    is_everyday,
    is_programming_language,
)
from gemmamem.language.stemming import ENGLISH, english_stop_words, may_be_stop_word
from gemmamem.language.terms import Terms
from gemmamem.markdown.entry import memory_key
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.recall.index import SearchIndex, best_first
from gemmamem.recall.keys import distinct_words, query_terms

_MOST_MEMORIES = 4
_WEAK = 0.25  # What an everyday word counts, where a distinctive one counts 1.
_AMBIGUOUS = 0.75  # What a word with many senses counts.
_NEARLY = 0.7  # Enough for a memory, once another has shown that the prompt is on topic.
_PLAIN_CUE = 0.75  # Someone chose it for this memory, so an everyday cue counts for more.
_SURE, _PLAUSIBLE = 0.4, 0.1  # Cosines.


def relevant(
    project: Project, index: SearchIndex, prompt: str, wanted: Callable[[Memory], bool]
) -> list[Memory]:
    """Return the few `wanted` memories that the prompt is about, archived ones first."""
    said = query_terms(prompt)
    evidence = _evidence(index, said)
    if project.settings.semantic and _is_understood(project, said):
        with suppress(SettingsError):  # Until the model is downloaded, match by words alone.
            _weigh_meaning(project, index, prompt, evidence)
    for row in index.expired(project.today):
        evidence.pop(row, None)
    best = max(evidence.values(), default=0)
    least = max(_NEARLY, best * 0.3) if best >= 1 else 1
    close = [row for row in best_first(evidence)[:50] if evidence[row] >= least]
    found = {memory_key(memory): memory for memory in index.memories(close) if wanted(memory)}
    return sorted(found.values(), key=lambda memory: not memory.archived)[:_MOST_MEMORIES]


def _is_understood(project: Project, said: Terms) -> bool:
    """Tell whether the embedding model knows the language of a text.

    Our own knows only English, and takes any two texts in another language for alike.
    """
    return bool(project.settings.semantic_model) or not said.is_foreign()


def _weigh_meaning(
    project: Project, index: SearchIndex, prompt: str, evidence: dict[int, float]
) -> None:
    """Add to `evidence` what is close to the prompt in meaning, and drop what is far from it."""
    from gemmamem.recall.semantic import similarities

    texts = index.texts()

    def understood(row: int) -> bool:
        return _is_understood(project, query_terms(texts[row]))

    for row, cosine in similarities(project, prompt, texts, hurried=True).items():
        if cosine >= _SURE and understood(row):
            evidence[row] = evidence.get(row, 0) + 2 * cosine
        elif cosine < _PLAUSIBLE and row in evidence and understood(row):
            del evidence[row]


def _evidence(index: SearchIndex, said: Terms) -> dict[int, float]:
    """Weigh the words that each memory shares with the prompt, so that 1 or more is relevant."""
    weights: defaultdict[int, float] = defaultdict(float)
    ordinary = max(6, index.size() // 20)  # A word in more memories than this is too common.
    everyday: dict[str, set[int]] = {}
    subjects = 0
    asked = distinct_words(said)
    foreign = foreign_everyday_words(asked, said.language)
    for term in asked:
        rows = index.rows_with(term)
        if term in foreign or _says_little(term, said.language) or len(rows) > ordinary:
            everyday[term] = set(rows)
            weight = _WEAK if len(rows) <= ordinary else _WEAK / 2
            if is_programming_language(term):
                weight *= 3
            if weight == _WEAK:
                # A memory's first word is usually its subject, so it needs only one more match.
                _add(weights, index.rows_with(term, first=True), 2 * _WEAK)
        else:
            subjects += 1
            # A rarer word ranks slightly higher.
            weight = 1 + 0.1 / (len(rows) or 1)
            if is_ambiguous(term):
                # A memory with cues has other ways to be found, so it can do without this word.
                _add(weights, index.with_cues(rows), _AMBIGUOUS - 1)
        _add(weights, rows, weight)
        cued = set(index.rows_with(term, column="cues")).difference(rows)
        _add(weights, cued, _cue_weight(term, len(cued) + len(rows), ordinary, term in foreign))
    # Two everyday words in a row can name a thing: a feature flag, a unit test.
    for one, other in set(pairwise(said.words)):
        if everyday.get(one, set()) & everyday.get(other, set()):
            rows = index.rows_with(f"{one} {other}")
            if len(rows) <= ordinary:
                _add(weights, rows, 1 - 2 * _WEAK)
    enough = _enough_weight(subjects)
    return {row: weight / enough for row, weight in weights.items()}


def _add(weights: defaultdict[int, float], rows: Iterable[int], weight: float) -> None:
    for row in rows:
        weights[row] += weight


def _enough_weight(subjects: int) -> float:
    """Return the weight that makes a memory relevant. A long prompt shares more words by chance."""
    if subjects <= 12:
        return 1
    return 1.3 if subjects <= 30 else 2


def _says_little(term: str, language: str) -> bool:
    """Tell whether `term` is a stop word, an everyday word or a small number.

    A stop word is a term if it is in capitals, or if the prompt's language is in doubt.
    """
    filler = term in english_stop_words() if language == ENGLISH else may_be_stop_word(term)
    return filler or is_everyday(term) or (term.isdigit() and len(term) < 3)


def _cue_weight(term: str, holders: int, ordinary: int, plain: bool) -> float:
    """Return what a matching cue counts.

    A distinctive cue is just enough by itself, and ranks below any distinctive word of a fact.
    """
    if holders > ordinary:
        return _WEAK / 2
    if plain or is_everyday(term):
        return _PLAIN_CUE
    return _AMBIGUOUS if is_ambiguous(term) else 1
