"""Tells whether a sentence implies that a path or a name exists in the project. In doubt, no.

"Do not touch X" does. "Never add X", "X was removed" and "X is in the other repository" do not.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gemmamem.language.word_lists import any_of, word_list
from gemmamem.language.words import sentences

_CLAUSE_END = re.compile(
    r";|\s[-–—]\s|\b(?:because|since|but|so)\b|,\s+(?=(?:use|run|call|see|always|go through)\b)"
)
_CODE = re.compile(r"`[^`]*`|(?<![\w@~./-])[\w@~./-]*[/._:]\w[\w@./:-]*", re.ASCII)
#: To forbid a change to something, or to forbid doing without it, is to say that it is there.
_PROTECTS = re.compile(
    r"\b(?:not|never|don'?t)\b[^,;§]{0,60} without\b"
    r"|\b(?:not|never|don'?t|avoid|without|nobody|no one)(?: (?:ever|be|to|may|should|manually))*"
    r" (?:hand-)?(?:touch|edit|modif|chang|delet|remov|renam|mov|forget|bypass|skip|overwrit"
    r"|reformat|refactor|break|updat|running|calling|reading|checking)\w*"
)
#: Before a name, these cast as much doubt on it as a negation does.
_DOUBT_BEFORE = re.compile(
    r"\b(?:prefer.* over|remov(?:e|ed|ing)|delet(?:e|ed|ing)"
    r"|drop(?:ped)?|rid of|retired|used to"
    r"|former\w*|previous\w*|once|had|was|were|old(?!.* still )|need an?"
    r"|deprecated|banned|forbidden|optional\w*|ignore"
    r"|such as|like|example|eg|say|named|names?|called|suffix|prefix)\b"
    r"|\b(?:if|unless|whether)\b[^,]*$|\ban? (?:new )?$|\bits own $"
    r"|\b(?:replac|renam|mov|migrat|switch|merg|split)\w*\b(?!.*\b(?:with|by|to|into)\b)"
)
#: After a name, these say that it is gone or unwanted.
_DOUBT_AFTER = re.compile(
    r"\b(?:removed|deleted|dropped|renamed|replaced|moved|merged|retired|superseded|gone|no longer"
    r"|any ?more|used to|deprecated|obsolete|banned|forbidden|optional|missing|absent|became|was"
    r"|unnecessary|unwanted|is (?:unused|dead)|(?:is|are) now(?= §)"
    r"|were|exists?|if present|(?:not|never|\w+n't) (?:be |been )?"
    r"(?:use|add|creat|allow|commit|check|need|want|support|availab|there|part"
    r"|work|run|call|come|return)\w*)\b"
)
_ELSEWHERE = re.compile(
    r"\b(?:will(?! (?:raise|fail|throw|break|crash))|would|their|could|might"
    r"|maybe|plan(?:s|ned|ning)?|todo|yet|later|going to|want to"
    r"|propos\w+|consider|someday|upstream|(?:other|another|separate|sibling) "
    r"(?:\w+ )?(?:repo|project|team|service|machine)\w*"
    r"|(?:in|of|from|on) (?!(?:this|the|our) (?:repo|project|codebase))(?:the |our |my )?\S+ "
    r"(?:repo|repository|project|codebase|fork|branch)\b(?! root)|repo's|users' |consumers"
    r"|(?:service|library|tool) (?:keeps|has|reads) its"
    r"|on the (?:\w+ )?(?:server|host|device|box)|(?:in|inside) the (?:\w+ )?"
    r"(?:bucket|container|image|archive|tarball|wiki))(?!\w)"
)
_MADE = re.compile(
    r"\b(?:creat|generat|output|produces?\b|emit|download|writ|wrote|save[sd]|dump|exports|exported"
    r"|(?:cop(?:y|ies)|save|export)\b.* (?:to|as)\b|lands? in|ends? up|logs? (?:go|are|to)"
    r"|touch |scaffold)(?!.*\b(?:from|by|using|with)\b)"
)
_IS_MADE = re.compile(
    r"\b(?:generated|created|written|built|downloaded|produced|\w*ignored|untracked|temporary)\b"
)
#: In other languages we do not follow the grammar: a negation silences the sentence, and so does
#: one of these words for "deleted", "generated" or "other".
_FOREIGN_DOUBT = re.compile(
    r"\b(?:gelöscht|entfernt|früher|wurde\w*|wird|ander\w+|supprim\w+|génér\w+|autre|elimin\w+"
    r"|borr[aeó]\w*|gener(?:a|an|ad[oa])|otro|removid\w+|gerad\w+|outro|rimoss\w+|verwijderd"
    r"|удал\w+|созда\w+|генерир\w+|друго\w+)\b|[删刪削]|移除|生成|廃止|삭제|생성"
    r"|\bnon\b(?!-)"  # A negation, except in the English "non-empty".
)
#: Letters beyond Western European, Russian, Chinese, Japanese and Korean, whose "not" we may miss.
_UNKNOWN_LETTER = re.compile(r"[\u0100-\u0151\u0154-\u03ff\u0450\u0452-\u1fff]")


class Mention(NamedTuple):
    """A name, and what its sentence says on either side of it."""

    name: str
    before: str
    after: str


def find_mentions(text: str, pattern: re.Pattern[str]) -> Iterator[Mention]:
    """Yield what `pattern` matches, sentence by sentence."""
    for sentence in sentences(text, also_at=r"\n\s*\n", skip_abbreviations=True):
        for match in pattern.finditer(sentence):
            start, end = match.span()
            yield Mention(
                match[0], sentence[max(0, start - 400) : start], sentence[end : end + 400]
            )


def implies_exists(mention: Mention) -> bool:
    """Tell whether the sentence implies that the project has what it names."""
    before, after = _prose(mention.before), _prose(mention.after)
    sentence = f"{before}§{after}"
    clause_before = _CLAUSE_END.split(before)[-1]
    return not (
        _negation("stale").search(clause_before)
        or _DOUBT_BEFORE.search(clause_before)
        or _DOUBT_AFTER.search(_own_clause(after))
        or _ELSEWHERE.search(sentence)
        or _negation("stale-foreign").search(sentence)
        or _FOREIGN_DOUBT.search(sentence)
        or _UNKNOWN_LETTER.search(sentence)
    )


def implies_generated(mention: Mention) -> bool:
    """Tell whether the sentence says that a person or a program makes this file."""
    before = _CLAUSE_END.split(_prose(mention.before))[-1]
    return bool(_MADE.search(before) or _IS_MADE.search(_prose(mention.after)))


@cache
def _negation(section: str) -> re.Pattern[str]:
    return re.compile(any_of(word_list("negations", section)))


def _own_clause(after: str) -> str:
    """Return the rest of the name's clause, and the next one too if that begins with "it"."""
    first, *rest = _CLAUSE_END.split(after)
    if rest and rest[0].split()[:1] in (["it"], ["they"]):
        return f"{first} {rest[0]}"
    return first


def _prose(text: str) -> str:
    """Return `text` in lower case, with § for code, whose own words say nothing."""
    text = text.lower().replace("\u2019", "'").replace("e.g.", "eg").replace("*", "")
    # A mention inside a code span leaves half of that span on either side.
    if text.count("`") % 2:
        text = text.replace("`", "")
    return _PROTECTS.sub("keep", _CODE.sub("§", text))
