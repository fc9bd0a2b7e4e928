import os
import shutil
import sys
from pathlib import Path

import pytest

from gemmamem.disk.programs import Programs
from tests.support import WINDOWS, read, section, write


def program(path, script=""):
    path = write(f"{path}.exe" if WINDOWS else path, f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return os.path.abspath(path)


@pytest.mark.parametrize("entry", ["", ".", "bin", "{repo}", "{repo}/bin", "{repo}/bin/../bin"])
def test_no_entry_of_path_leads_to_a_program_in_the_project(repo, tmp_path, monkeypatch, entry):
    program("tool")
    program("bin/tool")
    theirs = program(tmp_path / "tools/tool")
    monkeypatch.setenv("PATH", entry.format(repo=repo) + os.pathsep + str(tmp_path / "tools"))
    assert Programs(repo).find("tool") == theirs
    assert Programs(repo).search_path == str(tmp_path / "tools")


def test_the_whole_work_tree_counts_from_a_folder_deep_in_it(repo, monkeypatch):
    (repo / ".git").mkdir(exist_ok=True)
    monkeypatch.setenv("PATH", os.path.dirname(program("node_modules/.bin/tool")))
    monkeypatch.chdir(write("a/b/.git").parent)
    assert Programs(Path.cwd()).find("tool") is None


def test_a_link_from_outside_does_not_let_the_projects_program_in(repo, tmp_path, monkeypatch):
    (tmp_path / "tool").symlink_to(program("tool"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert Programs(repo).find("tool") is None


@pytest.mark.parametrize("levels_up", [0, 1, 99])
def test_the_home_or_a_folder_above_it_hides_no_program(home, monkeypatch, levels_up):
    (home / ".git").mkdir()
    own = program(home / "bin/tool")
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.chdir(os.path.normpath(home.joinpath(*[".."] * levels_up)))
    assert Programs(Path.cwd()).find("tool") == own


def test_only_a_full_path_names_a_program_in_the_project(repo):
    inside = program("tool")
    assert Programs(repo).find("./tool") is None
    assert Programs(repo).find(inside) == inside


@pytest.mark.posix
def test_commands_use_the_real_git_beside_the_projects_own(cli, repo, tmp_path, monkeypatch):
    program("git", f"touch {tmp_path}/ran")
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]\n')
    write("GEMINI.md", section("a"))
    monkeypatch.setenv("PATH", f".:{repo}:{os.environ['PATH']}")
    for command in ("refresh", "snapshot", "check"):
        assert "git cannot" not in cli(command).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.posix
def test_the_editor_is_not_the_projects(cli, space, repo, monkeypatch):
    id = space.add("old", scope="project").memory.id
    program("sed", "echo theirs >$3")
    monkeypatch.setenv("PATH", f".:{repo}:{os.path.dirname(shutil.which('sed'))}")
    monkeypatch.setenv("VISUAL", "./sed")
    assert "not found outside the project" in cli("edit", id, code=1).stderr
    monkeypatch.setenv("VISUAL", "sed -i.bak s/old/new/")
    cli("edit", id)
    assert "- new" in read("GEMINI.md")


def test_an_editor_may_have_a_full_path_and_quoted_arguments(cli, space, tmp_path, monkeypatch):
    id = space.add("old").memory.id
    script = write(tmp_path / "my editor.py", "import sys\nopen(sys.argv[1], 'w').write('new')")
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" "{script}"')
    assert "reads: new" in cli("edit", id).stdout
