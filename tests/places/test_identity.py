import pytest

from gemmamem.disk.git import GitError
from gemmamem.places.identity import Identity, identify, normalised
from tests.support import git


def commit(top, message):
    git(top, "commit", "-q", "--allow-empty", "-m", message)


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
    assert normalised(url, tmp_path) == "example.com/team/shop"


def test_the_two_spellings_of_azure_agree(tmp_path):
    urls = "git@ssh.dev.azure.com:v3/org/a/shop", "https://org@dev.azure.com/org/a/_git/shop"
    assert {normalised(url, tmp_path) for url in urls} == {"dev.azure.com/org/a/shop"}


@pytest.mark.parametrize(
    "url", ["https://ana:se/cret@example.com/a", "https://to/ken@example.com/a", "ext::tool secret"]
)
def test_an_address_that_may_hide_a_password_is_left_out(url, tmp_path):
    assert normalised(url, tmp_path) == ""


def test_a_local_remote_is_its_real_path(repo):
    bare = repo.parent / "a b.git"
    assert normalised("../a b.git", repo) == normalised(bare.as_uri(), repo) == bare.as_posix()


def test_a_new_repository_has_no_identity_and_matches_nothing(repo):
    assert not identify(repo)
    assert not identify(repo).matches(Identity())


def test_a_clone_matches_by_its_first_commit_and_a_shallow_one_has_none(repo):
    commit(repo, "One")
    commit(repo, "Two")
    git(repo.parent, "clone", "-q", repo.as_uri(), "whole")
    git(repo.parent, "clone", "-q", "--depth=1", repo.as_uri(), "shallow")
    whole, shallow = identify(repo.parent / "whole"), identify(repo.parent / "shallow")
    assert whole.matches(identify(repo))
    assert shallow == Identity(frozenset({repo.as_posix()}))
    assert shallow.matches(whole)


def test_a_library_that_was_merged_in_is_another_repository(repo):
    library = repo.parent / "library"
    git(repo.parent, "init", "-q", "library")
    commit(library, "Library")
    commit(repo, "Shop")
    git(repo, "pull", "-q", "--no-rebase", "--no-edit", "--allow-unrelated-histories", "../library")
    assert not identify(repo).matches(identify(library))


@pytest.mark.git
def test_a_failure_of_git_is_not_taken_for_an_empty_identity(repo):
    (repo / ".git/config").write_text("[broken")
    with pytest.raises(GitError):
        identify(repo)
