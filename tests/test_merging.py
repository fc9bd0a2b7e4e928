from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemmamem.integrations.git_merge import merge_driver
from tests.support import HEADING, commit, git, read, run, section, texts, write

H, S = HEADING, section


def merged(base, ours, theirs):
    paths = [write(name, text) for name, text in zip("oab", (base, ours, theirs), strict=True)]
    clean = merge_driver(*paths, 7)
    return read(Path("a")), clean


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        (S("a", "b"), S("b", "o"), S("a", "b", "t"), S("b", "o", "t")),
        (S("a"), S("a", "x <!-- 2026-01-01 -->"), S("a", "X."), S("a", "x <!-- 2026-01-01 -->")),
        (S("a", "b"), S("A2", "b"), S("a", "B2"), S("A2", "B2")),
        (S("a"), S("a <!-- pinned -->"), S(), S()),
        (S("a"), S("a", "o"), S("a <!-- pinned -->"), S("a <!-- pinned -->", "o")),
        ("", S("o"), "# T\n\n" + S("t"), "# T\n\n" + S("o", "t")),
        ("x", "x\n\n" + S("o"), "x\ny\n\n" + S("t"), "x\ny\n\n" + S("o", "t")),
        (f"{H}\n- a\n\n# B\n", f"{H}\n\n# B\n", f"{H}\n- a\n- t\n\n# B\n", f"{H}\n- t\n\n# B\n"),
        (S("a"), f"{H}* a\n", S("a <!-- pinned -->"), S("a <!-- pinned -->")),
        (S(), S("a"), S("a <!-- pinned -->"), S("a <!-- pinned -->")),
        (S("port 80"), S("new", "port 81"), S("port 81"), S("new", "port 81")),
        ("", S("o"), f"{H}  - t\n", S("o", "t")),
        (
            f"{H}Do:\n- a\n\nNever:\n- b\n",
            f"{H}Ops:\n- o\n\nDo:\n- a\n\nNever:\n- b\n",
            f"{H}Do:\n- a\n\nNever:\n- b\n- t\n",
            f"{H}Ops:\n- o\n\nDo:\n- a\n\nNever:\n- b\n- t\n",
        ),
        (H[:-1], S("o"), S("t"), S("o", "t")),
        (S("a")[:-1], S("a", "o"), S("a", "t")[:-1], S("a", "o", "t")),
        (f"x\n\n{H}- a\n", "x\n", f"x\n\n{H}- a\n- t\n", f"x\n\n{H}- t\n"),
        (
            f"{H}- a\n### X\n- x\n",
            f"{H}- a\n- o\n### Y\n- x\n",
            f"{H}- a\n### X\n- x\n- t\n  more\n",
            f"{H}- a\n- o\n### Y\n- x\n- t\n  more\n",
        ),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_memories_merge_as_sets(base, ours, theirs, result, ending):
    sides = [text.replace("\n", ending) for text in (base, ours, theirs)]
    assert merged(*sides) == (result.replace("\n", ending), True)


def test_two_edits_of_one_memory_conflict_and_the_rest_merges():
    text, clean = merged(S("a", "b"), S("one", "b", "o"), S("two", "b", "t"))
    assert not clean
    assert text == f"{H}<<<<<<< ours\n- one\n=======\n- two\n>>>>>>> theirs\n- b\n- o\n- t\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        (S("use npm", "port 80"), S("port 81"), S("use npm", "port 82")),
        (S("port 80"), S("new <!-- pinned -->", "port 81"), S("port 82")),
        (f"{H}- a\n### Never\n- b\n", S("a"), f"{H}- a\n### Never\n- b\n- t\n"),
    ],
)
def test_what_only_a_person_can_settle_conflicts(base, ours, theirs):
    text, clean = merged(base, ours, theirs)
    assert not clean and theirs.splitlines()[-1] in text.partition("=======")[2]


def test_a_change_of_line_endings_carries_over_to_the_other_sides_memories():
    assert merged(S("a"), S("a").replace("\n", "\r\n"), S("a", "t"))[0] == S("a", "t").replace(
        "\n", "\r\n"
    )


def test_a_replacement_with_a_new_stamp_is_no_edit():
    new = [f"{word} <!-- 2026-01-01 -->" for word in ("o", "t")]
    assert merged(S("a"), S(new[0]), S(new[1])) == (S(*new), True)


def test_other_text_conflicts_as_in_git():
    text, clean = merged("x\n\n" + S("a"), "o\n\n" + S("a", "b"), "t\n\n" + S("a", "c"))
    assert (text, clean) == (
        "<<<<<<< ours\no\n=======\nt\n>>>>>>> theirs\n\n" + S("a", "b", "c"),
        False,
    )


def test_bytes_that_are_not_utf_8_merge_as_in_git():
    paths = [
        write(n, H.encode() + t)
        for n, t in zip("oab", [b"- \xe9\n", b"- \xe9\n", b"- t\n"], strict=True)
    ]
    assert merge_driver(*paths, 7) and read("a") == S("t")


numbers = st.lists(st.integers(1, 9), unique=True, max_size=6)


@settings(max_examples=100)
@given(numbers, numbers, numbers)
def test_any_three_lists_merge_to_the_right_set(base, ours, theirs):
    def file(members):
        return "Top\n\n" + S(*(f"m{n} <!-- 2026-01-0{n} -->" for n in members)) + "\n# End\n"

    text, clean = merged(file(base), file(ours), file(theirs))
    found = [int(line[3]) for line in text.splitlines() if line.startswith("- ")]
    expected = {*ours, *theirs} - (set(base) - (set(ours) & set(theirs)))
    assert clean and sorted(found) == sorted(expected) and text == file(found)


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
