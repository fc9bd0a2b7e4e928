import pytest

from gemmamem import RefusedError
from gemmamem.text.facts import clean_category
from gemmamem.text.stamps import NO_STAMP, Stamp, split_stamp


def test_a_category_is_lower_case_with_dashes():
    assert clean_category(" Side  Project ") == "side-project"
    with pytest.raises(RefusedError):
        clean_category("a-->b")


@pytest.mark.parametrize(
    ("comment", "stamp"),
    [
        ("2026-03-02 09:10 #a auto pinned", Stamp("2026-03-02 09:10", "a", True, True)),
        ("2026/3/2T9:10:59 PINNED #Work", Stamp("2026-03-02 09:10", "work", pinned=True)),
        ("2026-03-02 9:10 PM", Stamp("2026-03-02 21:10")),
        ("2026-03-02 by me", Stamp("2026-03-02 00:00", unknown=("by", "me"))),
        ("2026-03-02 00:00 pm", Stamp("2026-03-02 00:00", unknown=("pm",))),
        ("2026-01-31 23:59 #a", Stamp("2026-01-31 23:59", "a")),
        ("2026-02-30 09:10 #a", NO_STAMP),
        ("", NO_STAMP),
        ("allowed", Stamp(allowed=True)),
        ("see the wiki", NO_STAMP),
        ("2026-13-45", NO_STAMP),
        ("01/02/2026", NO_STAMP),
    ],
)
def test_stamps_are_read_as_people_type_them(comment, stamp):
    assert split_stamp(f"fact <!-- {comment} --> ")[1] == stamp


@pytest.mark.parametrize("time", ["00:10", "09:10", "12:10", "21:10"])
@pytest.mark.parametrize("word", ["am", "PM", "Z", "+01:00", "10:30"])
def test_a_word_after_the_time_does_not_become_part_of_it(time, word):
    stamp = Stamp(f"2026-03-01 {time}", unknown=(word, "said"))
    assert split_stamp(f"fact {stamp.comment()}")[1] == stamp
