"""Renders templates, in which every value is escaped, and words memories and times for them."""

import re
from collections.abc import Sequence
from datetime import date
from difflib import SequenceMatcher
from typing import Any, Generic, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from gemmamem.markdown.escapes import CODE_SPAN
from gemmamem.phrases import count, full_text

SCOPES = {
    "global": "You, everywhere",
    "private": "You, in this project",
    "project": "The team",
    "directory": "The team, in one folder",
}
_ACTORS = {
    "cli": "you, in the terminal",
    "page": "you, on this page",
    "python": "a Python program",
    "extract": "extraction from a chat",
    "outside": "another program",
}
_WORDS = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\s+|.", re.DOTALL)

T = TypeVar("T")

_TEMPLATES = Environment(
    loader=PackageLoader("gemmamem.page"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


class Paged(Generic[T]):
    """One page of a list.

    A number past either end gives the nearest page, since a list can shrink while in view.
    """

    def __init__(self, members: Sequence[T], number: int, size: int) -> None:
        self.total = len(members)
        self.last = max(1, -(-self.total // size))
        self.number = min(max(number, 1), self.last)
        self.members = members[(self.number - 1) * size : self.number * size]


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    page = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(page.encode(errors="replace"), status)  # A file's name may be no Unicode.


def prose(text: str) -> Markup:
    """Set code spans as code. Everything else, links and HTML too, stays text."""
    pieces, end = [], 0
    for span in CODE_SPAN.finditer(text):
        ticks = len(span[1]) + 1
        code = span[0][ticks:-ticks]
        pieces += [escape(text[end : span.start()]), Markup('<code dir="ltr">%s</code>') % code]
        end = span.end()
    return Markup().join([*pieces, text[end:]])


def marked(old: str, new: str) -> tuple[Markup, Markup]:
    """Return both texts, with the words that the other lacks marked."""
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    left, right = Markup(), Markup()
    matcher = SequenceMatcher(None, before, after)
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        went, came = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        left += Markup("<del>%s</del>") % went if went and kind != "equal" else went
        right += Markup("<ins>%s</ins>") % came if came and kind != "equal" else came
    return left, right


def age(time: str | None) -> str:
    """Say how long ago a date was, such as "3 weeks ago"."""
    try:
        days = (date.today() - date.fromisoformat((time or "")[:10])).days
    except ValueError:
        return "undated"
    if days < 2:
        return {0: "today", 1: "yesterday"}.get(days, str(time)[:10])
    for unit, length in (("year", 365), ("month", 30), ("week", 7)):
        if days >= 2 * length:
            return f"{days // length} {unit}s ago"
    return f"{days} days ago"


def actor(name: str) -> str:
    """Say who made a change, in the page's words."""
    return _ACTORS.get(name, name.removeprefix("agent:"))


_TEMPLATES.filters.update(
    full_text=full_text,
    count=count,
    age=age,
    actor=actor,
    prose=prose,
    number="{:,}".format,
)
