"""Tells a text's language by its stop words, and gives each language's stems.

Russian needs no telling, since its script gives each word away. The Latin words among Russian or
Chinese ones are taken for English.
"""

import re
from collections.abc import Set
from functools import cache, lru_cache
from typing import Any

from gemmamem.text.everyday_words import is_everyday
from gemmamem.text.words import folded

ENGLISH, RUSSIAN, UNKNOWN = "en", "ru", "any"
TOLD_APART = ("de", "fr", "es", "pt")
#: All that `language_of` returns.
TEXT_LANGUAGES = (ENGLISH, *TOLD_APART, UNKNOWN)

#: The library's English list is not used: it has "test", "run", "index" and "page".
ENGLISH_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by
    can could d did didn do does doesn doing don each for from had has have having he her here hers
    him his how i if in into is isn it its just ll m me might more most must my no nor not of off on
    once only or other our ours out over re s shall she should so some such t than that the their
    theirs them then there these they this those through to too until up us ve very was we were what
    when where which while who whom whose why will with would you your yours""".split()
)
#: On the library's lists, but a programmer means something by them in any language.
_NO_STOP_WORDS = frozenset(
    """amp ci force point sub total mot nom passe piece sujet valeur cuenta estado trabajo valor
    caminho horas nome tipo trabalho имя""".split()
)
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


def language_of(said: Set[str]) -> str:
    """Return the language of these words. One stop word is no proof: "car" is a French one."""
    english = said & ENGLISH_STOP_WORDS
    foreign = {name: said & _listed(name) for name in TOLD_APART}
    likeliest = max(foreign, key=lambda name: len(foreign[name]))
    for_it, against = foreign[likeliest] - english, english - foreign[likeliest]
    if len(for_it) > max(len(against), 1):
        return likeliest
    if len(against) >= max(len(for_it), 1):
        return ENGLISH
    if not for_it and any(is_everyday(word) or not is_latin(word) for word in said):
        return ENGLISH
    return UNKNOWN


def is_latin(word: str) -> bool:
    return word < "\u0250"


def is_cyrillic(word: str) -> bool:
    return "\u0400" <= word < "\u0500"


@lru_cache(maxsize=1 << 16)
def is_stop_word(word: str, language: str) -> bool:
    """English ones count in every language, since programmers mix it in."""
    if is_cyrillic(word):
        return word in _listed(RUSSIAN)
    return word in ENGLISH_STOP_WORDS or (language in TOLD_APART and word in _listed(language))


def may_be_stop_word(word: str) -> bool:
    return any(is_stop_word(word, language) for language in TOLD_APART)


@lru_cache(maxsize=1 << 16)
def stem(word: str, language: str = ENGLISH) -> str:
    if is_cyrillic(word):
        return _russian_stem(word)
    if language != UNKNOWN:
        return _snowball(word, language)
    # Take off whatever is an ending in some language, until none is left.
    word = _snowball(word, ENGLISH)
    while True:
        stems = (_snowball(word, name) for name in TOLD_APART)
        shorter = [found for found in stems if _SHORTEST_GUESS <= len(found) < len(word)]
        if not shorter:
            return word
        word = min(shorter, key=len)


def library_versions() -> tuple[str, str]:
    """Stems and stop words may change with these."""
    import Stemmer
    import stop_words

    return Stemmer.version(), stop_words.get_version()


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


@cache
def _stemmer(language: str) -> Any:
    import Stemmer

    return Stemmer.Stemmer(language, maxCacheSize=0)


@cache
def _listed(language: str) -> frozenset[str]:
    from stop_words import get_stop_words

    listed = " ".join(get_stop_words(language))
    if language == "de":  # Without the keys for them, people type "fuer" and "koennen".
        listed += " " + listed.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")
    return frozenset(folded(listed).split()).difference(
        _NO_STOP_WORDS, _MISPLACED.get(language, ())
    )
