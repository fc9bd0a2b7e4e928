from gemmamem import Workspace
from tests.project.samples import names
from tests.support import git, write


def test_without_git_the_root_is_the_highest_memory_file_below_the_home(home):
    git(home, "init", "-q")
    for folder in ("", "work", "work/a/b"):
        write(home / folder / "GEMINI.md")
    assert Workspace(home / "work/a/b").root == home / "work"
    assert names(Workspace(home), all=True) == ["GEMINI.md"]
