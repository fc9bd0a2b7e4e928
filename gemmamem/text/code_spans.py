"""Markdown code spans."""

import re

CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)", re.DOTALL)


def code_spans(text: str) -> list[range]:
    """Return the offsets that code spans cover in one paragraph."""
    return [range(*match.span()) for match in CODE_SPAN.finditer(text)]


def as_code(text: str) -> str:
    """Return a code span that shows `text`, on one line, whatever it holds."""
    text = "".join(character if character.isprintable() else "?" for character in text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"
