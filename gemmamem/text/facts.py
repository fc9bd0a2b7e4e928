"""What a fact and a category may be, and when two facts are the same."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from gemmamem import limits
from gemmamem.errors import NotFoundError, RefusedError
from gemmamem.text.code_spans import CODE_SPAN

ID_DIGITS = 8
SUGGESTED_CATEGORIES = ("personal", "preference", "project")
_KEEPS_CASE = re.compile(rf"{CODE_SPAN.pattern}|(?<![^\s(\[\"'/|])--?[A-Za-z][\w-]*")
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def one_line(text: str) -> str:
    return " ".join(text.split())


def clean_fact(text: str) -> str:
    """Return `text` as the one line that is stored, or refuse it."""
    fact = one_line(text)
    if not fact:
        raise RefusedError("The fact is empty.")
    if len(fact) > limits.FACT_CHARACTERS:
        raise RefusedError(
            f"The fact has {len(fact):,} characters; the limit is {limits.FACT_CHARACTERS:,}. "
            "Split it into shorter facts."
        )
    if found := _NOT_TEXT.search(fact):
        kind = "a control character" if found[0] < "\xa0" else "bytes that are not UTF-8"
        raise RefusedError(f"The fact holds {kind} at position {found.start() + 1}.")
    return fact


def is_category(word: str) -> bool:
    return bool(word) and all(map(_fits_category, word))


def _fits_category(character: str) -> bool:
    return character in "-_" or unicodedata.category(character)[0] in "LMN"


def clean_category(name: str | None) -> str | None:
    """Return the stored form of a category (None for a blank one), or refuse it."""
    category = "-".join((name or "").lower().split()).removeprefix("#")
    if not category:
        return None
    if not is_category(category) or len(category) > limits.CATEGORY_CHARACTERS:
        raise RefusedError(
            f"A category is at most {limits.CATEGORY_CHARACTERS} letters, digits, '-' and '_', "
            "such as personal, project or preference."
        )
    return category


def normal_text(fact: str) -> str:
    """Return the form that duplicates of a one-line fact share."""
    text = unicodedata.normalize("NFC", fact)
    # The dot of `git add .` or `cd ..` is no full stop.
    if text.endswith((".", "。")) and text[-2:-1] not in ("", " ", "."):
        text = text[:-1]
    pieces, done = [], 0
    if "`" in text or "-" in text:
        for kept in _KEEPS_CASE.finditer(text):
            pieces += [text[done : kept.start()].casefold(), kept[0]]
            done = kept.end()
    return unicodedata.normalize("NFC", "".join(pieces) + text[done:].casefold())


def caseless(texts: Iterable[str]) -> list[str]:
    """Return the texts less the differences of case and Unicode form that duplicates have."""
    return [
        text.lower()
        if text.isascii()
        else unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).casefold())
        for text in texts
    ]


def possible_duplicates(fact: str, caseless_markdown: Sequence[str]) -> list[int]:
    """Return the positions of the items that have every word of `fact`, as its duplicates do."""
    longest, *others = sorted(re.split(r"\W+", caseless([fact])[0]), key=len, reverse=True)
    positions = [n for n, text in enumerate(caseless_markdown) if longest in text]
    for word in others:
        positions = [n for n in positions if word in caseless_markdown[n]]
    return positions


def fact_key(fact: str, headings: str = "") -> str:
    """Return what duplicates share, and no other memory has. It begins with the id.

    Two facts may have one id, and the same words under two headings are two memories.
    """
    normal = normal_text(fact)
    key = hashlib.sha256(normal.encode()).hexdigest()[:16]
    if not headings:
        return key
    return key[:ID_DIGITS] + hashlib.sha256(f"{headings}\n{normal}".encode()).hexdigest()[:8]


def fact_id(fact: str) -> str:
    return fact_key(fact)[:ID_DIGITS]


def id_prefix(id: str) -> str:
    if not re.fullmatch("[0-9a-f]{4,16}", prefix := id.strip().lower()):
        raise NotFoundError("That is no id: an id is 8 hex digits, and its first 4 will do.")
    return prefix
