from datetime import date, timedelta

import pytest

from gemmamem.page.rendering import age, marked, prose


def test_only_code_spans_become_markup():
    assert prose("<a> ``x`<y>`` & *z*") == '&lt;a&gt; <code dir="ltr">x`&lt;y&gt;</code> &amp; *z*'


def test_a_difference_is_marked_by_word_and_in_chinese_by_character():
    assert marked("<Port> 80", "<Port> 90") == (
        "&lt;Port&gt; <del>80</del>",
        "&lt;Port&gt; <ins>90</ins>",
    )
    assert marked("周五部署", "周四部署") == ("周<del>五</del>部署", "周<ins>四</ins>部署")


@pytest.mark.parametrize(
    ("days", "said"),
    [(1, "yesterday"), (13, "13 days ago"), (20, "2 weeks ago"), (800, "2 years ago")],
)
def test_an_age_is_told_in_a_fitting_unit(days, said):
    assert age(f"{date.today() - timedelta(days)} 10:00") == said
