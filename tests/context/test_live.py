import os

import pytest

from gemmamem import RefusedError, Workspace
from gemmamem.markdown.markers import BEGIN, END
from tests.support import commit, git, read, section, write


def test_refresh_is_stable_and_leaves_git_clean(cli, repo):
    write("GEMINI.md", f"```\n{BEGIN}\n{END}\n```\n" + section("a"))
    commit(repo)
    cli("refresh", "--check", code=1)
    live = cli("refresh").stdout.strip()
    first = (read(live), os.stat(live).st_mtime_ns)
    for _ in range(2):
        cli("refresh")
        assert (read(live), os.stat(live).st_mtime_ns) == first
    cli("refresh", "--check")
    assert git(repo, "status", "--porcelain", "--ignored") == ""
    write("GEMINI.md", section("b"))
    cli("refresh", "--check", code=1)


@pytest.mark.git
def test_a_live_document_in_the_project_must_be_ignored(space, repo):
    write("GEMINI.md", "rule\n\n@out.md\n")
    with pytest.raises(RefusedError, match="not ignored by git"):
        space.refresh(output="out.md")
    write(".gitignore", "*.md\n")
    with pytest.raises(RefusedError, match="is a memory file"):
        space.refresh(output="GEMINI.md")
    write("out.md", f"above\r\n{BEGIN}\r\nold\r\n{END}\r\nbelow")
    text = read(space.refresh(output="out.md"))
    assert text.startswith(f"above\r\n{BEGIN}\r\n") and text.endswith(f"{END}\r\nbelow")
    assert "old" not in text
    assert read(space.refresh(output="out.md")) == text


def test_changed_refreshes_only_for_a_file_that_plays_a_part(space):
    write("GEMINI.md", "@later.md\n")
    assert space.refresh(changed="GEMINI.md", if_live=True) is None
    live = space.refresh()
    write("later.md", "imported")
    assert space.refresh(changed=write("main.py")) is None
    assert "imported" not in read(live)
    assert space.refresh(changed="later.md") == live
    space.refresh(changed=write("a/GEMINI.md", "nested"))
    assert "imported" in read(live) and "nested" in read(live)
    space.refresh(changed=write(".gitignore", "a/"))
    assert "nested" not in read(live)


@pytest.mark.git
def test_a_work_tree_follows_the_exclude_file_that_git_uses(repo, tmp_path):
    git(repo, "commit", "-q", "--allow-empty", "-m", "start")
    git(repo, "worktree", "add", "-q", tree := tmp_path.resolve() / "tree")
    write(tree / "drafts/GEMINI.md", "A draft\n")
    assert "A draft" in read(live := Workspace(tree).refresh())
    Workspace(tree).refresh(changed=write(repo / ".git/info/exclude", "drafts/\n"))
    assert "A draft" not in read(live)
