import os

import pytest

from gemmamem import FileError
from gemmamem.markdown.entry import fact_id
from tests.support import commit, git, read, section, texts, write


def test_the_archive_of_an_ignored_file_is_ignored(space, repo):
    write(".gitignore", "GEMINI.md\n")
    write("my dir/GEMINI.md", section("x"))
    commit(repo)
    space.archive(fact_id("x"))
    assert git(repo, "status", "--porcelain") == ""
    assert texts(space.memories(all=True, archived=True)) == ["x"]


@pytest.mark.parametrize(("command", "code"), [("archive", 1), ("restore", 0)])
def test_an_archive_that_is_its_own_file_destroys_nothing(cli, repo, command, code):
    write("GEMINI.md", section("a"))
    os.symlink("GEMINI.md", "GEMINI.archive.md")
    assert "symlink" in cli(command, fact_id("a"), code=code).stderr
    assert read("GEMINI.md") == section("a")


def test_an_ignored_file_does_not_archive_into_a_tracked_one(space, repo):
    write(".gitignore", "local.md")
    write("GEMINI.archive.md")
    os.symlink(write("local.md", section("mine")).name, "GEMINI.md")
    commit(repo)
    with pytest.raises(FileError, match="tracked"):
        space.archive(fact_id("mine"))
    assert git(repo, "status", "--porcelain") == "" and "mine" in read("local.md")


def test_a_file_with_two_names_has_one_archive(space, repo):
    write(".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    os.symlink(write("AGENTS.md").name, "GEMINI.md")
    space.add("later", target=repo / "GEMINI.md", on_demand=True)
    assert texts(space.memories(archived=True)) == ["later"]
