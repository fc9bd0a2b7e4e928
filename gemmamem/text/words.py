"""Splits text into the words by which memories are compared and searched."""

import re
import unicodedata

#: Scripts that put no space between words, and Hangul, which joins endings on.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#(?!\w))?")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by
    can could d did didn do does doesn doing don each for from had has have having he her here hers
    him his how i if in into is isn it its just ll m me might more most must my no nor not of off on
    once only or other our ours out over re s shall she should so some such t than that the their
    theirs them then there these they this those through to too until up us ve very was we were what
    when where which while who whom whose why will with would you your yours""".split()
)


def words(text: str) -> list[str]:
    """Return lower-case words without accents. Unspaced scripts give overlapping pairs."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    loose = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", loose))
    found = []
    # Indic vowel signs are marks, which \w leaves out.
    letter = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
    for run, word in re.findall(rf"([{UNSPACED}]+)|({letter}+(?:\+\+|#(?!\w))?)", plain):
        found += [word] if word else [run[n : n + 2] for n in range(max(len(run) - 1, 1))]
    return found
