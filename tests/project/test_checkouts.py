"""Which checkouts share private memories."""

import os
import re
import shlex
import shutil

import pytest

from tests.rigs.checkouts import (
    as_format_1,
    begin,
    clone,
    commit,
    make,
    move_to_another_disk,
    set_origin,
    url,
)
from tests.support import git, texts, write

with_and_without_remotes = pytest.mark.parametrize("remote", [True, False])


@pytest.fixture
def save(at):
    return lambda top, **options: at(top).add(f"of {top.name}", scope="private", **options).memory


@pytest.fixture
def given(at):
    """The names of the checkouts whose memories apply in one."""
    return lambda top: sorted(text.removeprefix("of ") for text in texts(at(top).memories()))


@pytest.fixture
def starter(tmp_path):
    return make(tmp_path.resolve() / "starter", "starter")


@pytest.fixture
def take_copy(cli):
    def run(top, warning):
        for command in re.findall("`gemmamem (.*?)`", warning):
            cli("-C", top, *shlex.split(command))

    return run


@with_and_without_remotes
def test_projects_from_one_starter_share_nothing(starter, save, given, warnings, remote):
    tops = [starter, *(begin(starter, name, remote=remote) for name in ("bakery", "dentist"))]
    for top in tops:
        save(top)
    assert [given(top) for top in tops] == [["starter"], ["bakery"], ["dentist"]]
    assert warnings == []


def test_a_fork_and_a_second_remote_in_common_do_not_count(starter, save, given):
    forks = [begin(starter, name) for name in ("ana", "bo")]
    for fork in forks:
        git(fork, "remote", "add", "upstream", url("starter"))
    for top in (starter, *forks):
        save(top)
    assert [given(top) for top in (starter, *forks)] == [["starter"], ["ana"], ["bo"]]


@with_and_without_remotes
def test_a_librarys_branch_does_not_count_even_if_the_library_is_gone(
    tmp_path, save, given, remote
):
    library, app = (make(tmp_path / name, name, remote=remote) for name in ("library", "app"))
    save(library)
    git(app, "fetch", "-q", library, "main:library")
    assert given(app) == []
    other = make(tmp_path / "other", "other", remote=remote)
    git(other, "fetch", "-q", library, "main:library")
    shutil.rmtree(library)
    assert given(other) == []


def test_the_only_remote_is_the_main_one_under_any_name(starter, save, given):
    other = make(starter.with_name("other"), "other", remote=False)
    git(other, "remote", "add", "github", "git@example.com:team/starter")
    save(starter)
    assert given(other) == ["starter"]


@with_and_without_remotes
@pytest.mark.parametrize("spelling", ["{}", "{}/.git", "file://{}", "../app", "../linked"])
def test_a_remote_that_is_a_checkout_stands_for_it(tmp_path, save, given, remote, spelling):
    app = make(tmp_path.resolve() / "app", "app", remote=remote)
    git(app, "worktree", "add", "-q", "../linked")
    second = clone(app, "second")
    git(second, "remote", "set-url", "origin", spelling.format(app))
    tops = [app, second, clone(second, "third")]
    for top in tops:
        save(top)
    assert [given(top) for top in tops] == [["app", "second", "third"]] * 3


def test_two_checkouts_that_are_each_others_remote_share(tmp_path, save, given):
    app = make(tmp_path.resolve() / "app", "app", remote=False)
    second = clone(app, "second")
    git(app, "remote", "add", "second", second)
    save(app), save(second)
    assert given(app) == given(second) == ["app", "second"]


def test_a_repository_that_takes_the_path_of_a_clones_source_is_not_that_source(
    starter, save, given
):
    second = clone(starter, "second")
    save(second)
    shutil.rmtree(starter)
    save(make(starter, "unrelated"))
    assert (given(starter), given(second)) == (["starter"], ["second"])


@pytest.mark.parametrize("origin", ["bakery", None])
def test_a_clone_takes_only_its_own_along_when_its_origin_changes(starter, save, given, origin):
    bakery = clone(starter, "bakery")
    save(starter), save(bakery)
    assert given(bakery) == ["bakery", "starter"]
    set_origin(bakery, origin)
    # No command has run in the bakery since.
    assert given(clone(starter, "dentist")) == given(starter) == ["starter"]
    assert given(bakery) == ["bakery"]


def test_a_clone_gets_what_was_saved_before_the_first_had_a_remote(tmp_path, save, given):
    app = make(tmp_path.resolve() / "app", "app", remote=False)
    save(app)
    git(app, "remote", "add", "origin", url("app"))
    assert given(set_origin(clone(app, "second"), "app")) == ["app"]


@pytest.mark.parametrize("bare", [False, True])
def test_worktrees_share_whatever_their_branch(tmp_path, save, given, warnings, bare):
    main = make(tmp_path.resolve() / "app", "app", remote=False)
    if bare:
        git(main.parent, "clone", "-q", "--bare", main, "app.git")
        main = main.with_name("app.git")
    one, two = main.with_name("one"), main.with_name("two")
    for top in (one, two):
        git(main, "worktree", "add", "-q", top)
    git(two, "checkout", "-q", "--orphan", "pages")
    commit(two, "Pages")
    assert save(one).file == save(two).file
    assert (given(one), given(two), warnings) == (["one", "two"], ["one", "two"], [])


@with_and_without_remotes
@pytest.mark.parametrize("name", ["bakery", "dentist"])
@pytest.mark.parametrize("own_commit", [True, False])
def test_a_new_clone_of_the_starter_gets_nothing_of_a_deleted_project(
    starter, save, given, remote, name, own_commit
):
    bakery = set_origin(clone(starter, "bakery"), remote and "bakery")
    if own_commit:
        commit(bakery, "Bakery")
    save(bakery)
    shutil.rmtree(bakery)
    assert given(set_origin(clone(starter, name), remote and "dentist")) == []
    assert given(clone(starter, "third")) == []


@pytest.mark.parametrize("name", ["bakery", "dentist"])
def test_what_a_clone_only_inherited_does_not_go_along_to_its_next_remote(
    starter, save, given, name
):
    bakery = set_origin(clone(starter, "bakery"), "starter")
    save(bakery)
    shutil.rmtree(bakery)
    new = clone(starter, name)
    assert given(new) == ["bakery"]
    assert given(set_origin(new, "dentist")) == []
    assert given(starter) == ["bakery"]


def test_an_inherited_file_is_the_checkouts_own_once_it_saves_to_it(starter, save, given):
    file = save(starter).file
    second = clone(starter, "second")
    shutil.rmtree(starter)
    assert save(second).file == file
    assert given(set_origin(second, "renamed")) == ["second", "starter"]


@pytest.mark.parametrize("back", [False, True])
def test_a_checkout_that_was_only_away_keeps_its_own(starter, save, given, back):
    file = save(starter).file
    second = set_origin(clone(starter, "second"), "starter")
    away = starter.rename(starter.with_name("away"))
    assert given(second) == ["starter"]
    if back:
        away = away.rename(starter)
        assert save(second).file != file
    assert given(set_origin(away, "renamed")) == ["starter"]
    assert "starter" not in given(second) and save(away).file == file


@with_and_without_remotes
def test_memories_follow_to_another_disk_and_stay_its_own(starter, save, given, remote):
    bakery = begin(starter, "bakery", remote=remote)
    save(bakery)
    moved = move_to_another_disk(bakery, "moved")
    assert given(moved) == ["bakery"]
    git(moved, "config", "remote.origin.url", url("renamed"))
    assert given(moved) == ["bakery"]


def test_with_no_remote_the_first_commit_follows_a_move_that_kept_no_times(tmp_path, save, given):
    app = make(tmp_path.resolve() / "app", "app", remote=False)
    save(app)
    assert given(move_to_another_disk(app, "moved", shutil.copy)) == ["app"]


def test_with_no_remote_a_copy_gets_nothing_and_is_told_when_the_first_is_gone(
    tmp_path, save, given, warnings, take_copy
):
    app = make(tmp_path.resolve() / "app", "app", remote=False)
    save(app)
    second = shutil.copytree(app, app.with_name("second"))
    assert (given(second), warnings) == ([], [])
    shutil.rmtree(app)
    assert given(second) == given(second) == []
    [warning] = warnings
    take_copy(second, warning)
    assert given(second) == ["app"]


@with_and_without_remotes
def test_a_copy_by_hard_links_is_another_checkout(starter, save, given, remote):
    save(set_origin(starter, remote and "starter"))
    bakery = shutil.copytree(starter, starter.with_name("bakery"), copy_function=os.link)
    save(set_origin(bakery, "bakery") if remote else bakery)
    assert (given(starter), given(bakery)) == (["starter"], ["bakery"])


@with_and_without_remotes
@pytest.mark.parametrize("name", ["bakery", "dentist"])
def test_a_new_copy_of_the_starter_gets_nothing_of_a_deleted_one(
    starter, save, given, remote, name
):
    """The new copy has the old one's times, and on many disks its inodes too."""
    bakery = set_origin(shutil.copytree(starter, starter.with_name("bakery")), remote and "bakery")
    commit(bakery, "Bakery")
    save(bakery)
    shutil.rmtree(bakery)
    new = shutil.copytree(starter, starter.with_name(name))
    assert given(set_origin(new, remote and "dentist")) == []


def test_a_change_of_access_rights_does_not_make_another_checkout(starter, save, given, warnings):
    bakery = begin(starter, "bakery", remote=False)
    save(bakery)
    (bakery / ".git/description").chmod(0o600)
    assert (given(bakery), warnings) == (["bakery"], [])


def test_a_starter_with_no_remote_does_not_take_a_deleted_clone_for_its_own_past(
    starter, save, given
):
    bakery = set_origin(clone(set_origin(starter, None), "bakery"), None)
    save(bakery)
    shutil.rmtree(bakery)
    assert given(starter) == []


def test_a_new_empty_repository_gets_nothing_of_the_one_before(tmp_path, save, given, warnings):
    app = tmp_path.resolve() / "app"
    git(tmp_path, "init", "-q", app)
    save(app)
    shutil.rmtree(app)
    git(tmp_path, "init", "-q", app)
    assert given(app) == [] and "To take a copy" in warnings[0]


@pytest.mark.parametrize("linked", [False, True])
def test_a_template_folder_of_ones_own_changes_nothing(tmp_path, home, save, given, linked):
    (template := tmp_path / "template").mkdir()
    if linked:
        os.symlink(write(tmp_path / "description", "Mine"), template / "description")
    git(home, "config", "--global", "init.templateDir", template)
    starter = make(tmp_path.resolve() / "starter", "starter")
    bakery = clone(starter, "bakery")
    save(starter), save(bakery)
    set_origin(bakery, "bakery")
    assert (given(bakery), given(starter)) == (["bakery"], ["starter"])


def test_clear_empties_this_checkouts_file_and_names_the_others(starter, at, save, given):
    second = clone(starter, "second")
    theirs = save(starter).file
    save(second), save(second, on_demand=True)
    result = at(second).clear(scope="private")
    assert set(texts(result.deleted)) == {"of second"}
    assert result.remaining == [
        "~/.gemini/tmp/starter/memory/MEMORY.md is another checkout's, and stays. "
        "Its memories apply here too."
    ]
    assert given(starter) == given(second) == ["starter"]
    assert [texts(change.added) for change in at(starter).history() if change.added] == [
        ["of starter"]
    ]
    at(second).clear(target=theirs)
    assert given(starter) == []


def test_clear_empties_the_file_that_a_clone_has_taken_over(starter, at, save, given):
    save(starter)
    second = clone(starter, "second")
    shutil.rmtree(starter)
    assert texts(at(second).clear(scope="private").deleted) == ["of starter"]
    assert given(second) == []


@pytest.mark.parametrize("link", ["starter", "starter without remotes", "remote", "branch"])
def test_what_format_1_shared_more_widely_stays_and_each_other_is_told_once(
    starter, at, save, given, warnings, take_copy, link
):
    if link.startswith("starter"):
        tops = [begin(starter, name, remote=link == "starter") for name in ("a", "b", "c")]
    else:
        tops = [make(starter.with_name(name), name) for name in ("a", "b", "c")]
    for top in tops:
        if link == "remote":
            git(top, "remote", "add", "theme", url("theme"))
        elif link == "branch":
            git(top, "fetch", "-q", starter, "main:library")
    owner, *others = tops
    at(owner).add("Seldom", scope="private", on_demand=True)
    as_format_1(save(owner, pin=True).file, owner)
    assert (given(owner), warnings) == (["a"], [])
    for other in others:
        assert at(other).add("x", dry_run=True) and given(other) == given(other) == []
    assert len(warnings) == 2
    take_copy(others[0], warnings[0])
    assert [(m.text, m.pinned) for m in at(others[0]).memories()] == [("of a", True)]
    assert texts(at(others[0]).memories(archived=True)) == ["Seldom"]
    assert (given(owner), given(others[1])) == (["a"], [])


def test_a_project_that_is_begun_after_the_upgrade_is_told_nothing(starter, save, given, warnings):
    as_format_1(save(starter).file, starter)
    assert given(starter) == ["starter"]
    assert (given(begin(starter, "bakery")), warnings) == ([], [])


def test_of_several_remotes_in_format_1_only_the_main_one_counts(starter, save, given, warnings):
    fork = begin(starter, "fork")
    git(fork, "remote", "add", "upstream", url("starter"))
    as_format_1(save(fork).file, fork)
    assert (given(set_origin(clone(fork, "second"), "fork")), warnings) == (["fork"], [])
    assert given(starter) == []


def test_a_deleted_fork_of_format_1_gives_nothing_to_a_clone_of_its_upstream(
    starter, save, given, warnings
):
    fork = begin(starter, "fork")
    git(fork, "remote", "add", "upstream", url("starter"))
    as_format_1(save(fork).file, fork)
    shutil.rmtree(fork)
    assert given(clone(starter, "fork")) == [] and "To take a copy" in warnings[0]
