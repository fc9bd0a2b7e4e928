"""Which checkouts sync as one project."""

import json
import shutil

import pytest

from gemmamem.markdown.entry import fact_id
from gemmamem.state import last_runs
from gemmamem.sync.exchange import Exchange
from gemmamem.sync.repository import Repository
from tests.rigs.checkouts import as_format_1, begin, clone, make, set_origin, url
from tests.support import commit, git, read, write
from tests.sync.machines import settle


@pytest.fixture
def starter(tmp_path):
    return make(tmp_path.resolve() / "starter", "starter")


def on(machine, top):
    machine.project = top
    return machine


def save(machine, top, text=None):
    return on(machine, top).add(text or top.name, scope="private").memory


def given(machine, top):
    return sorted(on(machine, top).facts())


def copy_of(top, name):
    """Return the same checkout as another machine has it."""
    return shutil.copytree(top, top.parent / "elsewhere" / name)


def mix_warnings(machine):
    return [warning for warning in machine.warnings if "already mixed" in warning]


def as_synced_by_format_1(remote, machines, remotes):
    """Make the only slot one that release 0.2.0 had recorded these remotes for."""
    git(remote.parent, "clone", "-q", remote, "work")
    data = json.loads(read(path := remote.parent / "work/gemmamem.json"))
    [slot] = data["projects"]
    names = [f"example.com/team/{name}" for name in remotes]
    projects = {slot: {"remotes": names, "first_commits": [], "folder": "."}}
    write(path, json.dumps(data | {"format": 1, "projects": projects}))
    commit(path.parent)
    git(path.parent, "push", "-q")
    for machine in machines:
        state = json.loads(read(path := machine.home / ".gemini/gemmamem/sync/state.json"))
        del state["untold"]
        write(path, json.dumps(state | {"format": 1, "slots": projects}))


def test_two_projects_from_one_starter_stay_apart_on_every_machine(a, b, starter):
    bakery, dentist = begin(starter, "bakery"), begin(starter, "dentist")
    for top in (bakery, dentist):
        git(top, "remote", "add", "upstream", url("starter"))
        save(a, top)
    a.sync()
    there = [copy_of(top, top.name) for top in (bakery, dentist, starter)]
    for top in there:
        on(b, top).sync()
    assert [given(b, top) for top in there] == [["bakery"], ["dentist"], []]
    on(a, dentist).clear(scope="private")
    settle(a, b)
    assert [given(b, top) for top in there] == [["bakery"], [], []]
    assert mix_warnings(a) == mix_warnings(b) == []


def test_clear_spares_the_same_words_of_a_project_on_another_machine(a, b, starter):
    save(a, begin(starter, "bakery"), "Uses Astro")
    save(b, begin(starter, "dentist"), "Uses Astro")
    settle(a, b)
    a.clear(scope="private")
    settle(a, b)
    assert (a.facts(), b.facts()) == ([], ["Uses Astro"])


def test_with_no_remote_the_first_commit_finds_the_project_on_another_machine(a, b, starter):
    there = copy_of(set_origin(starter, None), "there")
    save(a, starter), save(a, clone(starter, "second")), save(b, there)
    settle(a, b)
    assert given(a, starter) == given(b, there) == ["second", "starter", "there"]
    assert a.warnings == b.warnings == []


def test_a_librarys_branch_that_is_checked_out_does_not_join_the_library(a, b, tmp_path):
    app, library = (make(tmp_path / name, name, remote=False) for name in ("app", "library"))
    save(a, app), save(b, library)
    git(app, "fetch", "-q", library, "main:library")
    git(app, "checkout", "-q", "library")
    settle(a, b)
    assert (a.facts(), b.facts()) == (["app"], ["library"])


@pytest.mark.parametrize("both_save", [True, False])
def test_two_with_one_first_commit_and_no_remote_are_not_synced_until_they_have_one(
    a, b, remote, starter, both_save
):
    bakery, dentist = (begin(starter, name, remote=False) for name in ("bakery", "dentist"))
    save(b, copy_of(bakery, "there"))
    b.sync()
    save(a, bakery)
    if both_save:
        save(a, dentist)
    assert not on(a, dentist).sync().came and not a.sync().went
    assert [f"{bakery} and {dentist} are not synced" in w for w in a.warnings] == [True, True]
    assert "- bakery" not in git(remote, "log", "-p")
    git(dentist, "remote", "add", "origin", url("dentist"))
    a.sync()
    assert (given(a, bakery), given(a, dentist)) == (["bakery", "there"], ["dentist"] * both_save)


def test_a_slot_follows_its_project_to_a_new_remote_and_the_starter_gets_nothing(a, b, starter):
    bakery = clone(starter, "bakery")
    save(a, bakery), a.delete(save(a, bakery, "regretted").id)
    a.sync()
    set_origin(bakery, "bakery")
    dentist = clone(starter, "dentist")
    assert on(a, dentist).sync().waiting == [] and a.facts() == []
    assert on(b, copy_of(starter, "starter")).sync().waiting == ["example.com/team/bakery"]
    assert on(b, copy_of(bakery, "bakery")).sync().came and b.facts() == ["bakery"]
    assert mix_warnings(a) == mix_warnings(b) == []


@pytest.mark.parametrize("syncs_in_between", [False, True])
def test_a_renamed_repository_syncs_on_and_brings_nothing_back(a, b, starter, syncs_in_between):
    there = copy_of(starter, "there")
    save(a, starter, "x"), save(a, starter, "y"), save(b, there, "z")
    settle(a, b)
    set_origin(starter, "renamed")
    a.remove(fact_id("x")), b.remove(fact_id("y"))
    a.sync()
    if syncs_in_between:
        assert not b.sync().came
    set_origin(there, "renamed")
    settle(b, a)
    assert a.facts() == b.facts() == ["z"]
    assert a.sync().waiting == b.sync().waiting == []


@pytest.mark.parametrize("other_first", [False, True])
def test_after_a_change_of_remote_nothing_passes_to_or_from_the_old_one(a, b, starter, other_first):
    bakery = copy_of(starter, "bakery")
    save(a, bakery, "before"), on(b, starter)
    settle(a, b)
    set_origin(bakery, "bakery")
    save(a, bakery), save(b, starter)
    settle(*((b, a) if other_first else (a, b)))
    assert given(a, bakery) == ["bakery", "before"]
    assert given(b, starter) == ["before", "starter"]
    assert len(mix_warnings(a) + mix_warnings(b)) == 1


@pytest.mark.parametrize("killed", ["", "before the push", "after the push"])
def test_two_clones_here_that_part_take_nothing_of_each_other(a, b, starter, monkeypatch, killed):
    bakery, there = clone(starter, "bakery"), copy_of(starter, "there")
    file = save(a, bakery).file
    write(file, "The bakery's notes.\n\n" + read(file))
    save(a, starter), save(a, starter, "removed"), save(a, starter, "deleted"), on(b, there)
    settle(a, b)
    b.remove(fact_id("removed")), b.delete(fact_id("deleted")), save(b, there)
    b.sync()
    set_origin(bakery, "bakery")
    if killed:
        with monkeypatch.context() as patch, pytest.raises(AttributeError):
            patch.delattr(*((Repository, "push") if "before" in killed else (Exchange, "_arrive")))
            a.sync()
    a.sync()
    assert (given(a, bakery), given(a, starter)) == (["bakery"], ["starter", "there"])
    assert "notes" in read(file) and "notes" not in read(a.memories()[0].file)
    assert "deleted" not in [m.text for change in a.history() for m in change.removed]
    assert not a.sync().went and len(mix_warnings(a)) == 1


def test_what_format_1_mixed_on_two_machines_is_kept_with_one_warning_each(a, b, remote, starter):
    bakery, dentist = clone(starter, "bakery"), copy_of(starter, "dentist")
    files = [save(a, bakery).file, save(b, dentist).file]
    settle(a, b)
    for file, top in zip(files, (bakery, dentist), strict=True):
        as_format_1(file, set_origin(top, top.name))
    as_synced_by_format_1(remote, [a, b], ["bakery", "dentist", "starter"])
    save(a, bakery, "new at a"), save(b, dentist, "new at b")
    settle(a, b)
    assert given(a, bakery) == ["bakery", "dentist", "new at a"]
    assert given(b, dentist) == ["bakery", "dentist", "new at b"]
    assert len(mix_warnings(a)) == len(mix_warnings(b)) == 1
    b.clear(scope="private")
    settle(b, a)
    assert given(a, bakery) == ["bakery", "dentist", "new at a"]
    assert not on(a, clone(starter, "third")).sync().came


@pytest.mark.parametrize("first", ["old", "new"])
def test_a_fork_of_format_1_syncs_on_without_a_word_and_its_upstream_gets_nothing(
    a, b, c, remote, starter, first
):
    fork = begin(starter, "fork")
    git(fork, "remote", "add", "upstream", url("starter"))
    save(a, fork, "removed"), as_format_1(save(a, fork).file, fork)
    a.sync()
    as_synced_by_format_1(remote, [a], ["fork", "starter"])
    a.remove(fact_id("removed"))
    on(b, copy_of(fork, "there"))
    settle(*((a, b) if first == "old" else (b, a)))
    assert a.facts() == b.facts() == ["fork"] and a.warnings == b.warnings == []
    assert not on(c, starter).sync().came


def test_the_warning_of_a_sync_in_the_background_waits_for_the_user(a, starter):
    bakery = clone(starter, "bakery")
    save(a, bakery), save(a, starter)
    a.sync()
    set_origin(bakery, "bakery")
    a.sync(unattended=True)
    with a.here() as space:
        assert "already mixed" in last_runs.last_sync(space._project(dry_run=True)).summary
    assert mix_warnings(a) == []
    a.sync(), a.sync()
    assert len(mix_warnings(a)) == 1
