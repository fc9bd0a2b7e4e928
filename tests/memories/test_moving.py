import pytest

from gemmamem import FileError, RefusedError
from gemmamem.markdown.entry import fact_id
from tests.memories.samples import FILE, HAND, MULTI, TWO
from tests.support import TOKEN, new_section, read, section, write


def test_a_move_keeps_the_lines_and_the_stamp(space, global_file):
    write("GEMINI.md", FILE)
    space.move(TWO, scope="global")
    assert read(global_file) == new_section("Two lines <!-- 2026/1/2 by me -->\n    - and a child")
    assert read("GEMINI.md") == FILE.replace(MULTI, "")


def test_a_move_from_a_read_only_file_changes_nothing(space, global_file):
    write("GEMINI.md", FILE).chmod(0o444)
    with pytest.raises(FileError, match="read-only"):
        space.move(HAND, scope="global")
    assert not global_file.exists()


def test_a_move_onto_a_duplicate_hands_over_the_stamp(space, global_file):
    write(global_file, section("a <!-- 2026-01-01 10:00 #x pinned -->"))
    write("GEMINI.md", section("A."))
    space.move(fact_id("a"), in_=global_file, scope="project")
    assert read("GEMINI.md") == section("A. <!-- 2026-01-01 10:00 #x pinned -->")


@pytest.mark.parametrize("source", ["global", "sub/GEMINI.md"])
def test_an_interrupted_move_is_finished_by_running_it_again(space, global_file, source):
    left = write(global_file if source == "global" else source, section("a"))
    write("GEMINI.md", section("a"))
    for _ in range(2):
        space.move(fact_id("a"), scope="project")
    assert (read(left), read("GEMINI.md")) == (section(), section("a"))


def test_a_typed_credential_is_not_moved_into_the_project(space, global_file):
    write(global_file, section(TOKEN))
    with pytest.raises(RefusedError, match="may be committed"):
        space.move(fact_id(TOKEN), scope="project")
    assert space.move(fact_id(TOKEN), scope="private")


@pytest.mark.parametrize(
    ("held", "arriving", "expires", "cues"),
    [
        ("<!-- 2020-01-01 until:2020-02-01 cues:a -->", "", None, ["a"]),
        ("<!-- 2020-01-01 cues:a -->", "<!-- pinned -->", None, ["a"]),
        ("", "<!-- 2020-01-01 until:2999-01-01 cues:b -->", None, ["b"]),
        (
            "<!-- 2020-01-01 until:2999-01-01 cues:a -->",
            "<!-- 2021-01-01 until:2998-01-01 cues:b -->",
            "2999-01-01",
            ["b", "a"],
        ),
    ],
)
def test_joined_copies_keep_all_cues_and_the_longer_life(
    space, global_file, held, arriving, expires, cues
):
    write("GEMINI.md", section(f"Likes tea {held}"))
    write(global_file, section(f"Likes tea {arriving}"))
    space.move(fact_id("Likes tea"), scope="project")
    [memory] = space.memories()
    assert (memory.text, memory.expires, list(memory.cues)) == ("Likes tea", expires, cues)


def test_a_credential_in_a_stamp_is_not_moved_to_the_team(space, global_file):
    write(global_file, section(f"Has a bot <!-- 2026-01-01 10:00 {TOKEN} -->"))
    with pytest.raises(RefusedError, match="GitHub token"):
        space.move(fact_id("Has a bot"), scope="project")
