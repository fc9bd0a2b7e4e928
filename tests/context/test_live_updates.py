import json
import os
import shutil

import pytest

from gemmamem import FileError, Workspace
from gemmamem.markdown.entry import fact_id
from gemmamem.markdown.markers import BEGIN, END
from tests.support import commit, read, section, write


def test_a_saved_memory_updates_every_live_document_that_it_concerns(space, repo, tmp_path):
    write(tmp_path / "other/GEMINI.md", "other")
    mine, other = space.refresh(), Workspace(tmp_path / "other").refresh()
    os.mkdir("new")
    space.add("everywhere")
    space.add("only here", for_="new", create=True)
    space.add("privately", scope="private")
    assert all(word in read(mine) for word in ("everywhere", "only here", "privately"))
    assert "everywhere" in read(other) and "only here" not in read(other)


def test_a_failed_update_does_not_fail_the_save(space, warnings):
    write("GEMINI.md")
    space.refresh()
    write("GEMINI.md", b"\xff")
    assert space.add("x").status == "added"
    assert "was not updated" in warnings[0]


@pytest.fixture
def data(home):
    return home / ".gemini/gemmamem"


@pytest.fixture
def other(tmp_path, global_file):
    write(global_file, section("MARKER", "stays"))
    return Workspace(write(tmp_path / "other/GEMINI.md", section("theirs")).parent)


def remove_caches(data, how="context"):
    if how == "context":
        shutil.rmtree(data / "context")
    for path in data.glob("context/*/refresh.json"):
        path.unlink()


@pytest.mark.parametrize("gone", ["refresh.json", "context"])
@pytest.mark.parametrize("here", [True, False])
@pytest.mark.parametrize("how", ["delete", "remove"])
def test_an_output_follows_without_the_caches(space, other, data, tmp_path, gone, here, how):
    output = other.refresh(output=tmp_path / "out.md")
    remove_caches(data, gone)
    getattr(other if here else space, how)(fact_id("MARKER"))
    assert "MARKER" not in read(output) and "- stays" in read(output) and "theirs" in read(output)


def test_another_projects_default_document_follows_without_its_cache(space, other, data):
    document = other.refresh()
    remove_caches(data, "refresh.json")
    space.add("new")
    assert "- new" in read(document)


def test_a_refresh_without_the_cache_forgets_no_output(other, data, tmp_path):
    output = other.refresh(output=tmp_path / "out.md")
    remove_caches(data)
    other.refresh()
    other.clear(scope="global")
    assert "MARKER" not in read(output)


@pytest.mark.parametrize("first", ["add", "refresh"])
def test_the_outputs_that_0_2_0_listed_in_its_cache_are_taken_over(
    space, other, data, tmp_path, first
):
    output = other.refresh(output=tmp_path / "out.md")
    [cache] = data.glob("context/*/refresh.json")
    write(cache, json.dumps(json.loads(read(cache)) | {"documents": [str(output)]}))
    (data / "live-documents.json").unlink()
    if first == "add":
        space.add("unrelated", scope="project")
    else:
        other.refresh()
    assert json.loads(read(data / "live-documents.json"))["format"] == 1
    remove_caches(data)
    space.delete(fact_id("MARKER"))
    assert "MARKER" not in read(output) and "- stays" in read(output)


def test_the_output_of_a_project_that_is_gone_is_emptied(space, other, data, tmp_path):
    write(tmp_path / "out.md", "Mine\n")
    output = other.refresh(output=tmp_path / "out.md")
    shutil.rmtree(other.root)
    remove_caches(data)
    space.delete(fact_id("MARKER"))
    assert read(output) == f"Mine\n\n{BEGIN}\n\n{END}\n"


def test_an_output_behind_a_link_is_emptied_too(space, other, tmp_path):
    os.symlink("target.md", tmp_path / "link.md")
    other.refresh(output=tmp_path / "link.md")
    shutil.rmtree(other.root)
    space.delete(fact_id("MARKER"))
    assert read(tmp_path / "target.md") == f"{BEGIN}\n\n{END}\n"


def test_an_output_that_moved_with_its_project_is_reached(other, tmp_path):
    other.refresh(output="out.md")
    moved = other.root.rename(tmp_path / "moved")
    Workspace(moved).delete(fact_id("MARKER"))
    assert "MARKER" not in read(moved / "out.md") and "- stays" in read(moved / "out.md")


def test_a_tracked_file_is_not_taken_for_the_output_of_a_project_that_is_gone(space, other, repo):
    other.refresh(output="AGENTS.md")
    shutil.rmtree(other.root)
    write("AGENTS.md", ours := f"{BEGIN}\n\nTeam\n\n{END}\n")
    commit(repo)
    space.delete(fact_id("MARKER"))
    assert read("AGENTS.md") == ours


def test_an_output_that_moved_with_the_home_is_reached(other, home, tmp_path, monkeypatch):
    other.refresh(output=home / "out.md")
    moved = home.rename(tmp_path / "new-home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(moved))
    Workspace(other.root).delete(fact_id("MARKER"))
    assert "MARKER" not in read(moved / "out.md") and "- stays" in read(moved / "out.md")


def test_an_output_belongs_to_the_project_that_wrote_it_last(space, other, tmp_path):
    output = other.refresh(output=tmp_path / "out.md")
    space.refresh(output=output)
    space.delete(fact_id("MARKER"))
    assert "- stays" in read(output) and "theirs" not in read(output)


def test_a_document_that_cannot_be_written_keeps_no_other_stale(space, tmp_path, warnings):
    first, second = (space.refresh(output=tmp_path / name) for name in ("a.md", "b.md"))
    write(first, b"\xff")
    space.add("new")
    assert "- new" in read(second) and "was not updated" in warnings[0]


def test_a_list_of_a_later_release_stays_and_makes_delete_fail(space, other, data, warnings):
    file = write(data / "live-documents.json", '{"format": 2}')
    space.add("new")
    assert "Upgrade gemmamem" in warnings[0]
    with pytest.raises(FileError, match="A live document may still hold the text"):
        space.delete(fact_id("MARKER"))
    assert read(file) == '{"format": 2}'


def test_a_damaged_list_is_named_and_begun_again(space, data, warnings):
    write(data / "live-documents.json", "[")
    space.refresh()
    assert "is damaged" in warnings[0]
    assert list(json.loads(read(data / "live-documents.json"))["projects"]) == [str(space.root)]
