"""The keys under which a memory is indexed, and those that a query asks for.

A key is a stem marked with its memory's language. A query asks for each word in every language, so
it need not show its own, and the French stem of "porter" does not find an English "port".
"""

import re
from collections.abc import Mapping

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
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_JOINED = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[_.-][A-Za-z0-9]++)+")
MOST_QUERY_CHARACTERS, MOST_QUERY_TERMS = 20_000, 200


def rules() -> tuple[object, ...]:
    """An index that was made under other rules is of no use."""
    return _RULES_VERSION, *library_versions()


def searched_terms(text: str, language: str | None = None) -> Terms:
    """`useAuth`, `use_auth` and `use auth` find each other, and the same spelling best."""
    spellings = []
    for name in re.findall(r"\w+", text) if _HUMP.search(text) else ():
        if len(parts := _HUMP.split(name)) > 1:
            spellings += words(" ".join(parts))
    spellings += [re.sub("[_.-]", "", name).lower() for name in _JOINED.findall(text)]
    return terms(text, spellings, language)


def memory_keys(memory: Memory) -> tuple[str, str, str]:
    """Return the keys of its text, of its category and the month it was saved, and of its cues."""
    said, language = searched_terms(memory.text)
    if memory.under:
        said = [*said, *searched_terms(" ".join(memory.under), language).words]
    labels = [base_form(word) for word in words(memory.category or "")]
    if memory.created:
        labels += [MONTHS[int(memory.created[5:7]) - 1], memory.created[:4]]
    cues = searched_terms(" ".join(memory.cues), language).words if memory.cues else []
    return _keys(said, language), _keys(labels, language), _keys(cues, language)


def asked_keys(phrase: str) -> tuple[str, ...]:
    """Return the keys of a word, or of several in a row, in each language."""
    return tuple(dict.fromkeys(_keys(phrase.split(), language) for language in TEXT_LANGUAGES))


def _keys(said: list[str], language: str) -> str:
    if language == ENGLISH:
        return " ".join(map(stem, said))
    return " ".join(f"{stem(w, language)}@{language}" if is_latin(w) else stem(w) for w in said)


def query_terms(query: str) -> Terms:
    return searched_terms(query[:MOST_QUERY_CHARACTERS])


def distinct(said: Terms) -> list[str]:
    """Return one word for each stem, and no more than are worth looking up."""
    return list(dict(zip(said.stems(), said.words, strict=True)).values())[:MOST_QUERY_TERMS]


def has_only_stop_words(query: str) -> bool:
    said = words(query[:MOST_QUERY_CHARACTERS])
    return bool(said) and all(map(may_be_stop_word, said))


def stop_word_scores(query: str, texts: Mapping[int, str]) -> dict[int, float]:
    """Stop words have no keys, so count those of the query in each text. A short text wins ties."""
    asked = set(words(query[:MOST_QUERY_CHARACTERS]))
    return {
        row: len(shared) + 1 / len(text)
        for row, text in texts.items()
        if (shared := asked.intersection(words(text)))
    }
