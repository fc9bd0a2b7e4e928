import json
import os
import shutil

import pytest

from gemmamem import RefusedError, UnavailableError, Workspace
from gemmamem.markdown.entry import fact_id
from gemmamem.sync.exchange import Exchange
from gemmamem.sync.repository import Repository
from tests.support import TOKEN, commit, files_below, git, read, section, texts, write
from tests.sync.machines import Machine, settle, tamper


def test_a_first_sync_is_a_union_and_arrives_as_one_change(a, b, remote):
    write(a.file, "Be brief.\n\n" + section("from a", "both"))
    a.add("private", scope="private")
    a.add("seldom", scope="private", on_demand=True)
    b.add_many(["both", "from b"])
    sent = a.sync()
    assert sent.first and [len(file.added) for file in sent.went] == [2, 1, 1]
    b.sync()
    [change] = b.history(actor="sync")
    assert sorted(texts(change.added)) == ["from a", "private", "seldom"]
    a.sync()
    assert a.text == b.text == git(remote, "show", "HEAD:global/GEMINI.md")
    assert a.everything() == b.everything() and "Be brief." in b.text
    b.undo(change.change)
    assert b.facts() == ["both", "from b"]


def test_with_nothing_to_do_nothing_is_cloned(a, b, monkeypatch):
    a.add("x", scope="private")
    settle(a, b)
    monkeypatch.delattr(Repository, "clone")
    assert not a.sync().came and not b.sync().went


def test_a_dry_run_changes_nothing_anywhere(a, b, tmp_path):
    a.add("x", scope="private")
    a.sync()
    b.add("y")
    before = files_below(tmp_path)
    plan = b.sync(dry_run=True)
    assert (texts(plan.came[0].added), texts(plan.went[0].added)) == (["x"], ["y"])
    assert files_below(tmp_path) == before


def test_each_machine_keeps_its_line_endings_link_and_file_name(a, b, remote):
    write(a.file, "\ufeffRules\r\n\r\n## Gemini Added Memories\r\n- x\r\n")
    write(b.file.with_name("settings.json"), '{"context": {"fileName": "AGENTS.md"}}')
    linked = write(b.home / "dotfiles/AGENTS.md", "Rules\n\n" + section("x"))
    os.symlink(linked, b.file.with_name("AGENTS.md"))
    a.sync()
    assert not (result := b.sync()).came and not result.went
    write(linked, read(linked) + "- y\n")
    write(a.file, a.text.replace("Rules", "Laws"))
    settle(a, b)
    assert a.text == "\ufeffLaws\r\n\r\n## Gemini Added Memories\r\n- x\r\n- y\r\n"
    assert read(linked) == "Laws\n\n" + section("x", "y") and not b.file.exists()


def test_a_private_file_waits_for_its_project_and_one_with_no_identity_is_named(a, b, tmp_path):
    for name in ("game", "plain"):
        write(a.home.parent / name / "x")
    Machine.clone(a.project.with_name("game"), "git@example.com:me/game.git")
    for name in ("game", "plain"):
        a.project = a.project.with_name(name)
        a.add(f"of {name}", scope="private")
    a.sync()
    assert "plain are left out" in a.warnings[-1]
    assert b.sync().waiting == ["example.com/me/game"] and b.facts() == []
    b.project = tmp_path / "elsewhere"
    Machine.clone(b.project, "https://example.com/me/game")
    assert b.sync().waiting == [] and b.facts() == ["of game"]


def test_two_clones_on_one_machine_get_each_memory_once(a, b):
    a.add("first", scope="private")
    a.project = a.project.with_name("second")
    Machine.clone(a.project, "git@example.com:team/shop.git")
    a.add("second", scope="private")
    settle(a, b)
    b.remove(fact_id("second"))
    b.add("third", scope="private")
    settle(b, a)
    assert sorted(a.facts()) == sorted(b.facts()) == ["first", "third"]


def test_the_other_machines_prose_is_saved_until_it_is_settled(a, b):
    write(a.file, "Old\n\n" + section("x"))
    settle(a, b)
    write(a.file, "By a\n\n" + section("x", "y"))
    write(b.file, "By b\n\n" + section("x"))
    a.sync()
    [saved] = b.sync().conflicts
    assert b.text == "By b\n\n" + section("x", "y") and "By a" in read(saved)
    assert b.sync().conflicts == [saved]
    saved.unlink()
    assert b.sync().conflicts == []


def test_the_machine_whose_prose_gave_way_is_told_too(a, b, c):
    write(a.file, "Old\n\n" + section("x"))
    settle(a, b, c)
    write(a.file, "By a\n\n" + section("x"))
    write(b.file, "By b\n\n" + section("x"))
    a.sync()
    b.sync(squash=True)
    [saved] = a.sync().conflicts
    assert a.text == b.text and "By a" in read(saved) and c.sync().conflicts == []
    write(a.file, a.text.replace("By b", "By a"))
    assert a.sync().conflicts == []
    b.sync()
    write(b.file, b.text.replace("By a", "Agreed"))
    b.sync()
    assert a.sync().conflicts == [] and "Agreed" in a.text


def test_a_missing_file_comes_back_and_a_wiped_one_needs_a_yes(a, b):
    a.add_many([*"wxyz"])
    settle(a, b)
    a.file.unlink()
    settle(a, b)
    assert a.facts() == b.facts() == [*"wxyz"]
    write(a.file, section("w"))
    assert a.sync().needs_yes and not b.sync().came
    a.sync(yes=True)
    b.sync()
    assert b.facts() == ["w"]


def test_our_own_commands_may_empty_a_file(a, b):
    a.add_many([*"wxyz"])
    settle(a, b)
    a.remove(*map(fact_id, "wxy"))
    settle(a, b)
    assert b.facts() == ["z"]


def test_a_file_with_a_credential_is_held_back_by_name_and_line(cli, a, remote):
    write(a.file, section("x", TOKEN))
    a.add("private", scope="private")
    with a.here():
        said = cli("-C", a.project, "sync", remote, code=1).output
    assert "GEMINI.md:3 holds what looks like a GitHub token" in said and "must be private" in said
    assert "+- private" in (log := git(remote, "log", "-p")) and TOKEN not in log + said


def test_the_wrong_repository_is_refused(a, remote, tmp_path):
    a.add("x")
    other = write(tmp_path / "other/README.md").parent
    git(other, "init", "-q")
    commit(other)
    wrong = {"https://example.com/team/shop": "own", a.project: "own", other: "something else"}
    with a.here() as space:
        for address, cause in wrong.items():
            with pytest.raises(RefusedError, match=cause):
                space.sync(address)
        with pytest.raises(RefusedError, match="not set up"):
            space.sync()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "Upgrade"),
        (
            {"projects": {"projects/../x": {"remotes": [], "first_commits": [], "folder": "."}}},
            "damaged",
        ),
        (
            {"projects": {"projects/x": {"remotes": [], "first_commits": [], "folder": "../y"}}},
            "damaged",
        ),
    ],
)
def test_a_newer_or_straying_manifest_is_refused(a, remote, change, cause):
    a.sync()
    tamper(
        remote,
        lambda w: write(
            w / "gemmamem.json", json.dumps(json.loads(read(w / "gemmamem.json")) | change)
        ),
    )
    with pytest.raises(RefusedError, match=cause):
        a.sync()


def test_a_repository_from_before_conflicts_were_noted_opens(a, b, remote):
    a.add("x")
    a.sync()

    def edit(work):
        data = json.loads(read(work / "gemmamem.json"))
        del data["overruled"]
        write(work / "gemmamem.json", json.dumps(data))

    tamper(remote, edit)
    assert texts(b.sync().came[0].added) == ["x"]


def test_a_branch_may_have_any_name_that_git_allows(a, b, remote):
    a.add("x")
    a.sync()
    git(remote, "branch", "old\u00a0copy")
    assert texts(b.sync().came[0].added) == ["x"]


def test_only_memory_files_come_and_never_with_conflict_markers(a, b, remote, tmp_path):
    a.add("x")
    a.sync()

    def edit(work):
        write(work / "global/settings.json", "{}")
        write(work / "global/GEMINI.md", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n")
        os.symlink(write(tmp_path / "secret", section("linked")), work / "global/GEMINI.archive.md")

    tamper(remote, edit)
    assert "conflict markers" in b.sync().held_back[0]
    assert os.listdir(b.file.parent) == ["gemmamem"]


def test_it_needs_no_identity_and_runs_no_hook(a, home, tmp_path):
    hook = write(tmp_path / "hooks/pre-push", "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    write(home / ".gitconfig", f"[core]\nhooksPath = {hook.parent}\n[commit]\ngpgSign = true\n")
    before = files_below(a.project)
    a.add("x")
    assert a.sync().went and files_below(a.project) == before


def test_offline_it_changes_nothing_and_a_repository_that_went_back_loses_nothing(a, remote):
    a.add("x")
    a.sync()
    backup = shutil.copytree(remote, remote.with_name("backup"))
    a.add("y")
    a.sync()
    shutil.rmtree(remote)
    with pytest.raises(UnavailableError, match="nothing was synced"):
        a.sync()
    backup.rename(remote)
    assert texts(a.sync().went[0].added) == ["y"] and a.facts() == ["x", "y"]


def test_a_lost_race_is_tried_again_and_an_add_meanwhile_stays(a, b, monkeypatch):
    a.add("x")
    settle(a, b)
    a.add("from a")
    b.add("from b")
    push, arrive = Repository.push, Exchange._arrive

    def beaten(*arguments, **options):
        monkeypatch.setattr(Repository, "push", push)
        b.sync()
        os.environ["GEMINI_CLI_HOME"] = str(a.home)
        monkeypatch.setattr(Exchange, "_arrive", interrupted)
        push(*arguments, **options)

    def interrupted(*arguments):
        monkeypatch.setattr(Exchange, "_arrive", arrive)
        Workspace(a.project).add("meanwhile")
        return arrive(*arguments)

    monkeypatch.setattr(Repository, "push", beaten)
    a.sync()
    assert sorted(a.facts()) == ["from a", "from b", "meanwhile", "x"]
    settle(a, b)
    assert a.text == b.text


def test_stopping_forgets_the_repository(a):
    a.add("x")
    a.sync()
    assert a.sync_stop() and not a.sync_stop() and a.facts() == ["x"]
    a.clear(scope="global")
    assert not a.warnings


@pytest.mark.parametrize(
    "text",
    [
        "Rules\r\n\nsame\r\nsame\n\n## Gemini Added Memories\n- x\r\n\n## End\nwords",
        "## Gemini Added Memories\r\n- x\r\n\r\n## End\r\nwords",
    ],
)
def test_a_memory_that_arrives_changes_no_other_byte(a, b, text):
    write(a.file, text)
    settle(a, b)
    write(b.file, b.text.replace("- x\n", "- x\n- y\n"))
    settle(b, a)
    assert a.text == text.replace("- x\r\n", "- x\r\n- y\r\n")


def test_a_short_file_that_went_missing_and_was_made_again_is_held_back(a, b):
    write(a.file, "Be brief.\n\n" + section("Likes tea"))
    settle(a, b)
    a.file.unlink()
    a.add("Works in Oslo")
    assert a.sync().needs_yes and not b.sync().came


@pytest.mark.parametrize("own_prose", ["", "A scratch copy.\n\n"])
def test_a_new_clone_does_not_take_the_prose_away(a, b, own_prose):
    file = a.add("first", scope="private").memory.file
    write(file, "The build is odd.\n\n" + read(file))
    settle(a, b)
    a.project = a.project.with_name("another")
    Machine.clone(a.project, "git@example.com:team/shop.git")
    file = a.add("second", scope="private").memory.file
    write(file, own_prose + read(file))
    settle(a, b)
    assert b.facts() == ["first", "second"] and "is odd" in read(b.memories()[0].file)


def test_one_clones_missing_file_is_not_sent_as_removals(a, b):
    file = a.add("first", scope="private").memory.file
    a.project = a.project.with_name("second")
    Machine.clone(a.project, "git@example.com:team/shop.git")
    a.add_many([*"xyz"], scope="private")
    settle(a, b)
    file.unlink()
    a.remove(fact_id("x"))
    settle(a, b)
    assert sorted(b.facts()) == ["first", "y", "z"]


def test_another_global_file_name_loses_nothing(a, b):
    a.add("Likes tea")
    settle(a, b)
    write(a.file.with_name("settings.json"), '{"context": {"fileName": "AGENTS.md"}}')
    write(a.file.with_name("AGENTS.md"), "Be brief.\n")
    settle(a, b)
    assert "Likes tea" in a.facts() and b.facts() == ["Likes tea"] and "Be brief." in b.text


@pytest.mark.parametrize("old_prose", ["", "Old rules.\n\n"])
def test_a_global_file_that_is_still_read_stays_in_sync_beside_a_new_one(a, b, old_prose):
    write(a.file, old_prose + section("tea", "jazz"))
    settle(a, b)
    names = '{"context": {"fileName": ["AGENTS.md", "GEMINI.md"]}}'
    write(a.file.with_name("settings.json"), names)
    new = write(a.file.with_name("AGENTS.md"), "New rules.\n\n" + section("Oslo"))
    settle(a, b)
    assert read(new) == "New rules.\n\n" + section("Oslo")
    assert a.text == old_prose + section("tea", "jazz") and a.warnings == []
    assert b.text.startswith(old_prose or "New rules.")
    b.remove(fact_id("tea"))
    b.add("chess")
    settle(b, a)
    assert sorted(a.facts()) == sorted(b.facts()) == ["Oslo", "chess", "jazz"]


def test_a_repository_that_went_back_and_on_again_loses_nothing(a, b, remote):
    a.add("x")
    settle(a, b)
    backup = shutil.copytree(remote, remote.with_name("backup"))
    a.add("y")
    a.sync()
    shutil.rmtree(remote)
    backup.rename(remote)
    b.add("z")
    settle(b, a)
    assert sorted(a.facts()) == sorted(b.facts()) == [*"xyz"]


def test_after_a_repository_that_takes_no_push_the_old_one_is_still_in_use(a, b, tmp_path):
    a.add_many([*"xyz"])
    settle(a, b)
    b.remove(fact_id("x"))
    b.sync()
    git(tmp_path, "init", "-q", "-b", "trunk", "not-bare")
    with a.here() as space:
        with pytest.raises(UnavailableError, match="not-bare did not take the push"):
            space.sync(tmp_path / "not-bare")
        space.sync()
    assert a.facts() == ["y", "z"]
