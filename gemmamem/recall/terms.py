"""The terms under which a memory is indexed, and those that a query asks for."""

import re

from gemmamem.text.stamps import MONTHS
from gemmamem.text.words import STOP_WORDS, words

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_JOINED = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[_.-][A-Za-z0-9]++)+")
#: Forms that a stemmer cannot relate: irregular ones, and programmers' short names.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child chose:choose chosen:choose drew:draw
    drawn:draw drove:drive driven:drive ate:eat eaten:eat fell:fall felt:feel flew:fly forgot:forget
    forgotten:forget found:find froze:freeze frozen:freeze gave:give given:give goes:go gone:go
    went:go got:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide kept:keep
    knew:know known:know led:lead lost:lose made:make meant:mean met:meet paid:pay ran:run
    rewrote:rewrite rewritten:rewrite said:say saw:see seen:see sent:send shown:show slept:sleep
    sold:sell spent:spend spoke:speak spoken:speak taught:teach took:take taken:take told:tell
    thought:think threw:throw thrown:throw won:win wore:wear wrote:write written:write
    indices:index db:database psql:postgres postgresql:postgres pg:postgres k8s:kubernetes
    kubectl:kubernetes dockerfile:docker deps:dependency env:environment repository:repo
    configuration:config authentication:auth docs:documentation""".split()
)
MOST_QUERY_CHARACTERS, MOST_QUERY_TERMS = 20_000, 200


def terms(text: str) -> list[str]:
    """`useAuth`, `use_auth` and `use auth` find each other, and the same spelling best."""
    found = words(text)
    for name in re.findall(r"\w+", text) if _HUMP.search(text) else ():
        if len(parts := _HUMP.split(name)) > 1:
            found += words(" ".join(parts))
    found += [re.sub("[_.-]", "", name).lower() for name in _JOINED.findall(text)]
    return [base_form(word) for word in found if word not in STOP_WORDS]


def base_form(word: str) -> str:
    return _IRREGULAR.get(word, word)


def query_terms(query: str) -> list[str]:
    return list(dict.fromkeys(terms(query[:MOST_QUERY_CHARACTERS])))[:MOST_QUERY_TERMS]


def label_terms(category: str | None, created: str | None) -> list[str]:
    """A query may name the category, or the month in which a memory was saved."""
    date = [MONTHS[int(created[5:7]) - 1], created[:4]] if created else []
    return [*words(category or ""), *date]
