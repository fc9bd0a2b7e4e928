from datetime import date

import pytest

from gemmamem import RefusedError
from gemmamem.markdown.labels import clean_cues, last_day
from gemmamem.markdown.stamps import NO_STAMP, parse_stamp
from tests.support import TOKEN


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        ("7d", "2026-02-07"),
        ("2 Weeks", "2026-02-14"),
        ("1m", "2026-02-28"),
        ("11m", "2026-12-31"),
        ("1 April 2026", "2026-04-01"),
        ("2026/4/1", "2026-04-01"),
        ("never", None),
    ],
)
def test_an_expiry_is_a_date_or_a_time_from_today(typed, day):
    assert last_day(typed, date(2026, 1, 31)) == day


@pytest.mark.parametrize("typed", ["soon", "-3d", "01/02/2026", "2026-02-30"])
def test_an_unclear_expiry_is_refused(typed):
    with pytest.raises(RefusedError, match="7d"):
        last_day(typed, date(2026, 1, 31))


def test_cues_are_single_words():
    assert clean_cues(["login form", "`auth`,login"]) == ("login", "form", "auth")
    for cues in ("a-->", "<!--", TOKEN, "x" * 65, [str(n) for n in range(33)]):
        with pytest.raises(RefusedError):
            clean_cues(cues)


def test_a_stamp_is_read_as_people_type_it_and_written_in_order():
    stamp = parse_stamp("<!-- 2026-03-01 Cues: login, form UNTIL:2026/4/1 pinned later -->")
    expected = "<!-- 2026-03-01 00:00 pinned until:2026-04-01 cues:login,form later -->"
    assert stamp.comment() == expected
    assert parse_stamp("<!-- until:2026-04-01 -->") is NO_STAMP
    assert parse_stamp("<!-- 2026-03-01 until:soon -->").unknown == ("until:soon",)
