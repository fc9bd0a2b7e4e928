import pytest

from gemmamem import FileError, NotFoundError, RefusedError, Workspace
from gemmamem.markdown.entry import fact_id
from tests.support import files_below, read, section, texts, write


def holders(tmp_path, word):
    return [path.name for path, data in files_below(tmp_path).items() if word.encode() in data]


@pytest.fixture
def reworded(space, global_file):
    """A memory with two earlier wordings, one of them changed by hand, and copies everywhere."""
    space.add("unrelated")
    space.add("The mascot is a quokka")
    space.edit(fact_id("The mascot is a quokka"), "The mascot is a wombat")
    write(global_file, read(global_file).replace("wombat", "numbat"))
    space.refresh()
    space.recall("mascot")
    space.move(fact_id("The mascot is a numbat"), scope="project")
    return fact_id("The mascot is a numbat")


@pytest.mark.parametrize("removed", [False, True])
def test_delete_leaves_no_wording_in_any_file(space, home, tmp_path, reworded, removed):
    if removed:
        space.remove(reworded)
    log = home / ".gemini/gemmamem/history/changes.log"
    write(log, log.read_bytes() + b"damaged: The mascot\n")
    assert texts(space.delete(reworded)) == ["The mascot is a numbat"]
    assert holders(tmp_path, "mascot") == []
    erasure, kept = space.history()
    assert (erasure.action, erasure.erased, erasure.removed) == ("delete", 1, [])
    assert texts(kept.added) == ["unrelated"]


def test_an_earlier_wording_is_refused_naming_the_present_one(space, reworded):
    with pytest.raises(RefusedError, match=f"earlier wording of {reworded}"):
        space.delete(fact_id("The mascot is a quokka"))
    assert [c.action for c in space.history(reworded[:4])] == ["move", "edit", "edit", "add"]


def test_a_memory_that_another_program_took_out_is_erased_from_the_baseline(
    space, global_file, tmp_path
):
    space.add("quokka")
    write(global_file, section())
    space.delete(fact_id("quokka"))
    assert holders(tmp_path, "quokka") == []


def test_the_rest_of_a_change_can_still_be_undone(space):
    space.add_many(["a", "b"])
    space.delete(fact_id("a"))
    space.undo(1)
    assert space.memories() == []


def test_clear_erases_all_history_of_its_files_and_no_other(space, global_file, tmp_path):
    space.add("team", scope="project")
    space.remove(space.add("quokka gone").memory.id)
    space.move(space.add("quokka moved", scope="private").memory.id, scope="global")
    space.remove(fact_id("quokka moved"))
    global_file.unlink()
    space.clear(scope="global")
    assert holders(tmp_path, "quokka") == []
    assert [texts(change.added) for change in space.history()] == [["team"]]


def test_a_users_delete_reaches_only_the_history_that_their_memory_had(space, tmp_path):
    space.add("Likes tea")
    space.delete(space.add("Likes tea", user="ana").memory.id, user="ana")
    assert len(space.history()) == 1
    space.move(fact_id("Likes tea"), user="ana")
    space.clear(user="ana")
    assert holders(tmp_path, "Likes tea") == []


@pytest.mark.parametrize("removed", [False, True])
def test_a_wording_changed_by_hand_in_a_project_is_erased_too(space, tmp_path, removed):
    space.add_many(["The mascot is a quokka", "Deploys on Fridays"], scope="project")
    write("GEMINI.md", read("GEMINI.md").replace("quokka", "wombat").replace("Fri", "Mon"))
    if removed:
        space.remove(fact_id("The mascot is a wombat"))
    space.delete(fact_id("The mascot is a wombat"))
    assert holders(tmp_path, "mascot") == []
    assert texts(space.history()[-1].added) == ["Deploys on Fridays"]


def test_a_memory_that_still_stands_is_not_reported_as_deleted(space, global_file):
    id = space.add("quokka").memory.id
    write(global_file, "\n" + read(global_file))
    with pytest.raises(NotFoundError):
        space.delete(id, in_=f"{global_file}:2")
    write(global_file, global_file.read_bytes() + b"\xff")
    with pytest.raises(FileError, match="UTF-8"):
        space.delete(id)


def test_deleting_what_went_to_a_user_says_that_their_copy_stays(space, warnings):
    space.move(space.add("quokka").memory.id, user="ana")
    space.delete(fact_id("quokka"))
    assert "A copy there stays" in warnings[-1]


@pytest.mark.parametrize(("scope", "file"), [("project", "."), ("directory", "api")])
def test_clear_erases_the_history_of_a_projects_file_that_is_gone(
    space, repo, tmp_path, scope, file
):
    Workspace(write(tmp_path / "other/GEMINI.md").parent).add("wombat", scope="project")
    path = write(repo / file / "GEMINI.md")
    space.add("quokka", target=path)
    path.unlink()
    space.clear(scope=scope)
    assert holders(tmp_path, "quokka") == [] and "changes.log" in holders(tmp_path, "wombat")


@pytest.mark.parametrize("added_from", [".", "api"])
def test_with_no_repository_clear_erases_the_history_of_a_folders_file(tmp_path, added_from):
    plain = tmp_path.resolve() / "plain"
    path = write(plain / "api/GEMINI.md")
    added = Workspace(plain / added_from).add("quokka", target=path)
    assert added.memory.scope == ("directory" if added_from == "." else "project")
    path.unlink()
    Workspace(plain).clear(scope="directory")
    assert holders(tmp_path, "quokka") == []


def test_clear_erases_a_files_history_under_its_other_name(space, home, global_file, tmp_path):
    linked = write(home / "dotfiles/GEMINI.md", section("a"))
    global_file.parent.mkdir()
    global_file.symlink_to(linked)
    dotfiles = Workspace(linked.parent)
    dotfiles.add("quokka", scope="project")
    dotfiles.undo()
    space.clear(scope="global")
    assert holders(tmp_path, "quokka") == []


def test_delete_spares_another_projects_history_of_the_same_words(space, tmp_path):
    (tmp_path / "other").mkdir()
    other = Workspace(tmp_path / "other")
    for scope in ("project", "private"):
        other.add("Uses pnpm", scope=scope)
        other.remove(fact_id("Uses pnpm"))
    space.add("Uses pnpm", scope="project")
    space.delete(fact_id("Uses pnpm"))
    other.undo(2), other.undo(4)
    assert [memory.scope for memory in other.memories()] == ["project", "private"]


def test_delete_follows_a_memory_back_into_the_project_that_it_came_from(space, home, tmp_path):
    (tmp_path / "other").mkdir()
    other = Workspace(tmp_path / "other")
    other.add("The mascot is a quokka", scope="project")
    other.edit(fact_id("The mascot is a quokka"), "The mascot is a wombat")
    other.move(fact_id("The mascot is a wombat"), scope="global")
    space.delete(fact_id("The mascot is a wombat"))
    assert not [path for path, data in files_below(home).items() if b"mascot" in data]
