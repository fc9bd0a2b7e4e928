"""The Markdown files beside a private file."""

import os
import shutil

import pytest

from tests.support import TOKEN, files_below, git, read, write
from tests.sync.machines import Machine, settle, tamper

TEXT = "Build it.\n\nTest it.\n\n- Ship it\n"


@pytest.fixture
def folders(a, b):
    """The private folders of both, once they have the same note."""
    folder = a.add("See [how to deploy](deploy.md)", scope="private").memory.file.parent
    write(folder / "deploy.md", TEXT)
    settle(a, b)
    return folder, b.memories()[0].file.parent


def test_notes_travel_also_from_a_folder_and_keep_their_line_endings(a, b, folders):
    here, there = folders
    write(here / "more/Café notes.md", "\ufeffOne\r\n")
    write(here / "data.txt", "stays"), write(here / ".inbox/draft.md", "stays")
    settle(a, b)
    write(there / "more/Café notes.md", "One\nTwo\n")
    settle(b, a)
    assert read(here / "more/Café notes.md") == "\ufeffOne\r\nTwo\r\n"
    assert sorted(os.listdir(there)) == ["MEMORY.md", "deploy.md", "more"]
    assert b.facts() == a.facts() and len(b.facts()) == 1 and b.check() == []
    assert "deploy.md" in str(b.clear(scope="private", dry_run=True).remaining)
    assert "Café notes.md" in str(b.clear(scope="private", dry_run=True).remaining)


def test_they_merge_as_prose_and_what_gives_way_is_saved(a, b, folders):
    here, there = (folder / "deploy.md" for folder in folders)
    write(here, TEXT.replace("Build", "Make").replace("Ship", "Send"))
    write(there, TEXT.replace("Build", "Bake"))
    a.sync()
    [saved] = b.sync().conflicts
    a.sync()
    assert read(here) == read(there) == "Bake it.\n\nTest it.\n\n- Send it\n"
    assert "Make it" in read(saved)


@pytest.mark.parametrize("edited", [False, True])
def test_a_deleted_note_goes_everywhere_unless_it_was_edited(a, b, folders, edited):
    here, there = (folder / "deploy.md" for folder in folders)
    here.unlink()
    if edited:
        write(there, TEXT + "More\n")
    assert [file.deleted for file in a.sync().went] == [True]
    settle(b, a)
    assert here.exists() == there.exists() == edited
    write(there, TEXT)
    settle(b, a)
    assert read(here) == TEXT


def test_a_repository_that_goes_back_neither_returns_nor_takes_a_note(a, b, folders, remote):
    backup = shutil.copytree(remote, remote.with_name("backup"))
    (folders[0] / "deploy.md").unlink()
    write(folders[0] / "new.md", "New\n")
    settle(a, b)
    shutil.rmtree(remote)
    backup.rename(remote)
    settle(b, a)
    assert [sorted(os.listdir(folder)) for folder in folders] == [["MEMORY.md", "new.md"]] * 2


def test_most_of_them_go_only_with_a_yes_and_a_lost_folder_comes_back(a, b, folders):
    here, there = folders
    write(here / "other.md", "Other\n")
    settle(a, b)
    (here / "other.md").unlink(), (here / "deploy.md").unlink()
    write(here / "new.md", "New\n"), write(here / "newer.md", "Newer\n")
    assert a.sync().needs_yes and a.sync().needs_yes and not b.sync().came
    shutil.rmtree(here)
    settle(a, b)
    assert sorted(os.listdir(here)) == sorted(os.listdir(there)) and len(os.listdir(here)) == 3


def test_a_folder_that_add_made_again_is_held_back(a, b, folders):
    shutil.rmtree(folders[0])
    a.add("new", scope="private")
    assert a.sync().needs_yes and not b.sync().came


def test_they_may_be_renamed_also_to_a_folder_of_that_name(a, b, folders):
    here, there = folders
    write(here / "other.md", "Other\n")
    settle(a, b)
    (here / "deploy.md").unlink()
    write(here / "deploy.md/how.md", TEXT), (here / "other.md").rename(here / "deploy.md/other.md")
    a.sync(), b.sync(), b.sync()
    assert sorted(os.listdir(there / "deploy.md")) == ["how.md", "other.md"]


def test_a_note_that_two_clones_have_goes_from_both(a, b, folders):
    Machine.clone(a.project.with_name("second"), "git@example.com:team/shop.git")
    a.project = a.project.with_name("second")
    copy = write(a.add("x", scope="private").memory.file.with_name("deploy.md"), TEXT)
    settle(a, b)
    (folders[1] / "deploy.md").unlink()
    settle(b, a)
    assert not any(path.exists() for path in (copy, *(f / "deploy.md" for f in folders)))


def test_a_new_machine_with_an_old_copy_does_not_bring_a_note_back(a, c, folders):
    write(c.add("x", scope="private").memory.file.with_name("deploy.md"), TEXT)
    (folders[0] / "deploy.md").unlink()
    settle(a, c)
    assert not (folders[0] / "deploy.md").exists()


def test_one_with_a_credential_is_held_back_alone(a, b, folders, remote):
    write(folders[0] / "deploy.md", f"{TEXT}Use {TOKEN}\n")
    a.add("goes", scope="private")
    [reason] = a.sync().held_back
    b.sync()
    assert "deploy.md:6 holds" in reason and "goes" in b.facts()
    assert TOKEN not in git(remote, "log", "-p")


def test_no_link_is_followed_and_no_name_leads_out(a, b, folders, remote, tmp_path):
    here, there = folders
    outside = write(tmp_path / "outside/diary.md", "Dear diary\n").parent
    os.symlink(outside / "diary.md", here / "link.md")
    os.symlink(outside, there / "more")
    write(here / "more/diary.md", "Overwritten\n")
    a.sync()

    def edit(work):
        [slot] = (work / "projects").iterdir()
        (
            write(slot / ".hidden/x.md", "x"),
            write(slot / "a\\..\\b.md", "x"),
            write(slot / "x.sh", "x"),
        )

    tamper(remote, edit)
    assert "is a link" in b.sync().held_back[0] and "link.md is not synced" in a.warnings[-1]
    assert list(files_below(outside).values()) == [b"Dear diary\n"]
    assert sorted(os.listdir(there)) == ["MEMORY.md", "deploy.md", "more"]
    assert "Dear" not in git(remote, "log", "-p")
