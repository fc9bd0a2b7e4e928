from tests.extraction.samples import chat
from tests.support import new_section, on_terminal, read, section, write


def test_review_steps_through_the_automatic_memories(cli, repo, global_file):
    write(
        global_file,
        section(*(f"{word} <!-- auto -->" for word in ("one", "two", "three", "four", "five"))),
    )
    assert "needs a terminal" in cli("review").stderr
    on_terminal("review", typed=b"k\ne\nmove\nd\n\n", VISUAL="sed -i s/two/2/")
    assert read(global_file) == section("one", "2", "five <!-- auto -->")
    assert read("GEMINI.md") == new_section("three")


def test_an_outdated_memory_is_shown_with_its_cause_and_one_key_removes_it(
    cli, repo, model, global_file
):
    write(global_file, section("I live in Lyon", "I drive a Volvo"))
    model.propose("I live in Nantes")
    extracted = cli("extract", chat("I live in Nantes. Forget that I drive a Volvo."))
    assert extracted.stdout.count("May be outdated") == 2 and "gemmamem review" in extracted.stderr
    endings = ["I live in Lyon", "I live in Nantes", "a Volvo", "taken back in a chat.", "Nantes"]
    for line, ending in zip(cli("review").stdout.splitlines(), endings, strict=True):
        assert line.endswith(ending)
    on_terminal("review", typed=b"r\nk\nq\n")
    assert "Lyon" not in read(global_file) and "Volvo" in read(global_file)
    assert "outdated" not in cli("review").stdout
