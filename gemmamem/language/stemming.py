"""Stems words and recognises stop words, in each language that we support."""

import re
from functools import cache, lru_cache
from typing import Any

from gemmamem.language.word_lists import word_list
from gemmamem.language.words import folded

ENGLISH, RUSSIAN, UNKNOWN = "en", "ru", "any"
#: Besides English. Only their words tell them apart.
LATIN_LANGUAGES = ("de", "fr", "es", "pt")
#: All that `terms.language_of` returns.
TEXT_LANGUAGES = (ENGLISH, *LATIN_LANGUAGES, UNKNOWN)

#: Portuguese words on the library's Spanish list, which made Portuguese pass for Spanish.
_MISPLACED = {"es": ("na", "os", "so")}
#: Endings that Snowball misses, each with one that it knows: plurals, also of loanwords such as
#: "backups", and endings whose accent is gone, since stems ignore accents as people who search do.
_ENDINGS = {
    "de": {"ps": "p", "tos": "to", "pos": "po"}
    | {f"iert{case}": "ieren" for case in ("", "e", "em", "en", "er", "es")},
    "fr": {"ee": "é", "ees": "é", "iere": "ière", "ieres": "ière"},
    "es": {"ks": "k", "ps": "p", "ts": "t", "gs": "g", "enes": "en", "z": "ces"},
    "pt": {"ks": "k", "ps": "p", "ts": "t", "gs": "g", "ns": "m", "n": "m"}
    | {"oes": "ao", "ais": "al", "eis": "el"},
}
_SHORTEST_GUESS = 4
_SNOWBALL_NAMES = {
    "en": "english",
    "ru": "russian",
    "de": "german",
    "fr": "french",
    "es": "spanish",
    "pt": "portuguese",
}


@lru_cache(maxsize=1 << 16)
def stem(word: str, language: str = ENGLISH) -> str:
    """Return the stem of a `folded` word. A Cyrillic one is Russian in any `language`."""
    if is_cyrillic(word):
        return _russian_stem(word)
    if language != UNKNOWN:
        return _snowball(word, language)
    # Take off whatever is an ending in some language, until none is left.
    word = _snowball(word, ENGLISH)
    while True:
        stems = (_snowball(word, name) for name in LATIN_LANGUAGES)
        shorter = [found for found in stems if _SHORTEST_GUESS <= len(found) < len(word)]
        if not shorter:
            return word
        word = min(shorter, key=len)


def base_form(word: str) -> str:
    """Return "write" for "wrote", and "database" for "db". Most words come back as they are."""
    return _irregular_forms().get(word, word)


@lru_cache(maxsize=1 << 16)
def is_stop_word(word: str, language: str) -> bool:
    """Tell whether `word` is a stop word. English ones count in every language."""
    if is_cyrillic(word):
        return word in library_stop_words(RUSSIAN)
    return word in english_stop_words() or (
        language in LATIN_LANGUAGES and word in library_stop_words(language)
    )


def may_be_stop_word(word: str) -> bool:
    """Tell whether `word` is a stop word in any of our languages."""
    return any(is_stop_word(word, language) for language in LATIN_LANGUAGES)


def english_stop_words() -> frozenset[str]:
    return word_list("stop-words", ENGLISH)


@cache
def library_stop_words(language: str) -> frozenset[str]:
    """Return the library's stop words for `language`, folded and corrected."""
    from stop_words import get_stop_words

    listed = " ".join(get_stop_words(language))
    if language == "de":  # Without the keys for them, people type "fuer" and "koennen".
        listed += " " + listed.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")
    return frozenset(folded(listed).split()).difference(
        word_list("stop-words", "meaningful"), _MISPLACED.get(language, ())
    )


def is_latin(word: str) -> bool:
    return word < "\u0250"


def is_cyrillic(word: str) -> bool:
    return "\u0400" <= word < "\u0500"


def library_versions() -> tuple[str, str]:
    """Return the versions of the libraries that stems and stop words depend on."""
    import stop_words

    if library := _pystemmer():
        return library.version(), stop_words.get_version()
    # snowballstemmer gives its version only in docstrings, and importlib.metadata is slow to load.
    return str(_stemmer(ENGLISH).__doc__), stop_words.get_version()


@cache
def _irregular_forms() -> dict[str, str]:
    return dict(pair.split(":") for pair in word_list("irregular-forms"))


def _russian_stem(word: str) -> str:
    word = _snowball(word, RUSSIAN)
    # Snowball makes "лимит" of "лимита", but "лим" of "лимит", which ends as a verb does.
    while len(word) > _SHORTEST_GUESS and (shorter := _snowball(word, RUSSIAN)) != word:
        word = shorter
    return re.sub("(?<=...)[оей]+(?=[кц]$)", "", word)  # The vowel of "список" is not in "списка".


def _snowball(word: str, language: str) -> str:
    for ending, known in _ENDINGS.get(language, {}).items():
        if word[2:].endswith(ending):  # "pais" is no plural of "pal".
            word = word.removesuffix(ending) + known
            break
    found: str = _stemmer(language).stemWord(word)
    if language == "fr" and len(found) > 5:
        found = found.rstrip("iy")  # It is left in "vérifier", and taken from "vérifie".
    return folded(found)


def _stemmer(language: str) -> Any:
    if _pystemmer():
        return _compiled_stemmer(language)
    import snowballstemmer

    # It keeps the word in itself while it works, so threads cannot share one.
    return snowballstemmer.stemmer(_SNOWBALL_NAMES[language])


@cache
def _compiled_stemmer(language: str) -> Any:
    return _pystemmer().Stemmer(language, maxCacheSize=0)


@cache
def _pystemmer() -> Any:
    """Return PyStemmer's module, or None where snowballstemmer is installed in its place."""
    try:
        import Stemmer
    except ImportError:
        return None
    return Stemmer
