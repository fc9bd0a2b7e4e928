"""Works out what a sentence claims, and what a user takes back in so many words."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gemmamem.language.everyday_words import is_everyday, is_programming_language
from gemmamem.language.stemming import base_form, english_stop_words, stem
from gemmamem.language.word_lists import any_of, word_list
from gemmamem.language.words import FOR_QUOTES, folded, sentences, words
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
REPLACE = "replac"
#: Small words that turn a fact into its opposite.
TURNING = frozenset(["off", "before", "after"])

#: The category by which a model reports a retraction in any other wording.
RETRACTED = "retracted"

#: An order, and so neither "don't forget that" nor "I always forget that".
_REQUEST = re.compile(
    r"(?:^|(?<=[.!?,;:-] )|\b(?:please|bitte|and|so|also|just|now|oh|ok|actually|you can"
    r"|(?:can|could|would) you|you to) )"
    r"(?:forget|disregard|stop remembering|(?:do not|don't) remember|vergiss,?|oublie|olvida"
    r"|(?:remove|delete|erase) (?:the|your|my|that) (?:memory|note|fact)(?= that| about| of)"
    r"|(?:it's|it is) no longer true)"
    r"(?: (?:everything|what i (?:said|told you)))?(?: (?:that|about|of|dass|que))?"
    r" (?P<statement>.+?)(?=[.!?,;](?: |$)| - | (?:but|because|and (?:i|we|remember)) |$)"
)
_ENDED = re.compile(
    r"\b(?:is no longer true|no longer|nicht mehr|ya no)\b"
    r"|(?:\b(?:not|never)|\w+n't)\b(?=.{0,80} any ?(?:more|longer)\b)|\bany ?(?:more|longer)\b"
)
_PASSING = re.compile(r"\b(?:for now|today|this once|for (?:a|the) moment|if|whether|suppose)\b")
_PASTED = re.compile(r'(?ms)```.*?(?:```|\Z)|^>[^\n]*|["“][^"“”\n]*\s[^"“”\n]*["”]')


class Claim(NamedTuple):
    key: str  # Alike for "deploy" and "deployments".
    denied: bool


class Reference(NamedTuple):
    """A pronoun: what is said with it, and the keys of the clause that it may stand for."""

    keys: frozenset[str]
    denied: bool
    antecedent: frozenset[str]
    final: bool  # As in "and hate them": nothing good is left to say of the antecedent.


def loose(text: str) -> str:
    """A model may tidy case, spacing and quotation marks as it copies."""
    return one_line(re.sub('["“”`*]', "", folded(text, FOR_QUOTES)))


def keyed(text: str) -> dict[str, str]:
    """Return the content words of `text`, by their keys."""
    found = (word for word in words(text) if word not in _framing_words() or word in TURNING)
    plain = (str(_NUMBERS.index(w)) if w in _NUMBERS else base_form(w) for w in found)
    return {
        word if word in TURNING or not word.isalpha() else stem(word)[:6]: word for word in plain
    }


def telling(text: str) -> set[str]:
    """Return the keys of the words that say what `text` is about."""
    return {
        key
        for key, word in keyed(text).items()
        if is_programming_language(word) or not is_everyday(word)
    }


def claims(text: str) -> frozenset[Claim]:
    parts = (part for clause in clauses(text) for part in _parts(clause))
    return frozenset(Claim(key, denied) for part, denied in parts for key in _keys(part))


def clauses(text: str) -> list[str]:
    return _CLAUSE.split(loose(text))


def references(text: str, earlier: str) -> Iterator[Reference]:
    """Yield the pronouns of `text`, which follows `earlier`."""
    antecedent = _keys(earlier)
    for clause in clauses(text):
        parts = list(_parts(clause))
        for part, denied in parts:
            if _PRONOUN.search(part):
                keys = _keys(_PRONOUN.sub("", part))
                yield Reference(keys, denied, antecedent, final=denied and not keys)
            elif denied and part.strip() == "something":
                yield Reference(frozenset([REPLACE]), denied, antecedent, final=False)
        antecedent = _keys(" ".join(part for part, _ in parts)) - {REPLACE} or antecedent


def is_mirrored(one: str, other: str) -> bool:
    """Tell whether two things have changed sides, as in "lint before tests"."""
    mine, theirs = _sides(loose(one)), _sides(loose(other))
    return any(
        left & theirs[word][1] and right & theirs[word][0]
        for word, (left, right) in mine.items()
        if word in theirs
    )


def _sides(text: str) -> dict[str, tuple[frozenset[str], frozenset[str]]]:
    pairs = {m[0]: (m.start(), m.end()) for m in _ONE_WAY.finditer(text)}
    sides = {word: (_keys(text[:start]), _keys(text[end:])) for word, (start, end) in pairs.items()}
    return {word: (left - right, right - left) for word, (left, right) in sides.items()}


def _keys(text: str) -> frozenset[str]:
    return frozenset(keyed(text.replace("something", "")))


def _parts(clause: str) -> Iterator[tuple[str, bool]]:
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
        first = next((n for n, p in enumerate(phrases) if keyed(p) or _PRONOUN.search(p)), 0)
        yield from ((phrase, n <= first) for n, phrase in enumerate(phrases))


@cache
def _negation() -> re.Pattern[str]:
    return re.compile(any_of(word_list("negations", "claim")))


@cache
def _framing_words() -> frozenset[str]:
    """Return the words that add nothing to a fact, or to a request to remember one."""
    filler = word_list("filler-words", "common") | word_list("filler-words", "framing")
    return english_stop_words() | filler


def statements(typed: str) -> list[str]:
    """Return what no longer holds, as it was once stated: "i live in lyon"."""
    found = []
    for sentence in sentences(_PASTED.sub(_if_pasted, typed), also_at=r"\n"):
        text = loose(sentence)
        found += [request["statement"] for request in _REQUEST.finditer(text)]
        if not text.endswith("?"):
            rest = clauses(without_requests(text))
            found += [_ENDED.sub("", clause) for clause in rest if _ENDED.search(clause)]
    return [statement for statement in found if not _PASSING.search(statement)]


def without_requests(text: str) -> str:
    """What the user asks to have forgotten must not be saved anew, not even denied."""
    return _REQUEST.sub("", text)


def _if_pasted(found: re.Match[str]) -> str:
    """Drop other people's words, but keep a quotation of the very thing to forget."""
    lead = loose(found.string[max(found.start() - 40, 0) : found.start()])
    return found[0] if lead.endswith(("forget", "forget that")) else ""
