"""Finds what a user takes back in so many words, as in "forget that I live in Lyon"."""

import re

from gemmamem.extraction.claims import clauses, normalised
from gemmamem.language.words import sentences

#: The category by which a model reports a retraction in any other wording.
RETRACTED = "retracted"

#: An order, and so neither "don't forget that" nor "I always forget that".
_FORGET_REQUEST = re.compile(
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
_TEMPORARY = re.compile(r"\b(?:for now|today|this once|for (?:a|the) moment|if|whether|suppose)\b")
_PASTED = re.compile(r'(?ms)```.*?(?:```|\Z)|^>[^\n]*|["“][^"“”\n]*\s[^"“”\n]*["”]')


def retracted_statements(typed: str) -> list[str]:
    """Return what no longer holds, as it was once stated: "i live in lyon"."""
    found = []
    for sentence in sentences(_PASTED.sub(_if_pasted, typed), also_at=r"\n"):
        text = normalised(sentence)
        found += [request["statement"] for request in _FORGET_REQUEST.finditer(text)]
        if not text.endswith("?"):
            rest = clauses(without_forget_requests(text))
            found += [_ENDED.sub("", clause) for clause in rest if _ENDED.search(clause)]
    return [statement for statement in found if not _TEMPORARY.search(statement)]


def without_forget_requests(text: str) -> str:
    """Remove each request to forget: its subject must not be saved anew, not even denied."""
    return _FORGET_REQUEST.sub("", text)


def _if_pasted(found: re.Match[str]) -> str:
    """Drop other people's words, but keep a quotation of the very thing to forget."""
    lead = normalised(found.string[max(found.start() - 40, 0) : found.start()])
    return found[0] if lead.endswith(("forget", "forget that")) else ""
