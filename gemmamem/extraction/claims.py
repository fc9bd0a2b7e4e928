"""Works out what a sentence affirms and denies, word by word."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gemmamem.language.everyday_words import is_everyday, is_programming_language
from gemmamem.language.stemming import base_form, english_stop_words, stem
from gemmamem.language.word_lists import any_of, word_list
from gemmamem.language.words import FOR_QUOTES, folded, words
from gemmamem.markdown.lines import one_line

_MOVED = r"\b(?:mov|switch|migrat|chang|upgrad)(?:e|es|ed|ing)?\b"
_GIVEN_UP = r"replac(?:e|es|ed|ing)|swapped|dropped|ditched|abandoned|gave up(?: on)?|got rid of"
_VERDICT = re.compile(r"(.*) (?:is|are) (?:not allowed|forbidden|banned|prohibited)\b")
#: Each way to say that one thing took another's place becomes "replace not OLD to NEW".
_CHANGES = [
    (r"^(.*) (?:is|are|was|were|been|got) (replaced|dropped)(?: by)?", r"\2 \1 with"),
    (rf"\b(?:{_GIVEN_UP})\b", "replace not"),
    (rf"{_MOVED}(.{{0,80}}?) (?:from|off)\b", r"\1 replace not"),
    (rf"{_MOVED}(.{{0,80}}?) to\b", r"\1 replace not something to"),
]
_PRONOUN = re.compile(
    r"\b(?:it|them|those|these|ones?|es|sie|ihn)\b|\bth(?:at|is)(?=\W*$| (?:any|here|with|for|to ))"
)
#: Words whose two sides cannot change places.
_ONE_WAY = re.compile(r"\b(?:to|into|before|after|than|zu|auf|nach|vor|vers)\b")
_CLAUSE = re.compile(r"[,;:!?()]|\. | - | (?:but|and|so|because) ")
_END_OF_DENIAL = re.compile(r" (?=(?:for|in|on|to|when|with|from|unless|as) )")
_NUMBERS = "zero one two three four five six seven eight nine ten".split()
#: The key that stands for any verb of change.
REPLACE_KEY = "replac"
#: Small words that turn a fact into its opposite.
REVERSING_WORDS = frozenset(["off", "before", "after"])


class Claim(NamedTuple):
    """A content word, and whether its sentence denies it."""

    key: str  # Alike for "deploy" and "deployments".
    denied: bool


class Reference(NamedTuple):
    """A pronoun: what is said with it, and the keys of the clause that it may stand for."""

    keys: frozenset[str]
    denied: bool
    antecedent: frozenset[str]
    final: bool  # It negates all of its antecedent, as in "and hate them".


class _Sides(NamedTuple):
    """The keys that stand only before a word such as "than", and only after it."""

    left: frozenset[str]
    right: frozenset[str]


def claims(text: str) -> frozenset[Claim]:
    """Return each content word of `text`, as affirmed or denied."""
    parts = (part for clause in clauses(text) for part in _split_at_negations(clause))
    return frozenset(Claim(key, denied) for part, denied in parts for key in _keys(part))


def normalised(text: str) -> str:
    """Return `text` without what a model may tidy as it copies: case, spacing and quotes."""
    return one_line(re.sub('["“”`*]', "", folded(text, FOR_QUOTES)))


def content_words(text: str) -> dict[str, str]:
    """Return the content words of `text`, by their keys. A key is a shortened stem."""
    found = {}
    for word in words(text):
        if word in _framing_words() and word not in REVERSING_WORDS:
            continue
        base = str(_NUMBERS.index(word)) if word in _NUMBERS else base_form(word)
        is_own_key = base in REVERSING_WORDS or not base.isalpha()
        found[base if is_own_key else stem(base)[:6]] = base
    return found


def subject_keys(text: str) -> set[str]:
    """Return the keys of the words that say what `text` is about."""
    return {
        key
        for key, word in content_words(text).items()
        if is_programming_language(word) or not is_everyday(word)
    }


def clauses(text: str) -> list[str]:
    return _CLAUSE.split(normalised(text))


def references(text: str, earlier: str) -> Iterator[Reference]:
    """Yield the pronouns of `text`, which follows `earlier`."""
    antecedent = _keys(earlier)
    for clause in clauses(text):
        parts = list(_split_at_negations(clause))
        for part, denied in parts:
            if _PRONOUN.search(part):
                keys = _keys(_PRONOUN.sub("", part))
                yield Reference(keys, denied, antecedent, final=denied and not keys)
            elif denied and part.strip() == "something":
                yield Reference(frozenset([REPLACE_KEY]), denied, antecedent, final=False)
        antecedent = _keys(" ".join(part for part, _ in parts)) - {REPLACE_KEY} or antecedent


def is_mirrored(one: str, other: str) -> bool:
    """Tell whether two things have changed sides, as in "lint before tests"."""
    mine, theirs = _sides(normalised(one)), _sides(normalised(other))
    return any(
        mine[word].left & theirs[word].right and mine[word].right & theirs[word].left
        for word in mine.keys() & theirs.keys()
    )


def _sides(text: str) -> dict[str, _Sides]:
    sides = {}
    last_of_each = {found[0]: found for found in _ONE_WAY.finditer(text)}
    for word, found in last_of_each.items():
        left, right = _keys(text[: found.start()]), _keys(text[found.end() :])
        sides[word] = _Sides(left - right, right - left)
    return sides


def _keys(text: str) -> frozenset[str]:
    return frozenset(content_words(text.replace("something", "")))


def _split_at_negations(clause: str) -> Iterator[tuple[str, bool]]:
    """Yield the parts of a clause, each with whether it is denied."""
    if verdict := _VERDICT.match(clause):
        clause = f"never {verdict[1]}"
    affirmed, *denials = _negation().split(clause)
    for pattern, plain in _CHANGES:  # Only here, since a change that is denied did not happen.
        affirmed = re.sub(pattern, plain, affirmed)
    affirmed, *given_up = _negation().split(affirmed)
    yield affirmed, False
    for denial in [*given_up, *denials]:
        # A denial covers its first object, and ends at the next preposition.
        phrases = _END_OF_DENIAL.split(denial)
        has_object = [bool(content_words(phrase) or _PRONOUN.search(phrase)) for phrase in phrases]
        first = has_object.index(True) if any(has_object) else 0
        for number, phrase in enumerate(phrases):
            yield phrase, number <= first


@cache
def _negation() -> re.Pattern[str]:
    return re.compile(any_of(word_list("negations", "claim")))


@cache
def _framing_words() -> frozenset[str]:
    """Return the words that add nothing to a fact, or to a request to remember one."""
    filler = word_list("filler-words", "common") | word_list("filler-words", "framing")
    return english_stop_words() | filler
