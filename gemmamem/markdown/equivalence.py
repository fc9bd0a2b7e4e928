"""Compares Markdown texts that a formatter, such as Prettier, may have rewritten."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gemmamem.credentials import REDACTED
from gemmamem.errors import FileError
from gemmamem.markdown.lines import BOM, bare_lines
from gemmamem.markdown.parser import Parsing, outline
from gemmamem.markdown.stamps import COMMENT, parse_stamp

_CHINESE_OR_JAPANESE = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_OPTIONAL_SPACE = f"(?<={_CHINESE_OR_JAPANESE}) | (?={_CHINESE_OR_JAPANESE})"
_TABLE_RULE = r"(?m)^(?=.*\|)(?=.*-)[-|: \t]+$"
_IGNORE_COMMENT = r"(?m)^ *<!--\s*prettier-ignore[- ](?:start|end)\s*-->[ \t]*$"
_LINK_DEFINITION = r"\[[^\[\]\n]+\]:\s*(\S+)"
_BLOCK_SIGNS = r"(?m)^(?:[ \t>]|(?:[-+*]|\d{1,9}[.)]|\#{1,6})[ \t])++| \#++$"
_INLINE_SIGNS = r"""(`[^`]*`)|[*\\'"]|(?<![^\W_])_++|_++(?![^\W_])"""
_IMPORT_SIGN = r"(?<!\S)@"
_CODE_SIGNS = r"""[\s'"`~;,()]"""


class Line(NamedTuple):
    """A line of Markdown, with the passage that a formatter may have wrapped it in."""

    number: int  # From zero.
    text: str
    passage: str  # The paragraph or the block of code that it is in, or else the line again.
    is_code: bool


def same_but_for_layout(one: str, other: str) -> bool:
    """Tell whether the texts differ at most in wrapping, spacing and the signs of their blocks.

    Any other character counts, so `__init__.py` is not `**init**.py`.
    """
    if one == other:
        return True
    one, other = (re.sub(_IGNORE_COMMENT, "", text) for text in (one, other))
    if re.sub(r"[\W\d]+", "", one) != re.sub(r"[\W\d]+", "", other):  # Quicker than parsing.
        return False
    try:
        return _structure(one) == _structure(other)
    except FileError:
        return False


def lines_of(text: str) -> list[Line]:
    lines = bare_lines(text.removeprefix(BOM))
    found = [Line(number, line, line, False) for number, line in enumerate(lines)]
    try:
        parsed = outline(lines, "")
    except FileError:
        return found
    for spans, is_code in ((parsed.paragraphs, False), (parsed.code, True)):
        for span in spans:
            passage = "\n".join(lines[span.start : span.stop])
            found[span.start : span.stop] = [Line(n, lines[n], passage, is_code) for n in span]
    return found


class KnownText:
    """The wording of some texts, recognised even after a formatter or our merge changed it.

    Those change wrapping, emphasis, escapes and quotes, and drop stamps and the `@` of imports.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        lines = [line for text in texts for line in lines_of(text)]
        variants = {(part, line.is_code) for line in lines for part in (line.text, line.passage)}
        commented = [(part, is_code) for part, is_code in variants if "<!--" in part]
        variants |= {(re.sub(COMMENT, "", part), is_code) for part, is_code in commented}
        variants |= {
            (re.sub(COMMENT, _last_day_note, part), is_code) for part, is_code in commented
        }
        variants |= {
            (re.sub(_IMPORT_SIGN, "", part), is_code) for part, is_code in variants if "@" in part
        }
        self._known = {_wording(part, is_code) for part, is_code in variants}

    def lacking(self, lines: Sequence[Line]) -> list[Line]:
        """Return the `lines` that the texts have neither alone nor with their passage."""
        passages = {(line.passage, line.is_code) for line in lines}
        known = {passage for passage, is_code in passages if self._has(passage, is_code)}
        return [
            line
            for line in lines
            if line.passage not in known and not self._has(line.text, line.is_code)
        ]

    def _has(self, text: str, is_code: bool) -> bool:
        """Tell whether the texts have this wording. A blanked credential matches any text."""
        wording = _wording(text, is_code)
        if REDACTED not in wording:
            return wording in self._known
        first, *middle, last = wording.split(REDACTED)
        return any(
            known.startswith(first)
            and known.endswith(last)
            and all(part in known for part in middle)
            for known in self._known
        )


def _structure(text: str) -> list[object]:
    found: list[object] = [re.findall(_LINK_DEFINITION, text)]  # They give no tokens.
    for token in Parsing("").tokens(f"{text}\n"):
        content = _unwrapped(token.content) if token.type == "inline" else token.content.rstrip()
        language = token.info.strip() if token.type == "fence" else ""
        found.append((token.type, token.tag, token.attrs, language, content))
    return found


def _unwrapped(text: str) -> str:
    """Return a paragraph on one line, and a table without its padding."""
    if re.search(_TABLE_RULE, text):
        text = re.sub(_TABLE_RULE, lambda rule: re.sub("-+", "-", rule[0]), text)
        text = "||".join(map(_without_padding, text.split("\n")))
    return re.sub(_OPTIONAL_SPACE, "", " ".join(text.split()))


def _without_padding(row: str) -> str:
    return "|".join(cell.strip() for cell in row.strip().strip("|").split("|"))


def _last_day_note(comment: re.Match[str]) -> str:
    return parse_stamp(" ".join(comment[0].split())).last_day_note()


def _wording(text: str, is_code: bool) -> str:
    text = re.sub(_BLOCK_SIGNS, "", text)
    if is_code:
        return re.sub(_CODE_SIGNS, "", text)
    return _without_padding(_unwrapped(re.sub(_INLINE_SIGNS, r"\1", text)))
