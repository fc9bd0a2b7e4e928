"""Splits text into sentences and words, folds its case, and estimates its tokens."""

import re
import unicodedata
from typing import NamedTuple

#: Scripts that put no space between words, and Hangul, which joins endings on.
_UNSPACED_RANGES = (
    ("\u0e00", "\u0e7f"),
    ("\u3040", "\u30ff"),
    ("\u3400", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\uf900", "\ufaff"),
)
_UNSPACED = "".join(f"{first}-{last}" for first, last in _UNSPACED_RANGES)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#(?!\w))?")
_SENTENCE_END = r"(?<=[.!?])(?:\s+|$)|(?<=[。！？])"
_NO_ABBREVIATION = r"(?<!e\.g\.)(?<!i\.e\.)"


class Folding(NamedTuple):
    """What `folded` ignores, besides case and the shape of an apostrophe."""

    marks: str  # A pattern of the combining marks to drop.
    letters: dict[str, str]  # Those to respell first.
    lowers_symbols: bool = True  # Whether "№" becomes "no", and not "No".


#: For the words that are compared and searched. The Russian й is a letter of its own.
FOR_SEARCH = Folding(
    marks="[\u0300-\u036f]",
    letters={"и\u0306": "й", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"},
)
#: For finding a "not". Strokes stay: the Vietnamese "đừng" means "do not", and "dùng" means "use".
FOR_QUALIFIERS = Folding(marks="[\u0300-\u036f\u064b-\u0655]", letters={}, lowers_symbols=False)
#: For comparing a quotation with its source. Accents stay.
FOR_QUOTES = Folding(marks="", letters={})


def folded(text: str, folding: Folding = FOR_SEARCH) -> str:
    """Return `text` in lower case, and by default without accents."""
    if text.isascii():
        return text.lower()
    plain = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    if folding.lowers_symbols:
        plain = plain.casefold()
    for letter, respelled in folding.letters.items():
        plain = plain.replace(letter, respelled)
    if folding.marks:
        plain = re.sub(folding.marks, "", plain)
    return unicodedata.normalize("NFC", plain)


def sentences(text: str, *, also_at: str = "", skip_abbreviations: bool = False) -> list[str]:
    """Split `text` after each stop, and at the pattern `also_at`.

    The last one is what follows the last stop, so it is empty if `text` ends with a stop. With
    `skip_abbreviations`, "e.g." and "i.e." end no sentence.
    """
    end = _NO_ABBREVIATION + _SENTENCE_END if skip_abbreviations else _SENTENCE_END
    return re.split(f"{end}|{also_at}" if also_at else end, text)


def words(text: str) -> list[str]:
    """Return the `folded` words. Unspaced scripts give overlapping pairs of characters."""
    plain = folded(text)
    if plain.isascii():  # The pattern below would find the same, but is slow to compile and run.
        return _ASCII_WORD.findall(plain)
    found = []
    # Indic vowel signs are marks, which \w leaves out.
    letter = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
    for run, word in re.findall(rf"([{_UNSPACED}]+)|({letter}+(?:\+\+|#(?!\w))?)", plain):
        if word:
            found.append(word)
        else:
            found += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
    return found


def is_unspaced(character: str) -> bool:
    return any(first <= character <= last for first, last in _UNSPACED_RANGES)


def estimate_tokens(text: str) -> int:
    """Count four ASCII characters as a token, and two further UTF-8 bytes as another."""
    further_bytes = len(text.encode(errors="replace")) - len(text)
    return (len(text) + 3) // 4 + (further_bytes + 1) // 2
