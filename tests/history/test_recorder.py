import os

from gemmamem import Workspace
from gemmamem.history.losses import untold
from gemmamem.places.project import Project
from tests.support import TOKEN, files_below, read, section, texts, write


def test_the_first_sight_is_no_change_and_a_later_edit_is_one_by_outside(space, global_file):
    write(global_file, section("a", "b"))
    write("GEMINI.md", section("ours"))
    assert space.history() == []
    write(global_file, "Prose\r\n\r\n## Gemini Added Memories\r\n* b\r\n* c\r\n")
    write("GEMINI.md", section("git knows"))
    space.add("d")
    ours, theirs = space.history()
    assert (theirs.actor, texts(theirs.removed), texts(theirs.added)) == ("outside", ["a"], ["c"])
    assert (ours.actor, texts(ours.added)) == ("python", ["d"])


def test_the_private_file_is_watched_too(space):
    file = space.add("a", scope="private").memory.file
    write(file, "- b\n")
    assert texts(space.history()[0].removed) == ["a"]


def test_a_file_that_cannot_be_read_has_not_lost_its_memories(space, global_file):
    space.add("a")
    write(global_file, b"\xff")
    assert len(space.history()) == 1


def test_our_write_under_another_name_is_not_blamed_on_another_program(home, global_file):
    linked = write(home / "dotfiles/GEMINI.md", section("a"))
    global_file.parent.mkdir()
    os.symlink(linked, global_file)
    space = Workspace(linked.parent)
    space.history()
    space.add("b", scope="project")
    assert [change.actor for change in space.history()] == ["python"]


def test_no_credential_reaches_the_history(space, home, global_file):
    write(global_file, f"Prose with {TOKEN}\n\n" + section(f"typed {TOKEN}"))
    space.archive(space.add(f"allowed {TOKEN}", allow_secret=True).memory.id)
    write(global_file, read(global_file) + f"- later {TOKEN}\n")
    assert texts(space.history()[0].added) == ["later [credential withheld]"]
    assert not any(TOKEN.encode() in d for d in files_below(home / ".gemini/gemmamem").values())


def test_only_memories_that_really_vanished_are_a_loss(repo, global_file):
    def losses(*bullets):
        write(global_file, section(*bullets))
        return [texts(loss.memories) for loss in untold(Project(repo, print))]

    assert losses(*"abcdefgh", "Ships every Friday noon <!-- pinned -->") == []
    assert losses(*"abcdef", "Ships every Monday noon <!-- pinned -->") == []
    write("GEMINI.md", section("e", "f", "Ships every Monday noon"))
    assert losses(*"abcd") == []
    assert losses("a") == [["b", "c", "d"]]
    assert losses("a") == []
