"""Decides which memories are worth putting before a model unasked. Silence is the default."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from gemmamem.errors import SettingsError
from gemmamem.memory import Memory
from gemmamem.places.project import Project
from gemmamem.recall.everyday_words import LANGUAGES, is_everyday
from gemmamem.recall.search_index import SearchIndex
from gemmamem.recall.terms import MOST_QUERY_CHARACTERS, MOST_QUERY_TERMS, terms
from gemmamem.text.similarity import stem

MOST = 3
_WEAK = 0.25  # What an everyday word counts, where a distinctive one counts 1.
_SURE, _PLAUSIBLE = 0.4, 0.1  # Cosines.


def relevant(
    project: Project, index: SearchIndex, prompt: str, wanted: Callable[[Memory], bool]
) -> list[Memory]:
    """Return the few `wanted` memories that the prompt is about, archived ones first."""
    evidence = _evidence(index, terms(prompt[:MOST_QUERY_CHARACTERS]))
    if project.settings.semantic:
        with suppress(SettingsError):  # Until the model is downloaded, match by words alone.
            from gemmamem.recall.semantic import similarities

            for row, cosine in similarities(project, prompt, index.texts(), hurried=True).items():
                if cosine >= _SURE:
                    evidence[row] = evidence.get(row, 0) + 2 * cosine
                elif cosine < _PLAUSIBLE:
                    evidence.pop(row, None)
    rows = sorted((row for row in evidence if evidence[row] >= 1), key=lambda row: -evidence[row])
    close = [row for row in rows[:50] if evidence[row] >= evidence[rows[0]] * 0.4]
    found = {memory.id: memory for memory in index.memories(close) if wanted(memory)}
    return sorted(found.values(), key=lambda memory: not memory.archived)[:MOST]


def _evidence(index: SearchIndex, said: list[str]) -> dict[int, float]:
    """Weigh the words that each memory shares with the prompt, so that 1 or more is relevant."""
    weights: defaultdict[int, float] = defaultdict(float)
    ordinary = max(6, index.size() // 20)  # A word in more memories than this is too common.
    everyday: dict[str, set[int]] = {}
    subjects = 0
    for term in list({stem(term): term for term in said}.values())[:MOST_QUERY_TERMS]:
        rows = index.rows_with(term)
        if is_everyday(term) or (term.isdigit() and len(term) < 3) or len(rows) > ordinary:
            everyday[term] = set(rows)
            weight = _WEAK if len(rows) <= ordinary else _WEAK / 2
            weight *= 3 if term in LANGUAGES else 1
            # A memory's first word is usually its subject, so it needs only one more match.
            for row in index.rows_with(term, first=True) if weight == _WEAK else ():
                weights[row] += 2 * _WEAK
        else:
            subjects += 1
            weight = 1 + 0.1 / (len(rows) or 1)  # A rarer word ranks slightly higher.
        for row in rows:
            weights[row] += weight
    # Two everyday words in a row can name a thing: a feature flag, a unit test.
    for one, other in set(pairwise(said)):
        if everyday.get(one, set()) & everyday.get(other, set()):
            rows = index.rows_with(f"{one} {other}")
            for row in rows if len(rows) <= ordinary else ():
                weights[row] += 1 - 2 * _WEAK
    # The more a prompt says, the likelier it shares a word by chance.
    enough = 1 if subjects <= 12 else 1.3 if subjects <= 30 else 2
    return {row: weight / enough for row, weight in weights.items()}
