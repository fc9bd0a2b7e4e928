import json
import os
import zlib

import pytest

from gemmamem import FileError, RefusedError, Workspace
from gemmamem.disk import writing
from gemmamem.history.losses import take_unreported
from gemmamem.project.project import Project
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
        return [texts(loss.memories) for loss in take_unreported(Project(repo, print))]

    assert losses(*"abcdefgh", "Ships every Friday noon <!-- pinned -->") == []
    assert losses(*"abcdef", "Ships every Monday noon <!-- pinned -->") == []
    write("GEMINI.md", section("e", "f", "Ships every Monday noon"))
    assert losses(*"abcd") == []
    assert losses("a") == [["b", "c", "d"]]
    assert losses("a") == []


@pytest.mark.parametrize("gap", ["\n  ", " <!-- pinned -->\r\n  ", "  ", "\t"])
def test_a_credential_parted_from_its_lead_in_stays_out_too(space, home, global_file, gap):
    write(global_file, section("a", f"The password is{gap}Xk29fj3Lq0Zp81"))
    id = space.memories()[1].id
    space.archive(id)
    with pytest.raises(RefusedError, match="credential"):
        space.remove(id)
    assert not any(b"Xk29" in data for data in files_below(home / ".gemini/gemmamem").values())
    space.delete(id)
    assert not any(b"password" in data for data in files_below(home / ".gemini").values())


def test_a_change_to_a_linked_global_file_shows_in_every_project(home, global_file, space):
    linked = write(home / "dotfiles/GEMINI.md", section("a"))
    global_file.parent.mkdir()
    os.symlink(linked, global_file)
    Workspace(linked.parent).add("b", scope="project")
    assert texts(space.history()[0].added) == ["b"]


def test_a_history_that_cannot_be_written_can_be_read(space, global_file, warnings, monkeypatch):
    def refuse(path, *_, **__):
        raise FileError(path, "cannot be written: Read-only file system.")

    space.add("a")
    write(global_file, "Prose\n\n" + read(global_file))
    monkeypatch.setattr(writing, "overwrite", refuse)
    assert len(space.history()) == 1 and "Read-only" in warnings[0]


def test_turning_history_off_erases_only_our_files_behind_a_link(space, home, monkeypatch):
    theirs = write(home / "vault/notes.txt")
    (home / ".gemini/gemmamem").mkdir(parents=True)
    os.symlink(theirs.parent, home / ".gemini/gemmamem/history")
    id = space.add("a").memory.id
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", "0")
    space.remove(id)
    assert os.listdir(theirs.parent) == ["notes.txt"]


def test_a_short_password_after_a_line_break_stays_out_of_history(space, global_file, home):
    write(global_file, section("The staging database password is\n  Xk9mQ2pL7"))
    space.add("Likes tea")
    assert not any(b"Xk9mQ2pL7" in d for d in files_below(home / ".gemini/gemmamem").values())


def test_a_baseline_from_weaker_rules_is_cleaned_and_shows_no_edit(space, global_file, home):
    write(global_file, section("Run mysql -u root -pHx7kd92mq"))
    space.history()
    [baseline] = home.rglob("*.baseline")
    header, text = json.loads(read(baseline).partition("\n")[0]), global_file.read_bytes()
    del header["rules"]
    write(baseline, json.dumps(header | {"crc": zlib.crc32(text)}).encode() + b"\n" + text)
    assert space.history() == [] and "Hx7kd92mq" not in read(baseline)
