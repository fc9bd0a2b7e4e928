import json
import shutil
import subprocess

import pytest

from gemmamem import GemmamemError
from gemmamem.agents.hook import respond
from gemmamem.project.discovery import gemini_startup
from gemmamem.project.project import Project
from tests.rigs.checkouts import clone, commit, make
from tests.support import git, read, texts, write


def replace_by_another(top):
    """Put an unrelated repository at `top`, and return where the old one went."""
    old = top.rename(top.with_name("attic"))
    make(top, "other")
    return old


def gemini_loads(folder):
    return gemini_startup(Project(folder, print)).private


def launch_gemini(home, folder, slug):
    """Leave what Gemini CLI does when it starts in a folder."""
    for base in ("tmp", "history"):
        write(home / ".gemini" / base / slug / ".project_root", str(folder))
    write(home / ".gemini/projects.json", json.dumps({"projects": {str(folder): slug}}))
    return home / ".gemini/tmp" / slug / "memory/MEMORY.md"


def everything(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.fixture
def app(tmp_path):
    return make(tmp_path.resolve() / "app", "app")


@pytest.fixture
def file(app, home, at):
    launch_gemini(home, app, "app")
    return at(app).add("Port 5055", scope="private").memory.file


def test_memories_and_history_follow_a_renamed_folder(app, file, at, warnings):
    shop = app.rename(app.with_name("shop"))
    assert texts(at(shop).memories()) == ["Port 5055"]
    assert gemini_loads(shop) == [file]
    assert at(shop).add("More", scope="private").memory.file == file
    assert [change.action for change in at(shop).history()] == ["add", "add"]
    assert len(warnings) == 1
    assert "followed this repository" in warnings[0]


def test_both_markers_change_since_gemini_cli_checks_both(app, file, at, home):
    shop = app.rename(app.with_name("shop"))
    at(shop).memories()
    assert [read(marker) for marker in home.rglob(".project_root")] == [str(shop)] * 2


def test_a_repository_that_moves_up_keeps_its_memories_at_the_top(tmp_path, at):
    outer = tmp_path.resolve() / "outer"
    outer.mkdir()
    inner = make(outer / "inner", "inner")
    at(inner).add("Port 5055", scope="private")
    (inner / ".git").rename(outer / ".git")
    assert texts(at(outer).memories()) == ["Port 5055"]


def test_clones_read_each_others_files_and_gemini_cli_keeps_its_own(app, file, at, warnings):
    second = clone(app, "second")
    own = at(second).add("Port 6066", scope="private").memory.file
    for top in (app, second):
        assert sorted(texts(at(top).memories())) == ["Port 5055", "Port 6066"]
    assert (gemini_loads(app), gemini_loads(second), warnings) == ([file], [own], [])


def test_a_clone_takes_over_when_the_first_is_gone(app, file, at):
    second = clone(app, "second")
    shutil.rmtree(app)
    assert texts(at(second).memories()) == ["Port 5055"]
    assert gemini_loads(second) == [file]


def test_a_new_main_remote_counts_at_once(app, file, at):
    other = make(app.with_name("other"), "other")
    assert at(other).memories() == []
    git(other, "remote", "set-url", "origin", "git@example.com:team/app")
    assert texts(at(other).memories()) == ["Port 5055"]
    git(other, "remote", "remove", "origin")
    assert at(other).memories() == []


def test_changing_every_remote_and_commit_in_place_hides_nothing(app, file, at, warnings):
    git(app, "remote", "set-url", "origin", "https://example.org/new")
    git(app, "commit", "-q", "--amend", "--allow-empty", "-m", "Anew")
    assert (texts(at(app).memories()), warnings) == (["Port 5055"], [])


@pytest.mark.git
def test_an_empty_repository_is_followed_and_later_known_by_its_commit(space, repo, at):
    space.add("Port 5055", scope="private")
    shop = repo.rename(repo.with_name("shop"))
    assert texts(at(shop).memories()) == ["Port 5055"]
    commit(shop, "First")
    at(shop).memories()
    assert texts(at(clone(shop, "second")).memories()) == ["Port 5055"]


def test_a_subfolders_file_follows_and_applies_only_there(app, at, home):
    (app / "api").mkdir()
    file = launch_gemini(home, app / "api", "api")
    write(file, "- Of the API\n")
    at(app).memories()
    shop = app.rename(app.with_name("shop"))
    assert (at(shop).memories(), texts(at(shop / "api").memories())) == ([], ["Of the API"])
    assert gemini_loads(shop / "api") == [file]


def test_another_repository_at_the_path_gets_neither_memories_nor_history(app, file, at, warnings):
    before = read(file)
    replace_by_another(app)
    assert (at(app).memories(), at(app).history(), gemini_loads(app)) == ([], [], [])
    assert at(app).add("Other", scope="private").memory.file != file
    at(app).clear(scope="private")
    assert read(file) == before
    assert len(warnings) == 1
    assert "~/.gemini/tmp/app/memory/MEMORY.md are of another repository" in warnings[0]


def test_two_repositories_can_take_turns_at_one_path(app, file, at):
    old = replace_by_another(app)
    at(app).add("Other", scope="private")
    other = app.rename(app.with_name("other"))
    old.rename(app)
    assert (texts(at(app).memories()), gemini_loads(app)) == (["Port 5055"], [file])
    assert texts(at(other).memories()) == ["Other"]
    assert [change.actor for change in at(app).history()] == ["python"]


def test_a_file_of_an_earlier_release_adopts_the_repository_that_is_there(app, at, home):
    write(launch_gemini(home, app, "app"), "- Port 5055\n")
    assert texts(at(app).memories()) == ["Port 5055"]
    old = replace_by_another(app)
    assert (at(app).memories(), texts(at(old).memories())) == ([], ["Port 5055"])


def test_the_hook_hands_over_what_gemini_cli_missed_and_tells_the_person(app, file, home):
    shop, told = app.rename(app.with_name("shop")), []
    launch_gemini(home, shop, "shop")
    event = {"hook_event_name": "SessionStart", "cwd": str(shop), "session_id": "s"}
    assert "Port 5055" in respond("gemini", event, told.append)
    assert len(told) == 1
    assert read(home / ".gemini/tmp/shop/.project_root") == str(shop)
    assert read(home / ".gemini/tmp/app/.project_root") != str(app)


def test_a_dry_run_names_the_real_destination_and_changes_nothing(app, file, at, home):
    replace_by_another(app)
    before = everything(home)
    planned = at(app).add("Other", scope="private", dry_run=True).memory.file
    assert everything(home) == before
    assert planned == at(app).add("Other", scope="private").memory.file != file


def test_without_git_only_the_same_checkout_gets_them(app, file, at, warnings, monkeypatch):
    old = replace_by_another(app)
    monkeypatch.setenv("PATH", "")
    assert at(app).memories() == []
    assert "may be another repository's" in warnings[0]
    with pytest.raises(GemmamemError, match="nothing is saved"):
        at(app).add("Other", scope="private")
    assert texts(at(old).memories()) == ["Port 5055"]


def test_a_commit_does_not_make_the_next_lookup_ask_git(app, file, at, monkeypatch):
    second = clone(app, "second")
    at(second).add("Port 6066", scope="private")
    for top in (app, second):
        commit(top, "More")
    monkeypatch.delattr(subprocess, "Popen")
    for top in (app, second):
        assert sorted(texts(at(top).memories())) == ["Port 5055", "Port 6066"]


def test_no_password_of_a_remote_is_stored(file, home):
    stored = b"".join(everything(home).values())
    assert b"example.com/team/app" in stored
    assert b"hunter2" not in stored


@pytest.mark.parametrize("damage", ["", "[]", '{"format": 1}', '{"format": 1, "top": 3}'])
def test_damaged_records_are_made_anew(app, file, at, home, damage):
    write(file.parent.parent / ".repository.json", damage)
    write(home / ".gemini/gemmamem/checkouts/known.json", damage)
    assert texts(at(app).memories()) == texts(at(clone(app, "second")).memories()) == ["Port 5055"]


def test_a_record_of_a_newer_format_is_left_alone(app, file, at, warnings):
    record = file.parent.parent / ".repository.json"
    write(record, '{"format": 99}')
    assert (at(app).memories(), read(record)) == ([], '{"format": 99}')
    assert "Upgrade gemmamem" in warnings[0]
