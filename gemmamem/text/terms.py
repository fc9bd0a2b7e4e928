"""Turns text into terms: the one way for recall, the prompt hook and tidying."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from gemmamem.text.languages import TOLD_APART, is_latin, is_stop_word, language_of, stem
from gemmamem.text.words import words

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


def stems_of_each(texts: Collection[str], language: str) -> dict[str, tuple[str, ...]]:
    """Return the stems of each text's `terms`. A word that many have is looked at once."""

    @cache
    def stem_of(word: str) -> str:
        return "" if is_stop_word(word, language) else stem(base_form(word), language)

    return {
        text: tuple(
            terms(text, language=language).stems()
            if _CAPITALS.search(text)
            else filter(None, map(stem_of, words(text)))
        )
        for text in texts
    }


def base_form(word: str) -> str:
    return _IRREGULAR.get(word, word)
