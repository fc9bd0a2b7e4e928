"""Which addresses are taken, and what of git's settings counts."""

import pytest

from gemmamem import RefusedError
from tests.support import git, read, write
from tests.sync.machines import settle


@pytest.mark.parametrize(
    "way", ["alias in origin", "alias typed", "the project's alias", "push URL", "push alias"]
)
def test_the_projects_own_remote_is_refused_by_any_name(a, remote, tmp_path, way):
    alias, typed = (f"url.{tmp_path}/.insteadOf", "work:"), f"work:{remote.name}"
    git(a.project, "config", "--local" if "project" in way else "--global", *alias)
    if way == "push URL":
        git(a.project, "config", "remote.origin.pushurl", typed)
    elif way == "push alias":
        git(a.project, "config", f"url.{remote}.pushInsteadOf", "git@example.com:team/shop.git")
    else:
        git(a.project, "remote", "set-url", "origin", remote if way == "alias typed" else typed)
    a.add("x")
    for a.remote in (typed, remote, remote.as_uri()):
        with pytest.raises(RefusedError, match="own repository"):
            a.sync()
    assert git(remote, "for-each-ref") == ""


def test_an_empty_repository_may_use_sha_256(a, b, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "--object-format=sha256", "new.git")
    a.remote = b.remote = tmp_path / "new.git"
    a.add("x"), b.add("y")
    settle(a, b)
    assert sorted(a.facts()) == sorted(b.facts()) == ["x", "y"]


def test_in_a_checkout_that_git_distrusts_it_syncs_and_still_guards(a, home, remote, monkeypatch):
    a.add("x")
    write(home / ".gitconfig", read(home / ".gitconfig") + f"[safe]\ndirectory = {remote}\n")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert git(a.project, "remote", code=128) == "" and a.sync().went
    a.remote = "https://example.com/team/shop"
    with pytest.raises(RefusedError, match="own repository"):
        a.sync()
