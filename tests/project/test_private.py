import os
import shlex

import pytest

from gemmamem import Workspace
from tests.support import commit, git, read, run, texts, write


def test_worktrees_share_a_private_file_that_gemini_cli_will_adopt(space, repo, home, tmp_path):
    write(repo / "a")
    commit(repo)
    git(repo, "worktree", "add", "-q", tmp_path / "linked")
    write(home / ".gemini/tmp/my-caf-s-shop/.project_root", "/another")
    file = Workspace(tmp_path / "linked").add("mine", scope="private").memory.file
    assert file == home / ".gemini/tmp/my-caf-s-shop-1/memory/MEMORY.md"
    assert read(file.parent.parent / ".project_root") == str(repo)
    write(file, "# Index\n- by the CLI\n" + read(file))
    assert texts(space.memories()) == ["by the CLI", "mine"]


def staged(top):
    git(top, "add", "-A")
    return git(top, "diff", "--cached", "--name-only").split()


@pytest.mark.parametrize("linked", [False, True])
def test_a_dotfiles_repository_stages_nothing_of_a_private_folder(space, home, tmp_path, linked):
    dotfiles = tmp_path / "dotfiles" if linked else home
    (dotfiles / ".gemini").mkdir(parents=True)
    git(dotfiles, "init", "-q")
    if linked:
        os.symlink(dotfiles / ".gemini", home / ".gemini")
    space.add("My boss leaves in May", scope="private")
    space.add("Seldom", scope="private", on_demand=True)
    space.add("Likes tea")
    assert set(staged(dotfiles)) - {".gitconfig"} == {".gemini/GEMINI.md"}


def test_earlier_folders_of_any_project_are_ignored_after_the_first_command(space, home, warnings):
    git(home, "init", "-q")
    write(home / ".gemini/tmp/.gitignore", "chats")
    write(home / ".gemini/tmp/other/.project_root", "/another")
    write(home / ".gemini/tmp/other/memory/MEMORY.md", "- By Gemini CLI\n")
    space.memories()
    write(home / ".gemini/tmp/later/memory/notes.md", "Later")
    assert (staged(home), warnings) == ([".gitconfig"], [])
    assert read(home / ".gemini/tmp/.gitignore") == "chats\n*\n"


def test_files_that_git_tracks_already_are_named_once_with_the_way_out(space, home, warnings):
    git(home, "init", "-q")
    file = write(home / ".gemini/tmp/other/memory/MEMORY.md", "- Committed\n")
    commit(home)
    space.memories()
    space.memories()
    [warning] = warnings
    run(*shlex.split(warning.split("`")[1]))
    commit(home)
    assert (git(home, "ls-files"), read(file)) == (".gitconfig\n", "- Committed\n")


def test_clear_does_not_name_the_ignore_file(space, home):
    space.add("Port 5055", scope="private")
    assert space.clear(scope="private").remaining == []
    assert read(home / ".gemini/tmp/.gitignore") == "*\n"
