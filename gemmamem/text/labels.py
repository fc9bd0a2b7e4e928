"""What a person or a model may put in a stamp, checked and in its stored form."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import NamedTuple

from gemmamem import limits
from gemmamem.errors import RefusedError
from gemmamem.text.credentials import refuse_credentials
from gemmamem.text.facts import clean_category
from gemmamem.text.stamps import Stamp, format_time


class Labels(NamedTuple):
    """None leaves a label as it is, and an empty one removes it."""

    category: str | None = None
    pin: bool | None = None
    expires: str | date | None = None
    cues: str | Iterable[str] | None = None

    def on(self, stamp: Stamp, now: datetime) -> Stamp:
        if self.category is not None:
            refuse_credentials(self.category)
            stamp = stamp._replace(category=clean_category(self.category))
        if self.pin is not None:
            stamp = stamp._replace(pinned=self.pin)
        if self.expires is not None:
            stamp = stamp._replace(until=last_day(str(self.expires), now.date()))
        if self.cues is not None:
            stamp = stamp._replace(cues=clean_cues(self.cues))
        if stamp.until or stamp.cues:  # These count only after a date.
            stamp = stamp._replace(created=stamp.created or format_time(now))
        return stamp


def last_day(typed: str, today: date) -> str | None:
    """Read a date, or a time from today such as `7d`, `2w` or `3m`."""
    if typed.strip().lower() in ("", "never", "none"):
        return None
    from gemmamem.text.dates import parse_date, parse_span

    if months := re.fullmatch(r"\s*(\d{1,4}) ?m(?:o|onths?)?\s*", typed, re.I | re.ASCII):
        year, month = divmod(today.year * 12 + today.month + int(months[1]), 12)
        end_of_month = date(year, month + 1, 1) - timedelta(1)
        return end_of_month.replace(day=min(today.day, end_of_month.day)).isoformat()
    if (span := parse_span(typed)) is not None:
        return (today + span).isoformat()
    try:
        return (parse_date(typed) or "")[:10]
    except RefusedError as error:
        raise error.framed("", " An expiry may also be 7d, 2w or 3m.") from None


def clean_cues(given: str | Iterable[str]) -> tuple[str, ...]:
    """Split at commas and spaces. A backtick goes, since a stray one can expose an import."""
    text = given if isinstance(given, str) else " ".join(given)
    refuse_credentials(text)
    cues = tuple(dict.fromkeys(re.sub("[,`、，]", " ", text).split()))
    if any(">" in cue or "<!--" in cue or not cue.isprintable() for cue in cues):
        raise RefusedError("A cue is a plain word, with no '>', '<!--' or control character.")
    if len(cues) > limits.CUES or any(len(cue) > limits.CUE_CHARACTERS for cue in cues):
        raise RefusedError(
            f"The limit is {limits.CUES} cues, of {limits.CUE_CHARACTERS} characters each."
        )
    return cues
