import pytest

from gemmamem import AmbiguousError, NotFoundError
from gemmamem.markdown.entry import fact_id
from tests.memories.samples import FILE, HAND
from tests.support import files_below, read, section, texts, write


@pytest.mark.parametrize("command", ["delete", "archive", "restore", "move --scope global"])
def test_one_unknown_id_changes_nothing(cli, repo, tmp_path, command):
    write("GEMINI.md", FILE)
    before = files_below(tmp_path)
    assert "0000" in cli(*command.split(), HAND, "0000", code=1).stderr
    assert files_below(tmp_path) == before


def test_an_id_is_looked_up_near_first_and_several_matches_are_refused(space, global_file):
    for path in (global_file, "GEMINI.md", "a/GEMINI.md", "b/GEMINI.archive.md"):
        write(path, section("x"))
    write("a/GEMINI.md", section("x", "far"))
    assert texts(space.delete(fact_id("far"))) == ["far"]
    with pytest.raises(AmbiguousError, match=r"(?s)~/.gemini/GEMINI.md:2.* GEMINI.md:2"):
        space.delete(fact_id("x"))
    assert [m.scope for m in space.delete(fact_id("x"), in_="~/.gemini/GEMINI.md")] == ["global"]
    assert len(space.delete(fact_id("x"), everywhere=True)) == 3
    with pytest.raises(NotFoundError):
        space.delete(fact_id("x"))


def test_a_line_picks_one_of_two_equal_bullets(space):
    write("GEMINI.md", section("x", "y", "x"))
    space.delete(fact_id("x"), in_="GEMINI.md:4")
    assert read("GEMINI.md") == section("x", "y")


@pytest.mark.parametrize("typed", ["PNPM", "prefers pnpm", "face"])
def test_words_in_the_place_of_an_id_list_the_memories_that_have_them(cli, space, typed):
    space.add_many(["Prefers pnpm for the interface", "Other"])
    said = cli("delete", *typed.split(), code=1).stderr
    assert f"{fact_id('Prefers pnpm for the interface')}  Prefers" in said and "Other" not in said
    assert len(space.memories()) == 2
