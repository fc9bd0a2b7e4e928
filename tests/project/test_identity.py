import pytest

from gemmamem.disk.git import GitError
from gemmamem.project.identity import GitFacts, Identity, ask_git, normalised_remote
from tests.rigs.checkouts import commit
from tests.support import git


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/team/shop",
        "https://ana:p@ss@Example.com:8443/Team/shop.git/",
        "https://example.com/team/shop.git?token=abc",
        "ssh://git@ssh.example.com:443/team/shop.git",
        "git://example.com/team/shop.git",
        "git@example.com:team/shop.git",
        "example.com:/team/shop",
    ],
)
def test_spellings_of_one_remote_agree(url, tmp_path):
    assert normalised_remote(url, tmp_path) == "example.com/team/shop"


def test_the_two_spellings_of_azure_agree(tmp_path):
    urls = "git@ssh.dev.azure.com:v3/org/a/shop", "https://org@dev.azure.com/org/a/_git/shop"
    assert {normalised_remote(url, tmp_path) for url in urls} == {"dev.azure.com/org/a/shop"}


@pytest.mark.parametrize(
    "url", ["https://ana:se/cret@example.com/a", "https://to/ken@example.com/a", "ext::tool secret"]
)
def test_an_address_that_may_hide_a_password_is_left_out(url, tmp_path):
    assert normalised_remote(url, tmp_path) == ""


def test_a_local_remote_is_its_real_path(repo):
    bare = repo.parent / "a b.git"
    assert (
        normalised_remote("../a b.git", repo)
        == normalised_remote(bare.as_uri(), repo)
        == bare.as_posix()
    )


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (Identity("host/a", "c1"), Identity("host/a", "c2"), True),
        (Identity("host/a", "c1"), Identity("host/b", "c1"), False),
        (Identity("host/a", "c1"), Identity("", "c1"), False),
        (Identity("", "c1", "here"), Identity("", "c1", "there"), False),
        (Identity("", "c1", "here"), Identity("", "c2", "here"), True),
        (Identity("", "c1", "here"), Identity("", "c1"), True),
        (Identity("", "c1", "here"), Identity("", "c2"), False),
        (Identity(), Identity(), False),
    ],
)
def test_the_main_remote_decides_then_the_checkout_then_the_first_commit(one, other, same):
    assert one.matches(other) == other.matches(one) == same


def test_git_says_nothing_of_a_new_repository(repo):
    assert ask_git(repo) == GitFacts()


@pytest.mark.parametrize(
    ("names", "main"),
    [(["a", "origin", "z"], "host/origin"), (["github"], "host/github"), (["a", "b"], "")],
)
def test_the_main_remote_is_origin_or_else_the_only_one(repo, names, main):
    for name in names:
        git(repo, "remote", "add", name, f"git@host:{name}.git")
    assert ask_git(repo).remote == main


def test_a_shallow_clone_has_no_first_commit(repo):
    commit(repo, "One")
    first = git(repo, "rev-parse", "HEAD").strip()
    commit(repo, "Two")
    git(repo.parent, "clone", "-q", "--depth=1", repo.as_uri(), "shallow")
    assert ask_git(repo).first_commit == first
    assert ask_git(repo.parent / "shallow").first_commit == ""


def test_a_librarys_first_commit_does_not_count_merged_in_or_on_a_branch(repo):
    library = repo.parent / "library"
    git(repo.parent, "init", "-q", "library")
    commit(library, "Library")
    commit(repo, "Shop")
    first = git(repo, "rev-parse", "HEAD").strip()
    git(repo, "fetch", "-q", "../library", "main:library")
    git(repo, "merge", "-q", "--no-edit", "--allow-unrelated-histories", "library")
    git(repo, "worktree", "add", "-q", "../linked", "library")
    assert ask_git(repo).first_commit == ask_git(repo.parent / "linked").first_commit == first


@pytest.mark.git
def test_a_failure_of_git_is_not_taken_for_an_empty_identity(repo):
    (repo / ".git/config").write_text("[broken")
    with pytest.raises(GitError):
        ask_git(repo)
