"""Checks that the user really said what the model proposes to save, and that it is new."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gemmamem.credentials import REDACTED, find_credentials
from gemmamem.extraction.claims import (
    REPLACE_KEY,
    REVERSING_WORDS,
    Claim,
    claims,
    content_words,
    is_mirrored,
    normalised,
    references,
    subject_keys,
)
from gemmamem.extraction.retractions import without_forget_requests
from gemmamem.language.everyday_words import is_everyday
from gemmamem.language.words import sentences
from gemmamem.markdown.lines import one_line

MOST_PER_CHAT = 5
LONGEST_FACT = 400
_LASTING = "always|never|from now on|in future"
_LASTING_REQUEST = re.compile(
    rf"\b(?:(?:can|could|will|would) (?:you|we)|please)\b.{{0,80}}\b(?:{_LASTING})\b"
    rf"|^(?:{_LASTING})\b|\b(?:remember|keep in mind)\b"
)
_ANSWER = re.compile(
    r"(?:(?P<yes>yes|yeah|yep|yup|sure|ok|okay|correct|exactly|absolutely"
    r"|definitely|ja|genau|oui|sí)|no|nope|never|nein|non)"
    r"(?: (?:please|thanks|thing|always|never|(?:i|we) do(?:n't)?))?(?:[,.!]|$)"
)
_CAVEAT = re.compile(r"\b(?:but|except|unless|only|just|wait|no\w?|aber|nur)\b")
_RULE = re.compile(r"\b(?:always|never)\b")
#: German gives every noun a capital, so there one after an article is no sign of a name.
_ARTICLE = r"(?i:d(?:er|ie|as|e[nms])|(?:k?ein|mein|unser)(?:e[nmrs]?)?|als|im|zu[mr])"
_NOUN = rf"\b{_ARTICLE} [A-Z][^\W\dA-Z]+\b"
_NAME = re.compile(rf"{_NOUN}|((?<= )[A-Z]\w+|\w+[A-Z]\w*|\w*\d\w*|`[^`]+`)")
#: These only say what kind of thing a name stands for.
_KINDS = content_words(
    "programming language tool framework library editor system sprache werkzeug"
).keys()
_LONGEST_REFERENT = 3  # The words that a pronoun may bring in from the assistant.


class Suggestion(NamedTuple):
    """A fact that the model proposes, with the words that it quotes for it."""

    fact: str
    category: str
    quote: str


class Utterance(NamedTuple):
    """What the user typed in one turn."""

    typed: str
    prompted_by: str = ""  # The end of the assistant's prose just before it.


class Known:
    """The saved facts. A new fact is a repeat if one of them already claims all that it does."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts
        self._claims: dict[str, frozenset[Claim]] | None = None

    def admit(self, fact: str) -> bool:
        """Tell whether `fact` is new. It is known from then on."""
        if self._claims is None:
            self._claims = {text: claims(text) for text in self._texts}
        mine = claims(fact)
        new = all(
            any(claim.key in REVERSING_WORDS for claim in other - mine) or is_mirrored(text, fact)
            for text, other in self._claims.items()
            if mine <= other
        )
        self._claims[fact] = mine
        return new


def supporting_turn(suggestion: Suggestion, utterances: Sequence[Utterance]) -> int | None:
    """Return the position of the user's turn that supports the fact, or None."""
    fact = one_line(suggestion.fact)
    quote = without_forget_requests(normalised(suggestion.quote)).strip(".,;!?' ")
    if (
        not fact.isprintable()
        or len(fact) > LONGEST_FACT
        or REDACTED in fact
        or find_credentials(fact)
    ):
        return None
    for number, (typed, prompted_by) in enumerate(utterances):
        turn, prompt = without_forget_requests(normalised(typed)), normalised(prompted_by)
        if not quote or quote not in turn:
            continue
        if _states(turn, quote, fact, prompt) or _agrees(turn, quote, fact, prompt):
            return number
    return None


def _states(turn: str, quote: str, fact: str, prompt: str) -> bool:
    """Tell whether the sentence around the quote says what the fact says."""
    earlier, sentence = _sentence_around(quote, turn)
    if sentence.endswith("?") and not _LASTING_REQUEST.search(sentence):
        return False
    # A quote can be cut just after its "never", so the whole sentence decides.
    said, claimed, quoted = set(claims(sentence)), claims(fact), content_words(quote)
    keys, seen = {claim.key for claim in claimed}, {claim.key for claim in claims(turn)}
    shared = keys & {claim.key for claim in claims(quote)}
    # The assistant's name for a thing may stand for a pronoun, but never for a word of the user's.
    kept_all = all(key in keys for key in subject_keys(quote) if Claim(key, False) in said)
    lent = (subject_keys(fact) | _names(fact)) & content_words(prompt).keys() if kept_all else set()
    for pronoun in references(sentence, earlier):
        if not pronoun.final and not pronoun.keys <= keys:
            continue
        meant = lent & {claim.key for claim in claimed if claim.denied == pronoun.denied} - seen
        meant = meant if len(meant) <= _LONGEST_REFERENT else set()
        seen |= meant
        if pronoun.denied:
            said |= {Claim(key, True) for key in pronoun.antecedent | meant}
        if pronoun.final:
            said -= {Claim(key, False) for key in pronoun.antecedent}
            shared |= keys & (pronoun.antecedent | meant)
    if not shared - {REPLACE_KEY}:
        return False
    if any(claim.key in shared and claim not in said for claim in claimed) or is_mirrored(
        sentence, fact
    ):
        return False
    added = {key: word for key, word in content_words(fact).items() if key in keys - seen}
    dropped = {key for key in quoted if key not in keys and Claim(key, False) in said}
    return _adds_little(fact, added, dropped - {REPLACE_KEY}, len(shared))


def _names(fact: str) -> set[str]:
    return set(content_words(" ".join(_NAME.findall(fact))))


def _adds_little(fact: str, added: dict[str, str], dropped: set[str], shared: int) -> bool:
    """Tell whether the words that the model added leave the user's meaning as it was."""
    if added.keys() & (_names(fact) | REVERSING_WORDS):
        return False
    if not dropped & _KINDS:
        added = {key: word for key, word in added.items() if key not in _KINDS}
    distinctive = [key for key, word in added.items() if not is_everyday(word)]
    # The model may add words. But if it also dropped one of the user's, it may have swapped them.
    if dropped:
        # Chinese and Japanese are compared in character pairs, which differ with a mere ending.
        return all(key > "\u2e7f" for key in distinctive) and 3 * len(added) <= shared
    return len(distinctive) <= shared and len(added) <= 2 * shared


def _agrees(turn: str, quote: str, fact: str, prompt: str) -> bool:
    """Tell whether the user answers the assistant's last question with a plain yes or no.

    That makes the question the user's own statement.
    """
    earlier, sentence = _sentence_around(quote, turn)
    answer = _ANSWER.match(sentence)
    questions = [asked for asked in sentences(prompt, also_at="(?<=:) ") if asked.endswith("?")]
    if earlier or not answer or not questions or " or " in questions[-1] or "?" in sentence:
        return False
    question, rest = questions[-1].rstrip("?"), turn[answer.end() :]
    if not answer["yes"] and any(claim.denied for claim in claims(question)):
        return False  # People mean either by it.
    statement = question if answer["yes"] else f"not {question}"
    claimed, caveats = claims(fact), claims(rest)
    if _CAVEAT.search(rest) and not (caveats and caveats <= claimed):
        return False
    return (
        bool(claimed & claims(statement))
        and claimed <= claims(statement) | caveats
        # Leave to do a thing once is no rule.
        and set(_RULE.findall(normalised(fact))) <= set(_RULE.findall(f"{question} {sentence}"))
        and not is_mirrored(question, fact)
    )


def _sentence_around(quote: str, turn: str) -> tuple[str, str]:
    """Return the sentence before the quote's, and the quote's own."""
    before, _, after = turn.partition(quote)
    *finished, start = sentences(before)
    earlier = finished[-1] if finished else ""
    return earlier, f"{start}{quote}{sentences(after)[0]}".strip()
