import textwrap

import pytest

from gemmamem import RefusedError
from gemmamem.markdown.document import Document
from gemmamem.markdown.labels import clean_category
from gemmamem.markdown.stamps import NO_STAMP, Stamp, split_stamp
from tests.support import HEADING, read, section, write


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


STAMP = "<!-- 2026-03-01 15:45 #project pinned until:2026-04-01 cues:a,b -->"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("width", range(12, 130, 7))
def test_wrapping_changes_nothing_of_a_memory(width, ending):
    item = f"- Nobody merges to `main` during the move {STAMP}\n  unless Ana agrees"
    wrapped = textwrap.fill(
        " ".join(item.split()),
        width,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    [written], [entry] = (
        Document(f"{HEADING}{text}\n".replace("\n", ending), "f").entries
        for text in (item, wrapped)
    )
    assert (entry.key, entry.text, entry.stamp) == (written.key, written.text, written.stamp)
    assert entry.stamp.pinned and entry.text.endswith("move unless Ana agrees")


@pytest.mark.parametrize(
    "item", [f"a\n  - b {STAMP}", f"a `{STAMP}` b", f"a\n  ```\n  {STAMP}\n  ```", "a <!-- x --> b"]
)
def test_a_stamp_in_code_or_on_a_nested_item_is_not_the_memorys(item):
    assert Document(f"{HEADING}- {item}\n", "f").entries[0].stamp == Stamp()


def test_a_wrapped_memory_is_relabelled_in_place_and_expires(space):
    write("GEMINI.md", section("Nobody merges\n  this month\n  <!-- 2020-01-01 10:00 -->", "b"))
    assert "- Nobody merges\n  this month\n- b" in space.context()
    space.edit(space.memories()[0].id, expires="2020-01-31")
    assert read("GEMINI.md") == section(
        "Nobody merges\n  this month\n  <!-- 2020-01-01 10:00 until:2020-01-31 -->", "b"
    )
    assert "Nobody" not in space.context()
    space.edit(space.memories()[0].id, "Anybody merges")
    assert read("GEMINI.md") == section(
        "Anybody merges <!-- 2020-01-01 10:00 until:2020-01-31 -->", "b"
    )
