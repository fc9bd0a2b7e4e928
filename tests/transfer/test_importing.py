import json

import pytest

from gemmamem import FileError, RefusedError, Workspace
from gemmamem.disk import writing
from tests.project.test_ownership import make, replace_by_another
from tests.support import TOKEN, files_below, git, section, texts, write


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"fact": "x", "date": "01/02/2026"}, "ambiguous"),
        ({"fact": "x", "date": "soon"}, "not understood"),
        ({"fact": TOKEN}, "GitHub token"),
        ({"fact": 3}, "must be a string"),
        ({"note": "x"}, 'no "fact"'),
        ("x", "not a JSON object"),
    ],
)
def test_a_bad_entry_is_named_and_nothing_is_imported(space, entry, cause):
    with pytest.raises(RefusedError, match=f"entry 2: .*{cause}"):
        space.import_(write("memory.json", json.dumps([{"fact": "fine"}, entry])))
    assert space.memories() == []


@pytest.mark.parametrize("file", ["../GEMINI.md", "/tmp/GEMINI.md", "README.md"])
def test_an_export_cannot_name_another_file(space, file):
    data = {"format": 1, "memories": [{"text": "x", "scope": "project", "file": file}]}
    with pytest.raises(RefusedError, match="not a memory file inside this project"):
        space.import_(write("backup.json", json.dumps(data)))


def test_ten_thousand_entries_are_one_write_to_each_file(space, monkeypatch):
    file = write("memory.json", json.dumps([{"fact": f"fact {n}"} for n in range(10_000)]))
    written, replace = [], writing.replace
    monkeypatch.setattr(writing, "replace", lambda *a: written.append(a[0].name) or replace(*a))
    assert space.import_(file).archived == 9500
    assert space.import_(file).added == 0
    assert written == ["GEMINI.archive.md", "GEMINI.md"]
    assert texts(space.memories())[0] == "fact 9500"


@pytest.mark.git
def test_what_git_ignored_is_not_imported_into_a_file_that_it_would_track(space):
    write(".gitignore", "GEMINI.md")
    space.add("mine", scope="project")
    backup = write("backup.json", json.dumps(space.export()))
    space.clear(scope="project")
    write(".gitignore")
    space.import_(backup)
    assert [memory.scope for memory in space.memories()] == ["private"]


def test_what_is_left_out_is_counted_and_located(cli, repo):
    said = cli("import", write("notes.md", "# Python\nOne.\nTwo.\n\n- kept")).stderr
    assert "Left out 3 lines of notes.md: heading at line 1; prose at line 2-3." in said
    assert "--prose" in said
    assert "Imported 2 memories" in cli("import", "notes.md", "--prose").stdout


def test_a_dry_run_shows_each_new_memory_and_its_file_and_writes_nothing(cli, repo, tmp_path):
    records = [
        {"text": "Mine", "scope": "private"},
        {"text": "Old", "scope": "directory", "file": "web/GEMINI.md", "archived": True},
    ]
    backup = write("backup.json", json.dumps({"format": 1, "memories": records}))
    before = files_below(tmp_path), set(tmp_path.rglob("*"))
    lines = cli("import", backup, "--dry-run").stdout.splitlines()
    assert lines[0].endswith("/memory/MEMORY.md\tMine")
    assert lines[1] == "web/GEMINI.archive.md\tOld"
    assert lines[2].startswith("Would import 2 memories")
    assert (files_below(tmp_path), set(tmp_path.rglob("*"))) == before


@pytest.mark.parametrize("file", ["GEMINI.md", "README.md"])
def test_a_refused_import_claims_no_private_folder(space, tmp_path, file):
    write("GEMINI.md", "## Gemini Added Memories\n<<<<<<< a\n- x\n=======\n- y\n>>>>>>> b\n")
    records = [{"text": "a", "scope": "private"}, {"text": "b", "scope": "project", "file": file}]
    backup = write("backup.json", json.dumps({"format": 1, "memories": records}))
    before = set(tmp_path.rglob("*"))
    with pytest.raises((FileError, RefusedError), match=r"conflict|not a memory file"):
        space.import_(backup)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(("remote", "warned"), [("git@host:a/shop", 0), ("git@host:b/game", 1)])
def test_only_an_export_of_another_project_draws_a_warning(space, tmp_path, remote, warned):
    git(space.root, "remote", "add", "origin", "https://me:hunter2@host/a/shop.git")
    space.add("Ledgers are sharded", scope="project")
    exported = json.dumps(space.export())
    assert "hunter2" not in exported
    other, warnings = tmp_path / "other", []
    git(tmp_path, "init", "other")
    git(other, "remote", "add", "origin", remote)
    Workspace(other, on_warning=warnings.append).import_(write(tmp_path / "b.json", exported))
    assert sum("another project, 'host/a/shop'" in warning for warning in warnings) == warned


def test_a_refused_import_makes_no_folder_in_the_project(space, repo):
    write("GEMINI.md", "## Gemini Added Memories\n<<<<<<< a\n- x\n=======\n- y\n>>>>>>> b\n")
    records = [{"text": "a", "scope": "project", "file": f} for f in ("web/GEMINI.md", "GEMINI.md")]
    with pytest.raises(FileError, match="conflict"):
        space.import_(write("backup.json", json.dumps({"format": 1, "memories": records})))
    assert not (repo / "web").exists()


def test_a_credential_in_a_stamp_is_refused(space):
    name = write("a.md", f"- Deploys by hand <!-- 2026-03-01 10:00 {TOKEN} -->")
    with pytest.raises(RefusedError, match="GitHub token"):
        space.import_(name, scope="project")
    assert space.import_(name, scope="project", allow_secret=True).added == 1


def test_a_dry_run_does_not_set_aside_another_repositorys_private_folder(tmp_path, home):
    app = make(tmp_path.resolve() / "app", "app")
    Workspace(app).add("Mine", scope="private")
    replace_by_another(app)
    before = files_below(home / ".gemini/tmp")
    notes = write(tmp_path / "a.md", "- More")
    Workspace(app).import_(notes, target=write(app / "GEMINI.md"), dry_run=True)
    assert files_below(home / ".gemini/tmp") == before


@pytest.mark.parametrize("name", ["AGENTS.md", "docs/notes.txt"])
def test_a_file_in_the_project_goes_to_the_private_file(space, name):
    space.import_(write(name, "- Ship on Fridays\n"))
    space.import_(write("../elsewhere.md", "- Likes tea\n"))
    assert [(m.scope, m.text) for m in space.memories()] == [
        ("global", "Likes tea"),
        ("private", "Ship on Fridays"),
    ]


@pytest.mark.git
def test_a_file_in_another_worktree_goes_to_the_private_file(space, repo, tmp_path):
    git(repo, "commit", "--allow-empty", "-m", "first")
    git(repo, "worktree", "add", tmp_path / "side")
    space.import_(write(tmp_path / "side/AGENTS.md", "- Ship on Fridays\n"))
    assert [m.scope for m in space.memories()] == ["private"]


@pytest.mark.parametrize(
    "typed", [f"Signs in with {TOKEN}", f"x <!-- 2026-03-01 {TOKEN} -->", "Prints \x1b[31m in red"]
)
def test_a_backup_comes_back_but_for_the_entry_that_cannot(space, global_file, warnings, typed):
    cues = ",".join(f"cue{n}" for n in range(40))
    labelled = f"after <!-- 2026-03-01 10:00 #{'long' * 20} cues:{cues} -->"
    write(global_file, section("before", typed, labelled))
    before, bad, after = space.memories()
    backup = write("backup.json", json.dumps(space.export()))
    global_file.unlink()
    result = space.import_(backup)
    assert [(m.text, m.category, m.cues) for m in space.memories()] == [
        (m.text, m.category, m.cues) for m in (before, after)
    ]
    [problem] = result.problems
    assert f"entry 2 ({bad.id})" in problem and TOKEN not in problem and problem in warnings[-1]


@pytest.mark.parametrize("held", [None, "Freeze <!-- 2026-01-01 10:00 until:2998-01-01 -->"])
def test_of_two_copies_in_a_backup_the_pin_and_the_later_last_day_survive(space, global_file, held):
    write(
        global_file,
        section(
            "Freeze <!-- 2026-01-01 10:00 until:2998-01-01 -->",
            "Freeze <!-- 2026-01-02 10:00 pinned until:2997-01-01 -->",
        ),
    )
    write(
        global_file.with_name("GEMINI.archive.md"),
        section("Freeze <!-- 2026-01-03 10:00 until:2999-01-01 -->"),
    )
    backup = write("backup.json", json.dumps(space.export()))
    space.clear(scope="global")
    write(global_file, section(*filter(None, [held])))
    space.import_(backup)
    [memory] = space.memories() + space.memories(archived=True)
    assert (memory.pinned, memory.expires, memory.archived) == (True, "2999-01-01", False)
    assert memory.created == "2026-01-01 10:00"
