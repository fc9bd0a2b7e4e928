"""Turns text into terms: detects its language, and drops the stop words.

Russian needs no detecting, since its script gives each word away. The Latin words among Russian or
Chinese ones are taken for English.
"""

import re
from collections.abc import Iterable, Sequence, Set
from functools import cache
from typing import NamedTuple

from gemmamem.language.everyday_words import is_everyday
from gemmamem.language.stemming import (
    ENGLISH,
    LATIN_LANGUAGES,
    UNKNOWN,
    base_form,
    english_stop_words,
    is_latin,
    is_stop_word,
    library_stop_words,
    stem,
)
from gemmamem.language.words import words

_CAPITALS = re.compile(r"[A-Z](?<!\w.)[A-Z]\b")  # A leading \b would make the search much slower.


class Terms(NamedTuple):
    """The words of a text that are worth comparing, and its language."""

    words: list[str]  # In order, each in its base form, without the stop words.
    language: str

    def stems(self) -> list[str]:
        return [stem(word, self.language) for word in self.words]

    def is_foreign(self) -> bool:
        """Tell whether the stop words, or the script of most words, show that it is no English."""
        return self.language in LATIN_LANGUAGES or 2 * sum(map(is_latin, self.words)) < len(
            self.words
        )


def terms(text: str, also: Sequence[str] = (), language: str | None = None) -> Terms:
    """Return the terms of `text`, and then of the words `also`. "US" and "IT" are no stop words."""
    said = words(text)
    acronyms = () if text.isupper() else [name.lower() for name in _CAPITALS.findall(text)]
    language = language or language_of(set(said).difference(acronyms))
    kept = (word for word in (*said, *also) if word in acronyms or not is_stop_word(word, language))
    return Terms(list(map(base_form, kept)), language)


def stems_of_each(texts: Iterable[str], language: str) -> dict[str, tuple[str, ...]]:
    """Return the stems of each text's `terms`. A word that many have is looked at only once."""

    @cache
    def stem_of(word: str) -> str:
        return "" if is_stop_word(word, language) else stem(base_form(word), language)

    def stems(text: str) -> Iterable[str]:
        if _CAPITALS.search(text):  # An acronym counts even if it is spelled like a stop word.
            return terms(text, language=language).stems()
        return filter(None, map(stem_of, words(text)))

    return {text: tuple(stems(text)) for text in texts}


def language_of(said: Set[str]) -> str:
    """Return the language of these words. One stop word is no proof: "car" is a French one."""
    english = said & english_stop_words()
    foreign = {name: said & library_stop_words(name) for name in LATIN_LANGUAGES}
    likeliest = max(foreign, key=lambda name: len(foreign[name]))
    for_it, against = foreign[likeliest] - english, english - foreign[likeliest]
    if len(for_it) > max(len(against), 1):
        return likeliest
    if len(against) >= max(len(for_it), 1):
        return ENGLISH
    if not for_it and any(is_everyday(word) or not is_latin(word) for word in said):
        return ENGLISH
    return UNKNOWN
