import os
import re
import shutil

import pytest

from gemmamem import FileError, Workspace
from gemmamem.markdown.entry import fact_id
from tests.support import HEADING, files_below, on_terminal, read, section, write


def test_a_deletion_does_not_turn_prose_into_a_heading(space):
    write("GEMINI.md", f"{HEADING}Intro\n- a\n---\n")
    space.delete(fact_id("a"))
    assert read("GEMINI.md") == f"{HEADING}Intro\n\n---\n"


def test_delete_leaves_no_copy_anywhere(space, home, global_file, tmp_path):
    write(global_file, section("MARKER", "stays"))
    write(global_file.with_name("GEMINI.archive.md"), section("MARKER"))
    live = {}
    for name in ("fine", "broken", "gone"):
        write(tmp_path / name / "GEMINI.md")
        live[name] = Workspace(tmp_path / name).refresh()
    write(tmp_path / "broken/GEMINI.md", b"\xff")
    shutil.rmtree(tmp_path / "gone")
    space.refresh()
    assert len(space.delete(fact_id("MARKER"))) == 2
    assert not any(b"marker" in data.lower() for data in files_below(home).values())
    assert "stays" in read(live["fine"])


def test_clear_asks_keeps_prose_and_names_what_remains(cli, space):
    file = space.add("MARKER", scope="private").memory.file
    space.add("MARKER too", scope="private", on_demand=True)
    write(file, "My prose\n\n" + read(file))
    write(file.with_name("notes.md"))
    assert "--yes" in cli("clear", "--scope", "private", code=1).stderr
    said = cli("clear", "--scope", "private", "--yes").stdout
    assert "notes.md" in said and "keeps its other text" in said
    assert read(file) == f"My prose\n\n{HEADING}"
    assert sorted(os.listdir(file.parent)) == ["MEMORY.md", "notes.md"]


def test_erasing_reaches_documents_that_are_stale_or_left_behind(
    space, home, global_file, tmp_path
):
    write(tmp_path / "old/GEMINI.md", section("MARKER one"))
    Workspace(tmp_path / "old").refresh()
    Workspace((tmp_path / "old").rename(tmp_path / "new")).delete(fact_id("MARKER one"))
    write(global_file, section("MARKER two"))
    space.refresh()
    write(global_file)
    space.clear(scope="global")
    assert not any(b"MARKER" in data for data in files_below(home).values())


def test_delete_fails_rather_than_leave_a_copy_in_an_unreadable_archive(space):
    write("GEMINI.md", section("a"))
    write("GEMINI.archive.md", section("a").encode() + b"\xe9")
    with pytest.raises(FileError, match="UTF-8"):
        space.delete(fact_id("a"))


@pytest.mark.parametrize("copied", [True, False])
def test_delete_reaches_a_global_file_that_is_no_longer_listed(space, home, copied):
    settings = write(home / ".gemini/settings.json", '{"context": {"fileName": "OLD.md"}}')
    space.add_many(["MARKER", "stays"])
    space.add("MARKER too", on_demand=True)
    write(settings, '{"context": {"fileName": "NEW.md"}}')
    space.add_many(["MARKER", "MARKER too"] if copied else ["other"])
    space.delete(fact_id("MARKER"), fact_id("MARKER too"))
    assert not [path for path, data in files_below(home).items() if b"MARKER" in data]
    assert "- stays" in read(home / ".gemini/OLD.md")
    assert "OLD.md is not listed" in space.clear(scope="global").remaining[-1]


@pytest.mark.parametrize(
    ("flags", "typed", "left"), [([], b"n\n", 1), ([], b"y\n", 0), (["--yes"], b"", 0)]
)
def test_on_a_terminal_delete_shows_the_text_and_asks(space, flags, typed, left):
    space.add("Likes tea")
    shown = on_terminal("delete", fact_id("Likes tea"), *flags, typed=typed)
    assert bool(re.search(r"(?s)Likes tea.*for good\?", shown)) == (not flags)
    assert len(space.memories()) == left
