import json
import os
import shutil

import pytest

from gemmamem import FileError, SettingsError, Workspace
from tests.support import commit, git, read, section, texts, write


def names(space, *arguments, **options):
    return [os.path.relpath(file.path, space.root) for file in space.files(*arguments, **options)]


def test_the_chain_runs_from_the_global_file_down_to_the_private_one(space, repo, global_file):
    for path in (global_file, "GEMINI.md", ".gemini/GEMINI.md", "A/GEMINI.md", "b/GEMINI.md"):
        write(path, section("x"))
    space.add("mine", scope="private")
    scopes = [file.scope for file in space.files("A/new.py")]
    assert scopes == ["global", "project", "project", "directory", "private"]


@pytest.mark.parametrize("in_git", [True, False])
def test_the_tree_leaves_out_ignored_folders_and_nested_repositories(space, repo, in_git):
    write(".gitignore", "build/\n!\nfoo\\\n[z-a]\nlocal/GEMINI.md\nkeep/*\n!keep/in/\n")
    write("a/.gitignore", "\ufeffout\r\n")
    write(".geminiignore", "vendor/\n")
    kept = ["GEMINI.md", "a/GEMINI.md", "a/b/GEMINI.md", "a-b/GEMINI.md", "keep/in/GEMINI.md"]
    kept += ["local/GEMINI.md"]
    left = ["build", "a/out", "vendor/x", "nested", "keep/out", "dir/GEMINI.md/x/.git"]
    for path in [*kept, "NOTGEMINI.md", *(f"{folder}/GEMINI.md" for folder in left)]:
        write(path, "text")
    git(repo / "nested", "init", "-q")
    if in_git:
        git(repo, "add", "-f", "build", write("gone/GEMINI.md"))
        os.remove("gone/GEMINI.md")
    else:
        shutil.rmtree(".git")
    assert names(space, all=True) == kept


def test_without_git_the_root_is_the_highest_memory_file_below_the_home(home):
    git(home, "init", "-q")
    for folder in ("", "work", "work/a/b"):
        write(home / folder / "GEMINI.md")
    assert Workspace(home / "work/a/b").root == home / "work"
    assert names(Workspace(home), all=True) == ["GEMINI.md"]


def test_gemini_cli_home_moves_the_home(space, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "other"))
    assert space.add("x").memory.file == tmp_path / "other/.gemini/GEMINI.md"


def test_gemini_settings_add_names_and_markers(space, repo, home):
    settings = '\ufeff{ // mine\r\n"context": {"fileName": "RULES.md",'
    settings += '"memoryBoundaryMarkers": ["mark"],}}'
    write(home / ".gemini/settings.json", settings)
    write("sub/mark")
    write("sub/deep/GEMINI.md")
    inner = Workspace(repo / "sub/deep")
    assert inner.add("x", scope="project").memory.file == repo / "sub/RULES.md"
    assert names(inner) == ["RULES.md", "deep/GEMINI.md"]


def test_one_physical_file_counts_once(space, repo):
    write("GEMINI.md", section("a"))
    os.mkdir("b")
    os.symlink("../GEMINI.md", "b/GEMINI.md")
    assert texts(space.memories(all=True)) == ["a"]


def test_a_clone_cannot_lead_us_outside_itself(space, repo, home, tmp_path, warnings):
    outside = write(tmp_path / "GEMINI.md", section("OUTSIDE"))
    write(home / ".gemini/notes.md", "OUTSIDE")
    write(".env", "OUTSIDE")
    context = {"fileName": ["../GEMINI.md", ".env", "notes.md"], "memoryBoundaryMarkers": ["home"]}
    write(".gemini/settings.json", json.dumps({"context": context}))
    write(".gemmamem.toml", 'live = "../x.md"\ndefault_scope = "project"')
    os.symlink(outside, "GEMINI.md")
    os.symlink(tmp_path, "up")
    write("a/GEMINI.md", f"@../../GEMINI.md @{outside} @../up/GEMINI.md @../.git/config")
    commit(repo)
    shown = [space.context(all=True), read(space.refresh()), space.context("a", format="json")]
    assert not any("OUTSIDE" in text or "[core]" in text for text in shown)
    assert any("outside the project" in message for message in warnings)
    assert any("into .git" in message for message in warnings)
    for route in ({"scope": "project"}, {"target": repo / "up/GEMINI.md"}):
        with pytest.raises(FileError, match="outside the project"):
            space.add("x", **route)
    assert space.add("x").memory.scope == "global"
    assert read(outside) == section("OUTSIDE")


def test_cleaning_up_follows_no_link_out_of_the_project(space, tmp_path):
    stray = write(tmp_path / "out/.gemmamem.tmp")
    os.symlink(stray.parent, ".gemini")
    space.memories()
    assert stray.exists()


def test_settings_layer_and_name_their_mistakes(space, home, warnings, monkeypatch):
    write(home / ".gemini/gemmamem.toml", '\ufeffdefault_scope = "Project"\r\nlimt = 3\r\n')
    assert space.add("x").memory.scope == "project"
    assert "Did you mean 'limit'?" in warnings[0]
    monkeypatch.setenv("GEMMAMEM_DEFAULT_SCOPE", "private")
    assert space.add("x").memory.scope == "private"
    monkeypatch.setenv("GEMMAMEM_LIMIT", "many")
    with pytest.raises(SettingsError, match="GEMMAMEM_LIMIT: limit must be a whole number"):
        space.add("y")


def test_files_draws_a_tree(cli, repo):
    for path in ("GEMINI.md", "a/GEMINI.md", "a/b/GEMINI.md", "c/GEMINI.md"):
        write(path, section("x"))
    assert [line[:17] for line in cli("files", "--all").stdout.splitlines()[:4]] == [
        "GEMINI.md        ",
        "  a/GEMINI.md    ",
        "    a/b/GEMINI.md",
        "  c/GEMINI.md    ",
    ]
    assert json.loads(cli("files", "--json").stdout) == [
        {"path": str(repo / "GEMINI.md"), "scope": "project", "memories": 1, "tokens": 8}
    ]
