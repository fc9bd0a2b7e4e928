"""Escapes a fact, so that it cannot act as Markdown structure, a stamp or an import.

Each hazard has one spot where a backslash makes it harmless. `escape` adds a backslash there even
when some already stand there, and `unescape` takes one away, so every fact reads back as given.
Code spans, in which an import needs no backslash, are found and made here too.
"""

import re
from collections.abc import Sequence

# A match ends at the spot; its group holds the backslashes that stand there.
_TAG = r"<(\\*)(?=!--|/[\w:-]*(?:context|memory)\s*>)"
_IMPORT = r"(?<!\S)(\\*)(?=@[./A-Za-z])"
_INLINE = re.compile(f"{_TAG}|{_IMPORT}", re.IGNORECASE | re.ASCII)
_LEAD = re.compile(r"([0-9]{0,9})(\\*)")
_BLOCK = re.compile(
    r"""(?:\#{1,6}|[-+*]|[0-9]{1,9}[.)])(?:\ |$) | > | ~~~ | ```+[^`]*$
    | ([-*_])(?:\ ?\1)+$ | \[.+\]:\ ?(?:<.*>|\S*)(?:\ ["'(].*)?$""",
    re.VERBOSE,
)

#: It starts with a plain backtick, which makes a search much faster. The group has any more.
CODE_SPAN = re.compile(r"`(?<![`\\]`)(`*+).+?(?<!`)`\1(?!`)", re.DOTALL)


def escape(fact: str) -> str:
    """Return the Markdown for a one-line fact."""
    text = _disarm(fact, again=True)
    spot = _block_spot(text)
    return text if spot is None else f"{text[:spot]}\\{text[spot:]}"


def unescape(text: str) -> str:
    """Undo `escape`, and nothing else."""
    if "\\" not in text:
        return text
    spot = _block_spot(text)
    if spot is not None and text[spot] == "\\":
        text = text[:spot] + text[spot + 1 :]
    return _INLINE.sub(lambda hazard: hazard[0].removesuffix("\\"), text)


def disarm(markdown: str) -> str:
    """Escape only the hazards that have no backslash yet, in text that is already Markdown."""
    return _disarm(markdown, again=False)


def disarm_code(line: str) -> str:
    """Escape the imports in code spans, for a file where a stray backtick exposes them."""
    for span in reversed(code_spans(line) if "@" in line else []):
        inside = re.sub(r"(?<=\s)(?=@[./A-Za-z])", r"\\", line[span.start : span.stop])
        line = line[: span.start] + inside + line[span.stop :]
    return line


def code_spans(text: str) -> list[range]:
    """Return the offsets that code spans cover in one paragraph."""
    return [range(*match.span()) for match in CODE_SPAN.finditer(text)]


def as_code(text: str) -> str:
    """Return a code span that shows `text`, on one line, whatever it holds."""
    text = "".join(character if character.isprintable() else "?" for character in text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def folder_label(parts: Sequence[str]) -> str:
    """Return what stands before a memory that is for this subfolder alone."""
    return f"In {as_code('/'.join([*parts, '']))}:"


def _disarm(text: str, *, again: bool) -> str:
    if "@" not in text and "<" not in text:
        return text
    spans = code_spans(text)

    def add_backslash(hazard: re.Match[str]) -> str:
        if hazard[0].endswith("\\"):
            return hazard[0] + "\\" if again else hazard[0]
        in_code = not hazard[0] and any(hazard.end() in span for span in spans)
        return hazard[0] if in_code else hazard[0] + "\\"

    return _INLINE.sub(add_backslash, text)


def _block_spot(text: str) -> int | None:
    """Return where a backslash keeps `text` from opening a block, if it would open one."""
    lead = _LEAD.match(text)
    assert lead
    bare = lead[1] + text[lead.end() :]
    return lead.end(1) if _BLOCK.match(bare) or _opens_html(bare) else None


def _opens_html(text: str) -> bool:
    if not text.startswith("<"):
        return False
    from markdown_it.rules_block.html_block import HTML_SEQUENCES

    return any(opening.search(text) for opening, _, _ in HTML_SEQUENCES)
