import pytest

from tests.merging.samples import S
from tests.support import commit, git, read, run, texts, write


def branches(repo, ours, theirs):
    git(repo, "checkout", "-qb", "side")
    theirs()
    commit(repo)
    git(repo, "checkout", "-q", "main")
    ours()
    commit(repo)


@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick"])
def test_two_branches_that_add_ten_and_delete_one_do_not_fight(cli, repo, space, how):
    cli("install", "git")
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    write("GEMINI.md", S("a", "b", "c"))
    commit(repo)

    def work(name, deleted):
        write("GEMINI.md", read("GEMINI.md").replace(f"- {deleted}\n", ""))
        space.add_many([f"{name} {n}" for n in range(10)], scope="project")
        write(f"{name}/GEMINI.md", name)

    branches(repo, lambda: work("ours", "a"), lambda: work("theirs", "c"))
    git(repo, how, "side")
    added = [f"{name} {n}" for name in ("ours", "theirs") for n in range(10)]
    assert sorted(texts(space.memories())) == ["b", *added]
    assert git(repo, "status", "--porcelain") == ""
    cli("snapshot", "--check")


@pytest.fixture
def inexact(cli, repo):
    """One side adds to the root what the other adds below it, so the snapshot drops a repeat."""
    cli("install", "git", "--snapshot", "AGENTS.md")
    write("GEMINI.md", S("a"))
    commit(repo)
    branches(repo, lambda: write("GEMINI.md", S("a", "x")), lambda: write("b/GEMINI.md", S("x")))


def test_an_inexact_snapshot_stops_the_merge_rebuilt(cli, repo, inexact, monkeypatch):
    assert "git merge --continue" in run("git", "merge", "side", code=1).stderr
    monkeypatch.setenv("GIT_EDITOR", "true")
    git(repo, "merge", "--continue")
    assert git(repo, "show", "HEAD:AGENTS.md").count("- x") == 1
    assert git(repo, "status", "--porcelain") == ""


def test_after_a_rebase_the_snapshot_is_rebuilt_in_the_working_tree(cli, repo, inexact):
    upstream = git(repo, "rev-parse", "side")
    assert "rebuilt AGENTS.md" in run("git", "rebase", "side").stderr
    assert git(repo, "rev-parse", "HEAD~") == upstream
    assert git(repo, "status", "--porcelain") == " M AGENTS.md\n"
    cli("snapshot", "--check")


def test_a_rebase_with_autostash_gives_the_users_edits_back(repo, inexact):
    write("AGENTS.md", read("AGENTS.md") + "By hand\n")
    assert "is stale" in run("git", "rebase", "--autostash", "side").stderr
    assert read("AGENTS.md").endswith("By hand\n") and git(repo, "stash", "list") == ""
