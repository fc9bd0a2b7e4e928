"""Recognises the words that turn up in prompts on any subject, so that sharing one says little.

English ones are compared by their forms, and those of the other languages by their stems.
"""

import re
from collections.abc import Sequence
from functools import cache

from gemmamem.language.stemming import (
    ENGLISH,
    LATIN_LANGUAGES,
    RUSSIAN,
    is_cyrillic,
    is_stop_word,
    stem,
)
from gemmamem.language.word_lists import word_list
from gemmamem.language.words import folded

_ENDING = re.compile(r"(?:s|es|ed|ing|er|est|ly|ally)$")


def is_everyday(word: str) -> bool:
    """Tell whether `word` is plain English, or belongs to programming as such."""
    return len(word) < 2 or _is_form_of(word, word_list("everyday-words", ENGLISH))


def is_ambiguous(word: str) -> bool:
    """Tell whether `word` has so many senses that it is not enough to go by."""
    return _is_form_of(word, word_list("ambiguous-words"))


def is_programming_language(word: str) -> bool:
    return word in word_list("programming-languages")


def foreign_everyday_words(words: Sequence[str], language: str) -> set[str]:
    """Return those of a text's `words` that are everyday ones in a language other than English.

    If the text's `language` is in doubt, each language counts of which a word is a sign.
    """
    if language == ENGLISH and not any(map(is_cyrillic, words)):
        return set()
    spoken = [language]
    if language not in LATIN_LANGUAGES:
        spoken = [name for name in LATIN_LANGUAGES if _shows_signs_of(words, name)]
    found = set()
    for word in words:
        languages = [RUSSIAN] if is_cyrillic(word) else spoken
        if any(stem(word, name) in _listed_stems(name) for name in languages):
            found.add(word)
    return found


def _is_form_of(word: str, known: frozenset[str]) -> bool:
    if word in known:
        return True
    base = _ENDING.sub("", word)
    forms = (word.removesuffix("s"), base, f"{base}e", re.sub("i$", "y", base))
    undoubled = base[:-1] if base[-1:] == base[-2:-1] else base
    return base != word and not known.isdisjoint((*forms, undoubled))


def _shows_signs_of(words: Sequence[str], language: str) -> bool:
    return any(word in _listed_words(language) or is_stop_word(word, language) for word in words)


@cache
def _listed_words(language: str) -> frozenset[str]:
    return frozenset(map(folded, word_list("everyday-words", language)))


@cache
def _listed_stems(language: str) -> frozenset[str]:
    return frozenset(stem(word, language) for word in _listed_words(language))
