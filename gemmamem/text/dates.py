"""Reads dates as people retype them, and refuses those that could mean two days."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from gemmamem.errors import RefusedError
from gemmamem.text.stamps import MONTHS, format_time, leading_time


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


def parse_span(typed: str) -> timedelta | None:
    """Read a length of time such as `12h`, `7d`, `2 weeks`, `3m` (months) or `1y`."""
    units = "h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|m(?:o|onths?)?|y(?:ears?)?"
    found = re.fullmatch(rf"(\d{{1,5}}) ?({units})", typed.strip().lower(), re.ASCII)
    if not found:
        return None
    days = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}[found[2][0]]
    return timedelta(days=min(int(found[1]) * days, 365_000))


def parse_past(typed: str, now: datetime) -> datetime:
    """Read a date, or an age that counts back from `now`."""
    if (span := parse_span(typed)) is not None:
        return now - span
    if not (date := parse_date(typed)):
        raise RefusedError("Give a date such as 2026-03-01, or an age such as 7d.")
    return datetime.fromisoformat(date)


def _year_first(text: str) -> str:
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
