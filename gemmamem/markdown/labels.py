"""Parses and checks the labels that someone gives: category, pin, dates, cues, `when`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from gemmamem import limits
from gemmamem.credentials import refuse_credentials
from gemmamem.errors import RefusedError
from gemmamem.markdown.moments import clean_moments
from gemmamem.markdown.stamps import MONTHS, Stamp, format_time, is_category, leading_time


class Labels(NamedTuple):
    """A change to a memory's labels. None leaves a label as it is, and an empty one removes it."""

    category: str | None = None
    pin: bool | None = None
    expires: str | date | None = None
    cues: str | Iterable[str] | None = None
    when: str | Iterable[str] | None = None

    def on(self, stamp: Stamp, now: datetime) -> Stamp:
        """Return `stamp` with these labels applied."""
        if self.category is not None:
            refuse_credentials(self.category)
            stamp = stamp._replace(category=clean_category(self.category))
        if self.pin is not None:
            stamp = stamp._replace(pinned=self.pin)
        if self.expires is not None:
            stamp = stamp._replace(until=last_day(str(self.expires), now.date()))
        if self.cues is not None:
            stamp = stamp._replace(cues=clean_cues(self.cues))
        if self.when is not None:
            stamp = stamp._replace(when=clean_moments(self.when))
        if stamp.needs_date:
            stamp = stamp._replace(created=stamp.created or format_time(now))
        return stamp


def last_day(typed: str, today: date) -> str | None:
    """Read a date, or a time from today such as `7d`, `2w` or `3m`."""
    if typed.strip().lower() in ("", "never", "none"):
        return None

    if months := re.fullmatch(r"\s*(\d{1,4}) ?m(?:o|onths?)?\s*", typed, re.I | re.ASCII):
        # The last day of the month that is meant is the day before the next one begins.
        year, month = divmod(today.year * 12 + today.month + int(months[1]), 12)
        end_of_month = date(year, month + 1, 1) - timedelta(1)
        return end_of_month.replace(day=min(today.day, end_of_month.day)).isoformat()
    if (duration := _parse_duration(typed)) is not None:
        return (today + duration).isoformat()
    try:
        return (parse_date(typed) or "")[:10]
    except RefusedError as error:
        raise error.framed("", " An expiry may also be 7d, 2w or 3m.") from None


def clean_category(name: str | None) -> str | None:
    """Return the stored form of a category (None for a blank one), or refuse it."""
    category = "-".join((name or "").lower().split()).removeprefix("#")
    if not category:
        return None
    if not is_category(category) or len(category) > limits.CATEGORY_CHARACTERS:
        raise RefusedError(
            f"A category is at most {limits.CATEGORY_CHARACTERS} letters, digits, '-' and '_', "
            "such as personal, project or preference."
        )
    return category


def clean_cues(given: str | Iterable[str]) -> tuple[str, ...]:
    """Split the cues at commas and spaces, or refuse them.

    Backticks are dropped, since a stray one can expose an import.
    """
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


def parse_date(typed: str) -> str | None:
    """Return the date as a stamp has it, in local time. A blank is no date."""
    text = " ".join(typed.split())
    if not text:
        return None
    with suppress(ValueError, OverflowError, OSError):
        if serial := re.fullmatch(r"/Date\((\d+)\)/", text):  # Windows PowerShell's own form.
            return format_time(datetime.fromtimestamp(int(serial[1]) / 1000))
        moment = datetime.fromisoformat(text)
        return format_time(moment.astimezone() if moment.tzinfo else moment)
    created, rest = leading_time(_year_first(text))
    if not created or rest:
        raise RefusedError(f"The date {typed!r} is not understood. Write it as 2026-03-01 14:20.")
    return created


def parse_past(typed: str, now: datetime) -> datetime:
    """Read a date, or an age that counts back from `now`."""
    if (duration := _parse_duration(typed)) is not None:
        return now - duration
    if not (moment := parse_date(typed)):
        raise RefusedError("Give a date such as 2026-03-01, or an age such as 7d.")
    return datetime.fromisoformat(moment)


def _parse_duration(typed: str) -> timedelta | None:
    """Read a length of time such as `12h`, `7d`, `2 weeks`, `3m` (months) or `1y`."""
    units = "h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|m(?:o|onths?)?|y(?:ears?)?"
    found = re.fullmatch(rf"(\d{{1,5}}) ?({units})", typed.strip().lower(), re.ASCII)
    if not found:
        return None
    days = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}[found[2][0]]
    return timedelta(days=min(int(found[1]) * days, 365_000))


def _year_first(text: str) -> str:
    """Rewrite a leading date such as `25/3/2026` or `March 1, 2026` as year-month-day."""
    if found := re.match(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}),?", text):
        small, large = sorted(map(int, found.groups()[:2]))
        if small != large and large <= 12:
            raise RefusedError(
                f"The date {text!r} is ambiguous: either number could be the month. "
                "Write it as year-month-day."
            )
        return f"{found[3]}-{small}-{large}{text[found.end() :]}"
    day = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
    month = r"(?P<month>[a-z]{3,})\.?"
    for order in (f"{day}[ -]{month}", f"{month} {day}"):
        if found := re.match(rf"(?:[a-z]+, )?{order},?[ -](?P<year>\d{{4}}),?", text, re.I):
            for number, name in enumerate(MONTHS, 1):
                if name.startswith(found["month"].lower()):
                    return f"{found['year']}-{number}-{found['day']}{text[found.end() :]}"
    return text
