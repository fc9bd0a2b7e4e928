"""Reads and writes stamps: the comment after a memory, as `<!-- 2026-03-01 15:45 #project -->`."""

import re
import unicodedata
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from gemmamem.markdown.escapes import CODE_SPAN
from gemmamem.markdown.lines import one_line

MONTHS = """january february march april may june july august september october november
    december""".split()
_FLAGS = ("auto", "pinned", "allowed")
_DATE = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
    r"(?:(?:T|\s+)(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)?(?:\s*([ap])m|Z|[+-]\d\d:?\d\d)?)?(?=\s|$)",
    re.IGNORECASE | re.ASCII,
)
#: A fast path for most stamps as we write them. `_DATE` reads the days that may not exist.
_PLAIN = re.compile(
    r"<!-- ([1-9]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]|(?<!02-)(?:29|30)) "
    r"(?:[01]\d|2[0-3]):[0-5]\d)(?: #([a-z0-9_-]+))?( auto)?( pinned)?"
    r"(?: cues:([\w-]+(?:,[\w-]+)*))? -->",
    re.ASCII,
)
_LABEL = r"(?:auto|pinned|allowed)(?!\S)|until:|cues:|#"
#: One moment of a `when`. A command that was typed without quotes runs up to the next label.
_MOMENT = rf"""["“][^"“”]*["”]|'[^']*'|\$(?: ?(?!{_LABEL})[^\s,]++)+|[^\s,]+"""
_WHEN = rf"when: *+(?:{_MOMENT})(?: ?,(?: ++(?!{_LABEL}))?(?:{_MOMENT}))*,?"
#: What would end a moment or its comment, open a code span, or begin an import.
_NEEDS_CODE = re.compile(r"""["“”'`<>]|%(?=[0-9A-Fa-f]{2})|(?<= )@""")
#: By hand, people put a space after a colon or a comma.
_TYPED_WORD = re.compile(rf"until: ?\d\S*|cues: ?(?:\S*, +)*\S+|{_WHEN}|\S+", re.IGNORECASE)
#: A line that begins a nested item or code, or follows a blank one and is no comment.
_PARAGRAPH_END = r"\n[ \t]*+(?:(?:[-+*]|[0-9]{1,9}[.)])\s|```|~~~|[\r\n](?!\s*+<!--))"
COMMENT = r"(?s)<!--(?:(?!<!--).)*?-->"


class Stamp(NamedTuple):
    created: str | None = None
    category: str | None = None
    auto: bool = False
    pinned: bool = False
    allowed: bool = False  # The user says that what looks like a credential in it is none.
    unknown: tuple[str, ...] = ()  # Words that we do not understand, and write back.
    until: str | None = None  # Its last day.
    cues: tuple[str, ...] = ()
    when: tuple[str, ...] = ()  # See `moments`.

    def has_expired(self, today: str) -> bool:
        return has_expired(self.until, today)

    @property
    def needs_date(self) -> bool:
        """Whether it has a label that counts only after a date, so that no other comment does."""
        return bool(self.unknown or self.until or self.cues or self.when)

    def last_day_note(self) -> str:
        """Return what a snapshot shows in the place of the stamp."""
        return f"(until {self.until})" if self.until else ""

    def comment(self) -> str:
        """Return the stamp as it is written, or nothing if it says nothing."""
        words = [self.created, self.category and f"#{self.category}"]
        words += [flag for flag in _FLAGS if getattr(self, flag)]
        words.append(self.until and f"until:{self.until}")
        words.append(f"cues:{','.join(self.cues)}" if self.cues else None)
        words.append(f"when:{','.join(map(_spelled, self.when))}" if self.when else None)
        said = " ".join(word for word in [*words, *self.unknown] if word)
        if self.unknown and self.created and leading_time(said)[1] != said[len(self.created) :]:
            # The first word is "am" or "pm", and would be read as part of the time.
            half = "pm" if self.created[11:13] == "12" else "am"
            said = said.replace(self.created, f"{self.created} {half}", 1)
        return f"<!-- {said} -->" if said else ""


NO_STAMP = Stamp()


def without_last_day_notes(text: str) -> str:
    return re.sub(r"\s\(until\s+\d{4}-\d\d-\d\d\)", "", text)


def has_expired(last_day: str | None, today: str) -> bool:
    return last_day is not None and last_day < today


def format_time(moment: datetime) -> str:
    return moment.isoformat(" ", "minutes")[:16]


def leading_time(text: str) -> tuple[str | None, str]:
    """Split off a year-first date, with or without a time, from the start of `text`."""
    found = _DATE.match(text)
    if not found:
        return None, text
    year, month, day, hour, minute = map(int, found.groups("0")[:5])
    end = found.end()
    if found[6] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if found[6] in "pP" else 0)
    elif found[6]:
        end = found.end(5)
    try:
        return format_time(datetime(year, month, day, hour, minute)), text[end:]
    except ValueError:
        return None, text


def split_stamp(line: str) -> tuple[str, Stamp, str]:
    """Split a line into its text, its stamp, and that stamp as it was typed."""
    trimmed = line.rstrip()
    start = trimmed.rfind("<!--") if trimmed.endswith("-->") else -1
    stamp = parse_stamp(trimmed[start:]) if start >= 0 else NO_STAMP
    if stamp is NO_STAMP:
        return line, NO_STAMP, ""
    return trimmed[:start].rstrip(), stamp, trimmed[start:]


def find_stamp(item: str) -> slice | None:
    """Return where the stamp stands in the text of a list item.

    We write it at the end of the first line. A formatter may wrap it to anywhere in that paragraph.
    """
    text, _, comment = split_stamp(first := re.split("[\r\n]", item, maxsplit=1)[0])
    if comment:
        start = first.index(comment, len(text))
        return slice(start, start + len(comment))
    if "<!--" not in item:
        return None
    end = re.search(_PARAGRAPH_END, item.replace("\r\n", " \n").replace("\r", "\n"))
    paragraph = CODE_SPAN.sub(lambda code: " " * len(code[0]), item[: end and end.start()])
    for found in re.finditer(COMMENT, paragraph):
        if parse_stamp(one_line(item[found.start() : found.end()])) is not NO_STAMP:
            return slice(*found.span())
    return None


def restamped_item(item: str, comment: str) -> str:
    """Return the text of an item with `comment` in the place of its stamp."""
    span = find_stamp(item)
    if not span:
        return item
    before, after = item[: span.start], item[span.stop :]
    return before + comment + after if comment else before.rstrip() + after


def parse_stamp(comment: str) -> Stamp:
    """Return what a comment says, or `NO_STAMP` itself if it is no stamp."""
    if plain := _PLAIN.fullmatch(comment):
        created, category, auto, pinned, cues = plain.groups()
        cues = tuple(cues.split(",")) if cues else ()
        return Stamp(created, category, bool(auto), bool(pinned), cues=cues)
    inside = comment[4:-3].strip()
    created, rest = leading_time(inside)
    words = _parse_words(rest)
    if not inside or (words.needs_date and not created) or "-->" in inside:
        return NO_STAMP
    return Stamp(created, *words[1:])


def moments_in(text: str) -> list[tuple[str, ...]]:
    """Return each `when` that a file's text may have, in far less time than parsing takes."""
    comments = re.findall(r"(?i)when:[^>]*+(?=>)", text)
    return [_parse_words(one_line(comment.removesuffix("--"))).when for comment in comments]


def is_category(word: str) -> bool:
    return bool(word) and all(map(_fits_category, word))


@lru_cache(maxsize=256)  # Few stamps differ in more than their date.
def _parse_words(rest: str) -> Stamp:
    category, flags, unknown = None, set(), []
    until: str | None = None
    cues: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    for word in _TYPED_WORD.findall(rest):
        lower = word.lower()
        if lower in _FLAGS:
            flags.add(lower)
        elif category is None and word[0] == "#" and is_category(lower[1:]):
            category = lower[1:]
        elif not until and lower[:6] == "until:" and (day := leading_time(word[6:].strip())[0]):
            until = day[:10]
        elif not cues and lower[:5] == "cues:" and word[5:].strip(", "):
            cues = tuple(word[5:].replace(",", " ").split())
        elif lower[:5] == "when:" and (moments := _read_moments(word[5:])):
            when += moments
        else:
            unknown += word.split()
    auto, pinned, allowed = (flag in flags for flag in _FLAGS)
    return Stamp(None, category, auto, pinned, allowed, tuple(unknown), until, cues, when)


def _spelled(moment: str) -> str:
    coded = _NEEDS_CODE.sub(lambda sign: "".join(f"%{b:02X}" for b in sign[0].encode()), moment)
    return f'"{coded}"' if re.search("[ ,$]", coded) else coded


def _read_moments(typed: str) -> tuple[str, ...]:
    found = (moment.strip("\"“”'`") for moment in re.findall(_MOMENT, typed, re.IGNORECASE))
    return tuple(filter(None, (one_line(unquote(moment)) for moment in found)))


def _fits_category(character: str) -> bool:
    return character in "-_" or unicodedata.category(character)[0] in "LMN"
