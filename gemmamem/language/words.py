"""Splits text into the words that are compared and searched, and estimates its tokens."""

import re
import unicodedata

#: Scripts that put no space between words, and Hangul, which joins endings on.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#(?!\w))?")
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"}


def folded(text: str) -> str:
    """Return it in lower case and without accents. The Russian й is a letter of its own."""
    if text.isascii():
        return text.lower()
    loose = unicodedata.normalize("NFKD", text).casefold().replace("и\u0306", "й")
    for letter, plain in _PLAIN_LETTERS.items():
        loose = loose.replace(letter, plain)
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", loose))


def words(text: str) -> list[str]:
    """Return the `folded` words. Unspaced scripts give overlapping pairs of characters."""
    plain = folded(text)
    if plain.isascii():  # The pattern below would find the same, but is slow to compile and run.
        return _ASCII_WORD.findall(plain)
    found = []
    # Indic vowel signs are marks, which \w leaves out.
    letter = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
    for run, word in re.findall(rf"([{UNSPACED}]+)|({letter}+(?:\+\+|#(?!\w))?)", plain):
        if word:
            found.append(word)
        else:
            found += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
    return found


def estimate_tokens(text: str) -> int:
    """Count four ASCII characters as a token, and two further UTF-8 bytes as another."""
    further_bytes = len(text.encode(errors="replace")) - len(text)
    return (len(text) + 3) // 4 + (further_bytes + 1) // 2
