"""Recognises a heading or a lead-in that changes the meaning of what stands below it."""

import re
from functools import cache

from gemmamem.language.word_lists import any_of, word_list
from gemmamem.language.words import FOR_QUALIFIERS, folded


def qualifies(text: str) -> bool:
    """Say whether `text` forbids or limits."""
    return bool(_qualifier().search(_folded(text)))


def only_qualifies(text: str) -> bool:
    """Say whether `text` is such as "Never" or "Do not", with nothing that it is about."""
    if len(text) > 40:
        return False
    rest, found = _qualifier().subn("", _folded(text))
    return bool(found) and not any(map(str.isalnum, _pattern("padding").sub("", rest)))


def is_plain_title(text: str) -> bool:
    """Say whether a heading, such as "Notes", cannot limit what stands below it."""
    return set(re.findall(r"\w+", _folded(text))) <= _listed("title") and not qualifies(text)


def points_ahead(text: str) -> bool:
    """Say whether `text` speaks of what follows it."""
    return bool(_pattern("pointing").search(_folded(text)))


@cache
def _qualifier() -> re.Pattern[str]:
    negations = frozenset(map(_folded, word_list("negations", "heading")))
    anywhere = any_of(negations | _listed("limiting"), underscore_ends_word=True)
    first = any_of(_listed("opening"), underscore_ends_word=True)
    return re.compile(f"{anywhere}|^{first}")


@cache
def _pattern(section: str) -> re.Pattern[str]:
    return re.compile(any_of(_listed(section), underscore_ends_word=True))


@cache
def _listed(section: str) -> frozenset[str]:
    return frozenset(map(_folded, word_list("qualifiers", section)))


def _folded(text: str) -> str:
    return folded(text, FOR_QUALIFIERS)
