import os
import shutil
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gemmamem import GemmamemError, NotFoundError, RefusedError, Workspace
from gemmamem.markdown.entry import fact_id
from tests.support import TOKEN, files_below, git, new_section, read, section, texts, write

SHAPES = [
    section("a", "b  <!-- 2026-01-01 10:00 #x -->", "c\n  - nested\n\n  more", "a"),
    "\ufeff# Me\r\n\r\n## Gemini Added Memories\r\n\r\n* a\r\n\r\n* b\r\n\r\n* c\r\n\r\n# End\r\n",
    "## Gemini Added Memories\n1. a\n2. b\n\n### Sub\nIntro\n\n+ c\n\n### Other\n- d",
    "Only prose",
]
WORDS = st.sampled_from("abcdefg")
STEPS = st.tuples(
    st.sampled_from("add edit pin move archive restore remove import".split()),
    WORDS,
    WORDS,
    st.sampled_from(["global", "project", "private"]),
)


def carry_out(space, action, word, other, scope):
    held = [m for m in space.memories(archived=action == "restore") if m.text[0] == word]
    if action == "add":
        space.add(word, scope=scope)
    elif action == "import":
        space.import_(write(space.path / "new.md", f"- {word}\n- {other}\n"), scope=scope)
    elif held:
        id, place = held[-1].id, f"{held[-1].file}:{held[-1].line}"
        options = {"edit": {"text": other}, "pin": {"pin": True}, "move": {"scope": scope}}
        method = getattr(space, "edit" if action == "pin" else action)
        method(id, in_=place, **options.get(action, {}))


def places(space):
    return space.memories() + space.memories(archived=True)


@settings(max_examples=60)
@given(st.sampled_from(SHAPES), st.sampled_from(SHAPES), st.lists(STEPS, min_size=3, max_size=10))
def test_undoing_all_in_reverse_gives_back_every_byte(home, tmp_path, mine, ours, steps):
    shutil.rmtree(home / ".gemini", ignore_errors=True)
    shutil.rmtree(tmp_path / "p", ignore_errors=True)
    write(home / ".gemini/gemmamem.toml", "limit = 3")
    files = {write(home / ".gemini/GEMINI.md", mine): mine, write("p/GEMINI.md", ours): ours}
    space = Workspace("p", on_warning=lambda _: None)
    before = places(space)
    for step in steps:
        try:
            carry_out(space, *step)
        except RefusedError as error:
            assert "saved already" in str(error)
    for _ in space.history(limit=0):
        space.undo()
    assert places(space) == before
    for file, text in files.items():
        assert read(file).rstrip("\n") == text.rstrip("\n")


@settings(max_examples=60)
@example(gone="ced", order=[0, 1, 2], spot=0)
@example(gone="ecd", order=[1, 0, 2], spot=0)
@given(st.permutations("abcde"), st.permutations(range(3)), st.integers(0, 2))
def test_undoing_old_changes_keeps_later_ones_and_hand_edits(home, tmp_path, gone, order, spot):
    shutil.rmtree(home / ".gemini", ignore_errors=True)
    file = write(tmp_path / "p/GEMINI.md", section(*"abcde"))
    space, numbers = Workspace("p"), []
    for word in gone[:3]:
        space.remove(fact_id(word))
        numbers.append(space.history()[0].change)
    lines = read(file).splitlines(keepends=True)
    lines.insert(1 + spot, "- by hand\n")
    write(file, "# Title\n\n" + "".join(lines))
    space.add("later", scope="project")
    for index in order:
        space.undo(numbers[index])
    now = texts(space.memories())
    assert [text for text in now if text != "by hand"] == [*"abcde", "later"]
    assert "by hand" in now and read(file).startswith("# Title\n\n")


def test_an_undo_is_a_change_and_can_itself_be_undone(space):
    space.add("a")
    space.add("b")
    undo = space.undo()
    assert (undo.action, undo.undoes, texts(undo.removed)) == ("undo", 2, ["b"])
    assert [change.undone for change in space.history()] == [False, True, False]
    with pytest.raises(RefusedError, match="undone already, by change 3"):
        space.undo(2)
    space.undo(3)
    assert texts(space.memories()) == ["a", "b"]
    assert [space.undo().undoes, space.undo().undoes] == [2, 1]
    with pytest.raises(NotFoundError, match="nothing to undo"):
        space.undo()


def test_what_has_changed_since_is_not_taken_out(space):
    space.add("a", scope="project")
    space.edit(fact_id("a"), "b")
    with pytest.raises(RefusedError, match=r"in change 2 \(edit by python\)"):
        space.undo(1)
    write("GEMINI.md", section("b, by hand"))
    with pytest.raises(RefusedError, match="by another program"):
        space.undo(2)
    assert read("GEMINI.md") == section("b, by hand")


def test_a_memory_that_was_added_again_does_not_come_twice(space):
    space.add("a")
    space.remove(fact_id("a"))
    space.add("a")
    with pytest.raises(RefusedError, match="Nothing was undone"):
        space.undo(2)
    assert texts(space.memories()) == ["a"] and len(space.history()) == 3


@pytest.mark.git
def test_a_file_that_the_change_made_in_the_project_goes_again(space):
    space.add("a", scope="project")
    space.archive(fact_id("a"))
    space.undo()
    space.undo()
    assert os.listdir() == [".git"]


def test_a_dry_run_shows_the_change_and_makes_none(space, global_file):
    space.add("a")
    assert texts(space.undo(dry_run=True).removed) == ["a"]
    assert "- a" in read(global_file) and len(space.history()) == 1


def test_with_no_number_another_projects_change_is_not_taken(space, tmp_path):
    space.add("here", scope="project")
    other = Workspace(write(tmp_path / "other/GEMINI.md").parent)
    other.add("there", scope="private")
    assert texts(space.undo().removed) == ["here"]
    assert texts(other.memories()) == ["there"]


def test_it_stops_at_a_change_that_it_has_just_noticed(cli, space, global_file):
    space.add("ours")
    write(global_file, read(global_file) + "- theirs\n")
    said = cli("undo", code=1).stderr
    assert "outside" in said and "+ " + fact_id("theirs") in said and "undo CHANGE" in said
    assert texts(space.memories()) == ["ours", "theirs"]
    assert texts(space.undo().removed) == ["theirs"]


@pytest.mark.parametrize("left", ["New rules\n", None])
def test_an_overwritten_file_gets_its_memories_back_but_for_a_credential(
    space, global_file, warnings, left
):
    bullets = "* a <!-- 2026-01-01 10:00 pinned -->\n* b\n  - nested\n"
    write(global_file, f"Rules\n\n## Gemini Added Memories\n{bullets}* key {TOKEN}\n")
    space.history()
    write(global_file, left) if left else global_file.unlink()
    space.undo(space.history()[0].change)
    assert read(global_file) == ("New rules\n\n" if left else "") + new_section() + bullets
    assert "keeps no credential" in warnings[0]


def test_what_history_does_not_keep_cannot_be_undone(space, warnings):
    space.add(f"key {TOKEN}", allow_secret=True)
    space.edit(fact_id(f"key {TOKEN}"), "The key is in the vault")
    assert "cannot be undone" in warnings[-1]
    space.move(fact_id("The key is in the vault"), user="ana")
    space.delete(space.add("x").memory.id)
    for change, cause in zip(space.history(), ["for good", "users'", "credential"], strict=False):
        with pytest.raises(GemmamemError, match=cause):
            space.undo(change.change)


def test_an_empty_file_that_was_there_before_stays(space):
    file = write(space.path / "api/GEMINI.md")
    space.add("a", target=file)
    space.undo()
    assert read(file) == ""


def test_a_folder_that_is_gone_is_not_made_again(space):
    space.add("a", target=write(space.path / "api/GEMINI.md"))
    shutil.rmtree("api")
    with pytest.raises(RefusedError, match="api, which is gone"):
        space.undo()
    assert not os.path.exists("api")


@pytest.mark.parametrize(("changed_from", "undone_from"), [(".", "."), (".", "api"), ("api", ".")])
def test_with_no_repository_a_change_is_undone_from_either_folder(
    tmp_path, changed_from, undone_from
):
    file = write(tmp_path / "plain/api/GEMINI.md")
    Workspace(tmp_path / "plain" / changed_from).add("a", target=file.resolve())
    Workspace(tmp_path / "plain" / undone_from).undo()
    assert read(file) == ""


def test_a_nested_repositorys_change_is_not_taken(space, repo):
    (repo / "inner/.git").mkdir(parents=True)
    space.add("outer", scope="project")
    space.add("inner", target=write(repo / "inner/GEMINI.md"))
    assert texts(space.undo().removed) == ["outer"]


def test_an_edit_that_brings_in_a_credential_says_that_it_cannot_be_undone(space, warnings):
    space.edit(space.add("a").memory.id, f"key {TOKEN}", allow_secret=True)
    assert "cannot be undone" in warnings[-1]


def test_what_undo_would_take_for_a_credential_is_not_removed(space):
    id = space.add("History prints [credential withheld] for a key").memory.id
    with pytest.raises(RefusedError, match="could not be brought back"):
        space.remove(id)


def test_undoing_the_first_archiving_leaves_no_archive(space, global_file):
    space.archive(space.add("a").memory.id)
    space.undo()
    assert not global_file.with_name("GEMINI.archive.md").exists()


def test_remove_names_its_own_change(cli, space):
    space.add_many(["a", "b"])
    command = cli("remove", fact_id("a")).stderr.split("gemmamem ")[1].split()
    space.add("later")
    cli(*command)
    assert texts(space.memories()) == ["a", "b", "later"]


@pytest.mark.parametrize("scope", ["global", "private", "project"])
@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_after_the_home_has_moved_undo_changes_the_present_files(home, monkeypatch, scope, carry):
    (home / "shop").mkdir()
    space = Workspace(home / "shop", on_warning=lambda _: None)
    space.add_many(["a", "b"], scope=scope)
    space.remove(fact_id("a"))
    file = space.memories()[0].file
    new = Path(carry(home, home.with_name("renamed")))
    left = files_below(home)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(new))
    Workspace(new / "shop", on_warning=lambda _: None).undo(2)
    assert "- a <" in read(new / file.relative_to(home)) and files_below(home) == left


@pytest.mark.parametrize("gone", ["a", "b", "c", "ab", "bc", "ac", "abc"])
@pytest.mark.parametrize("below", ["", "\n## Next\n"])
def test_a_removal_leaves_no_doubled_blank_line_and_undo_brings_it_back(space, gone, below):
    def loose(words):
        return "\n".join([section(), *(f"- {word}\n" for word in words)]) + below

    write("GEMINI.md", loose("abc"))
    space.remove(*map(fact_id, gone))
    assert read("GEMINI.md") == loose(word for word in "abc" if word not in gone)
    space.undo()
    assert read("GEMINI.md") == loose("abc")


@pytest.mark.git
def test_history_follows_a_checkout_and_not_its_path(space, repo, tmp_path):
    space.add("Client is Acme", scope="project")
    space.add("Likes tea")
    space.remove(fact_id("Client is Acme"))
    moved = Workspace(repo.rename(tmp_path / "moved"))
    git(tmp_path, "init", "-q", repo)
    with pytest.raises(RefusedError, match="another project"):
        space.undo(3)
    assert [change.change for change in space.history()] == [2]
    moved.undo()
    assert texts(moved.memories()) == ["Likes tea", "Client is Acme"]
