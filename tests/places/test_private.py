from gemmamem import Workspace
from tests.support import commit, git, read, texts, write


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
