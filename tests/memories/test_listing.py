import pytest

from gemmamem import RefusedError
from tests.support import section, texts, write


def test_a_mistyped_filter_is_an_error_not_an_empty_answer(space):
    for call in (
        lambda: space.export(scope="nope"),
        lambda: space.memories(source="auto"),
        lambda: space.memories(older_than="soon"),
    ):
        with pytest.raises(RefusedError):
            call()


def test_older_than_dates_an_undated_memory_by_the_next_dated_one(cli, space):
    write("GEMINI.md", section("a", "b <!-- 2020-01-01 -->", "c"))
    space.add("d", scope="project")
    assert texts(space.memories(older_than="90d")) == ["a", "b"]
    assert not cli("list", "--older-than", "2019-01-01").stdout
