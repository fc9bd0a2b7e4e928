"""Reads dates as people retype them, and refuses those that could mean two days."""

import re
from contextlib import suppress
from datetime import datetime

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
