"""The keys under which a memory is indexed, and those that a query asks for.

A key is a stem marked with its memory's language. A query asks for each word in every language, so
it need not show its own, and the French stem of "porter" does not find an English "port".
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from gemmamem.language.stemming import (
    ENGLISH,
    TEXT_LANGUAGES,
    base_form,
    is_latin,
    library_versions,
    may_be_stop_word,
    stem,
)
from gemmamem.language.terms import Terms, terms
from gemmamem.language.words import words
from gemmamem.markdown.stamps import MONTHS
from gemmamem.model.core import Memory

_RULES_VERSION = 3  # Raise it with any change to the keys that a memory gets.
_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_JOINED = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[_.-][A-Za-z0-9]++)+")
MOST_QUERY_CHARACTERS, MOST_QUERY_TERMS = 20_000, 200


class MemoryKeys(NamedTuple):
    """The keys of one memory, with spaces between them, for each column of the index."""

    text: str
    labels: str  # Its category, and the month when it was saved.
    cues: str


def rules() -> tuple[object, ...]:
    """Return the versions that keys depend on. An index made under others is of no use."""
    return _RULES_VERSION, *library_versions()


def searched_terms(text: str, language: str | None = None) -> Terms:
    """Return the terms of `text`, and those of the other spellings of its identifiers.

    `useAuth`, `use_auth` and `use auth` find each other, and the same spelling best.
    """
    spellings = []
    for name in re.findall(r"\w+", text) if _CAMEL_CASE_BREAK.search(text) else ():
        if len(parts := _CAMEL_CASE_BREAK.split(name)) > 1:
            spellings += words(" ".join(parts))
    spellings += [re.sub("[_.-]", "", name).lower() for name in _JOINED.findall(text)]
    return terms(text, spellings, language)


def memory_keys(memory: Memory) -> MemoryKeys:
    said, language = searched_terms(memory.text)
    if memory.under:
        said = [*said, *searched_terms(" ".join(memory.under), language).words]
    labels = [base_form(word) for word in words(memory.category or "")]
    if memory.created:
        labels += [MONTHS[int(memory.created[5:7]) - 1], memory.created[:4]]
    cues = searched_terms(" ".join(memory.cues), language).words if memory.cues else []
    return MemoryKeys(_keys(said, language), _keys(labels, language), _keys(cues, language))


def asked_keys(phrase: str) -> tuple[str, ...]:
    """Return the keys of a word, or of several in a row, in each language."""
    return tuple(dict.fromkeys(_keys(phrase.split(), language) for language in TEXT_LANGUAGES))


def query_terms(query: str) -> Terms:
    return searched_terms(query[:MOST_QUERY_CHARACTERS])


def distinct_words(said: Terms) -> list[str]:
    """Return one word for each stem, and no more than are worth looking up."""
    return list(dict(zip(said.stems(), said.words, strict=True)).values())[:MOST_QUERY_TERMS]


def has_only_stop_words(query: str) -> bool:
    said = words(query[:MOST_QUERY_CHARACTERS])
    return bool(said) and all(map(may_be_stop_word, said))


def stop_word_scores(query: str, texts: Mapping[int, str]) -> dict[int, float]:
    """Score each text by the stop words of the query in it, since those have no keys.

    A short text wins ties.
    """
    asked = set(words(query[:MOST_QUERY_CHARACTERS]))
    return {
        row: len(shared) + 1 / len(text)
        for row, text in texts.items()
        if (shared := asked.intersection(words(text)))
    }


def _keys(said: list[str], language: str) -> str:
    if language == ENGLISH:
        return " ".join(map(stem, said))
    return " ".join(
        f"{stem(word, language)}@{language}" if is_latin(word) else stem(word) for word in said
    )
