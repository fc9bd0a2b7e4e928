from tests.support import on_terminal, read, section, write


def test_review_steps_through_the_automatic_memories(cli, repo, global_file):
    write(
        global_file,
        section(*(f"{word} <!-- auto -->" for word in ("one", "two", "three", "four", "five"))),
    )
    assert "needs a terminal" in cli("review").stderr
    on_terminal("review", typed=b"k\ne\nmove\nd\n\n", VISUAL="sed -i s/two/2/")
    assert read(global_file) == section("one", "2", "five <!-- auto -->")
    assert read("GEMINI.md") == section("three")
