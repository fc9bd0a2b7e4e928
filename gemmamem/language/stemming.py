"""Turns text into terms: tells its language, drops the stop words and stems the rest.

Russian needs no telling, since its script gives each word away. The Latin words among Russian or
Chinese ones are taken for English.
"""

import re
from collections.abc import Sequence, Set
from functools import cache, lru_cache
from typing import Any, NamedTuple

from gemmamem.language.everyday_words import is_everyday
from gemmamem.language.words import folded, words

_CAPITALS = re.compile(r"[A-Z](?<!\w.)[A-Z]\b")  # A leading \b would make the search much slower.
#: Forms that a stemmer cannot relate: irregular ones, and programmers' short names.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child chose:choose chosen:choose drew:draw
    drawn:draw drove:drive driven:drive ate:eat eaten:eat fell:fall felt:feel flew:fly forgot:forget
    forgotten:forget found:find froze:freeze frozen:freeze gave:give given:give goes:go gone:go
    went:go got:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide kept:keep
    knew:know known:know led:lead lost:lose made:make meant:mean met:meet paid:pay ran:run
    rewrote:rewrite rewritten:rewrite said:say saw:see seen:see sent:send shown:show slept:sleep
    sold:sell spent:spend spoke:speak spoken:speak taught:teach took:take taken:take told:tell
    thought:think threw:throw thrown:throw won:win wore:wear wrote:write written:write
    indices:index db:database psql:postgres postgresql:postgres pg:postgres k8s:kubernetes
    kubectl:kubernetes dockerfile:docker deps:dependency env:environment repository:repo
    configuration:config authentication:auth docs:documentation""".split()
)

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


class Terms(NamedTuple):
    words: list[str]  # In order, each in its base form, without the stop words.
    language: str

    def stems(self) -> list[str]:
        return [stem(word, self.language) for word in self.words]

    def is_foreign(self) -> bool:
        """Tell whether the stop words, or the script of most words, show that it is no English."""
        return self.language in TOLD_APART or 2 * sum(map(is_latin, self.words)) < len(self.words)


def terms(text: str, also: Sequence[str] = (), language: str | None = None) -> Terms:
    """Return the terms of `text`, and then of the words `also`. "US" and "IT" are no stop words."""
    said = words(text)
    acronyms = () if text.isupper() else [name.lower() for name in _CAPITALS.findall(text)]
    language = language or language_of(set(said).difference(acronyms))
    kept = (w for w in (*said, *also) if w in acronyms or not is_stop_word(w, language))
    return Terms(list(map(base_form, kept)), language)


def base_form(word: str) -> str:
    return _IRREGULAR.get(word, word)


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
