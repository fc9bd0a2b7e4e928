import os
import shutil
import sys

import pytest

from gemmamem.integrations.git import install
from tests.support import PROGRAM, TOKEN, commit, files_below, git, read, run, section, write

BARE_PATH = "/usr/bin:/bin"


@pytest.fixture
def hooked(cli, repo, monkeypatch):
    monkeypatch.setenv("PATH", BARE_PATH)
    cli("install", "git", "--snapshot", "AGENTS.md")
    write("GEMINI.md", section("first"))
    commit(repo)
    return repo


def committed(folder, name="AGENTS.md"):
    return git(folder, "show", f"HEAD:{name}")


def test_the_first_commit_has_the_snapshot_and_the_live_document_is_fresh(hooked, cli):
    assert "- first" in committed(hooked)
    assert git(hooked, "status", "--porcelain") == ""
    cli("refresh", "--check")


def test_only_staged_memories_and_only_the_block_are_committed(hooked):
    git(hooked, "add", write("GEMINI.md", section("first", "staged")))
    write("GEMINI.md", section("first", "staged", "unstaged"))
    write("AGENTS.md", "Unstaged prose\n\n" + read("AGENTS.md"))
    git(hooked, "commit", "-qm", "part")
    assert "- staged" in committed(hooked) and "nstaged" not in committed(hooked)
    assert read("AGENTS.md") == "Unstaged prose\n\n" + committed(hooked)
    assert "unstaged" in read("GEMINI.md")


@pytest.mark.parametrize("how", [["-a"], ["GEMINI.md"], ["-a", "--amend"], ["-i", "GEMINI.md"]])
def test_every_way_to_commit_leaves_a_clean_tree(hooked, how):
    write("GEMINI.md", section("second"))
    git(hooked, "commit", "-qm", "more", *how)
    assert "- second" in committed(hooked)
    assert git(hooked, "status", "--porcelain") == ""


def test_a_linked_worktree_has_the_hooks_too(hooked, tmp_path):
    linked = tmp_path / "linked"
    git(hooked, "worktree", "add", "-q", linked)
    write(linked / "a/GEMINI.md", "from the worktree")
    commit(linked)
    assert "from the worktree" in committed(linked)
    assert git(linked, "status", "--porcelain") + git(hooked, "status", "--porcelain") == ""


def test_no_commit_holds_a_personal_word(hooked, space):
    space.add("MARKER global")
    space.add("MARKER private", scope="private")
    write(".gitignore", "mine*\nlocal/GEMINI.md\n")
    write("local/GEMINI.md", "MARKER")
    write("mine.md", "MARKER")
    write("GEMINI.md", "@mine.md\n")
    assert "MARKER" in read(space.refresh(output="mine-live.md"))
    commit(hooked)
    git(hooked, "add", "-f", "mine-live.md")
    assert "live document" in run("git", "commit", "-m", "leak", code=1).stderr
    assert "MARKER" not in git(hooked, "log", "-p", "--all")


def test_a_new_credential_stops_the_commit_unless_allowed(hooked):
    write("GEMINI.md", section("first", f"key {TOKEN}"))
    message = run("git", "commit", "-am", "key", code=1).stderr
    assert "GEMINI.md:3 adds what looks like a GitHub token" in message and TOKEN not in message
    write("GEMINI.md", section(f"key {TOKEN} <!-- allowed -->"))
    commit(hooked)
    write("GEMINI.md", section(f"key {TOKEN}", "it was committed before"))
    commit(hooked)


def test_a_checkout_refreshes_the_live_document(hooked, space):
    live = space.refresh()
    git(hooked, "checkout", "-qb", "side")
    write("a/GEMINI.md", "on the side")
    commit(hooked)
    git(hooked, "checkout", "-q", "main")
    assert "on the side" not in read(live)
    git(hooked, "merge", "-q", "side")
    assert "on the side" in read(live)


SHELL = '#!/bin/sh -e\nbasename "$0" >ran\n. "$(dirname "$0")/verdict"\n'
PYTHON = (
    f"#!{sys.executable}\nimport pathlib, sys\nme = pathlib.Path(sys.argv[0])\n"
    "open('ran', 'w').write(me.name)\nsys.exit(int(me.with_name('verdict').read_text()[-1]))\n"
)


@pytest.mark.parametrize("script", [SHELL, PYTHON], ids=["shell", "python"])
@pytest.mark.parametrize("folder", [".git/hooks", "team hooks"])
def test_an_existing_hook_keeps_working_and_comes_back(cli, repo, script, folder):
    if folder != ".git/hooks":
        git(repo, "config", "core.hooksPath", folder)
    write(f"{folder}/pre-commit", script).chmod(0o755)
    write(f"{folder}/verdict", "exit 1")
    before = files_below(repo)
    assert "+" in cli("install", "git", "--dry-run").stdout
    assert files_below(repo) == before
    cli("install", "git")
    installed = files_below(repo)
    assert "already installed" in cli("install", "git").stdout
    assert files_below(repo) == installed
    assert PROGRAM not in read(f"{folder}/pre-commit")
    cli("uninstall", "git")
    assert files_below(repo) == before

    cli("install", "git", "--snapshot", "AGENTS.md")
    git(repo, "add", write("GEMINI.md", "rule"))
    git(repo, "commit", "-m", "stopped", code=1)
    assert read("ran").strip() == "pre-commit"
    write(f"{folder}/verdict", "exit 0")
    git(repo, "commit", "-m", "passed")
    assert "rule" in committed(repo)


@pytest.mark.parametrize("broken", [None, "#!/bin/sh\nexit 1\n"])
def test_a_removed_program_blocks_nothing_and_git_merges_by_itself(
    cli, repo, tmp_path, monkeypatch, broken
):
    gone = tmp_path / "100% gone"
    if broken:
        write(gone, broken).chmod(0o755)
    monkeypatch.setattr(install, "program", lambda: [str(gone)])
    cli("install", "git")
    for branch, text in [("main", "base"), ("side", "theirs")]:
        git(repo, "checkout", "-qB", branch)
        write("GEMINI.md", section(text))
        commit(repo)
    git(repo, "checkout", "-q", "main")
    write("GEMINI.md", section("ours"))
    commit(repo)
    git(repo, "merge", "side", code=1)
    assert "<<<<<<< ours\n- ours\n=======\n- theirs\n" in read("GEMINI.md")


@pytest.mark.git
def test_the_snapshot_setting_joins_the_users_own_text(cli, repo):
    write(".gemmamem.toml", '# ours\nsnapshots = ["A.md"]  # first\nextract = false\n')
    os.mkdir("docs")
    cli("-C", "docs", "install", "git", "--snapshot", "my notes.md")
    expected = '# ours\nsnapshots = ["A.md", "docs/my notes.md"]  # first\nextract = false\n'
    assert read(".gemmamem.toml") == expected
    assert git(repo, "check-attr", "merge", "docs/my notes.md").endswith(": gemmamem\n")


def test_a_second_foreign_hook_does_not_destroy_the_first(cli, repo):
    for word in ("first", "second"):
        if os.path.exists(".git/hooks/pre-commit"):
            os.remove(".git/hooks/pre-commit")
        write(".git/hooks/pre-commit", f"#!/usr/bin/perl\n# {word}\n").chmod(0o755)
        cli("install", "git")
    kept = b"".join(files_below(".git/hooks").values())
    assert b"# first" in kept and b"# second" in kept


def test_hooks_that_others_share_outlive_an_uninstall(cli, repo, home):
    git(repo, "config", "--global", "core.hooksPath", home / "hooks")
    cli("install", "git")
    cli("uninstall", "git")
    assert cli("install").stdout.split()[:3] == ["git", "not", "installed"]
    assert (home / "hooks/pre-commit").exists()


def test_unstaged_and_personal_settings_play_no_part_in_a_commit(hooked, home):
    write(home / ".gemini/gemmamem.toml", "limit = ")
    write(".geminiignore", "a/")
    write(".gemini/settings.json", '{"context": {"fileName": "NOTES.md"}}')
    git(hooked, "add", write("a/GEMINI.md", "for the team"), write("NOTES.md", "no memory file"))
    git(hooked, "commit", "-m", "more")
    assert "for the team" in committed(hooked) and "no memory file" not in committed(hooked)
    git(hooked, "diff-index", "--quiet", "HEAD")


def test_a_credential_reaches_the_snapshot_only_if_allowed(hooked):
    write(".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    write("notes.md", TOKEN)
    write("GEMINI.md", "@notes.md")
    git(hooked, "add", "-A")
    assert "imports" in run("git", "commit", "-m", "key", code=1).stderr
    write("GEMINI.md", section(f"{TOKEN} <!-- allowed -->"))
    run(PROGRAM, "snapshot")
    commit(hooked)


def test_a_snapshot_that_is_not_checked_out_keeps_its_own_text(hooked):
    write("AGENTS.md", "By hand\n\n" + read("AGENTS.md"))
    commit(hooked)
    os.remove("AGENTS.md")
    git(hooked, "commit", "--allow-empty", "-m", "more")
    assert read("AGENTS.md").startswith("By hand")


def commit_without_hooks(folder, old, new):
    assert old in read("AGENTS.md")
    write("AGENTS.md", read("AGENTS.md").replace(old, new))
    git(folder, "-c", "core.hooksPath=none", "commit", "-qam", "corrected")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("port 80", "port 81"),
        ("Never deploy", "deploy"),
        (" on Fridays", ""),
        (">= 18", "<= 18"),
        ("NODE_ENV", "node_env"),
        ("`*.py`", "`.py`"),
        ("ana@example", "ana.example"),
        ("- first\n", "- first\n- Applies to production only.\n"),
        ("- first", "- first <!-- no longer -->"),
        ("## Project", "Read this first\n\n## Project"),
    ],
)
def test_a_line_committed_inside_the_block_stops_the_next_commit(hooked, old, new):
    facts = ("first", "Use port 80", "Never deploy on Fridays", "Node >= 18", "Set NODE_ENV")
    write("GEMINI.md", section(*facts, "Lint `*.py`", "Ask ana@example.com"))
    commit(hooked)
    commit_without_hooks(hooked, old, new)
    corrected = read("AGENTS.md")
    git(hooked, "add", write("main.py"))
    said = run("git", "commit", "-m", "unrelated", code=1).stderr
    assert "AGENTS.md:" in said and "`gemmamem snapshot`" in said
    assert read("AGENTS.md") == git(hooked, "show", ":AGENTS.md") == corrected


def test_a_memory_committed_under_another_heading_stops_it_too(hooked):
    write("GEMINI.md", section("first") + "\n### Always\n- a\n- b\n\n### Never\n- c\n")
    commit(hooked)
    commit_without_hooks(hooked, "- b\n", "")
    commit_without_hooks(hooked, "- c\n", "- c\n- b\n")
    assert "- b" in run("git", "commit", "--allow-empty", "-m", "more", code=1).stderr


def test_a_correction_back_to_an_earlier_wording_stops_it_too(hooked, space):
    space.edit(space.memories()[0].id, "second")
    commit(hooked)
    commit_without_hooks(hooked, "- second", "- first")
    assert "- first" in run("git", "commit", "--allow-empty", "-m", "more", code=1).stderr


@pytest.mark.parametrize("way", ["source", "outside", "drop"])
def test_each_way_out_lets_the_commit_pass(hooked, cli, way):
    commit_without_hooks(hooked, "- first\n", "- first\n- typed\n")
    if way == "source":
        git(hooked, "add", write("GEMINI.md", section("first", "typed")))
    else:
        write("AGENTS.md", ("- typed\n\n" if way == "outside" else "") + read("AGENTS.md"))
        cli("snapshot")
        git(hooked, "add", "AGENTS.md")
    git(hooked, "commit", "-m", "settled")
    assert ("- typed" in committed(hooked)) == (way != "drop")
    assert git(hooked, "status", "--porcelain") == ""


def test_the_framework_hook_stops_at_a_committed_line(hooked, cli):
    commit_without_hooks(hooked, "- first", "- corrected")
    assert "- corrected" in cli("hook", "pre-commit-framework", code=1).stderr
    assert "- corrected" in read("AGENTS.md")


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize(
    ("old", "new"),
    [("- first", "- typed"), ("<!-- prettier-ignore-start", "typed\n\n<!-- prettier-ignore-start")],
)
def test_a_merge_or_rebase_keeps_a_line_that_the_other_side_committed(hooked, how, old, new):
    git(hooked, "checkout", "-qb", "side")
    commit_without_hooks(hooked, old, new)
    git(hooked, "checkout", "-q", "main")
    write("api/GEMINI.md", "ours")
    commit(hooked)
    said = run("git", how, "side", code=int(how == "merge")).stderr
    assert "Someone committed" in said
    assert "typed" in read("AGENTS.md") and "ours" in read("AGENTS.md")


def test_a_block_that_a_teammate_left_stale_is_rebuilt_without_a_stop(hooked):
    write("notes.md", f"Setup\n=====\n\nAsk @lead.md or\n@notes.md\n\nkey {TOKEN}\n")
    write("GEMINI.md", "@notes.md\n\n" + section("first <!-- pinned -->"))
    run(PROGRAM, "snapshot")
    git(hooked, "add", "-A")
    git(hooked, "commit", "--no-verify", "-m", "generated")
    for number in range(3):
        write("GEMINI.md", section(f"change {number}"))
        commit_without_hooks(
            hooked, "<!-- gemmamem:begin", f"Prose {number}\n\n<!-- gemmamem:begin"
        )
    shutil.rmtree(".git/gemmamem")
    said = run("git", "commit", "--allow-empty", "-m", "more").stderr
    assert said == "gemmamem: updated and staged AGENTS.md.\n"


@pytest.mark.parametrize("staged_first", [False, True])
def test_an_unrelated_commit_does_not_bring_deleted_text_back(hooked, space, staged_first):
    memory = space.add("MARKER", scope="project").memory
    if staged_first:
        git(hooked, "add", "-A")
    else:
        commit(hooked)
    space.delete(memory.id)
    git(hooked, "add", write("main.py"))
    git(hooked, "commit", "-m", "unrelated")
    assert "MARKER" in committed(hooked) and "MARKER" not in read("AGENTS.md")
    assert not any(b"MARKER" in data for data in files_below(".git/gemmamem").values())
    commit(hooked)
    assert "MARKER" not in committed(hooked) and git(hooked, "status", "--porcelain") == ""


def test_an_unstaged_memory_stays_in_the_working_tree_and_out_of_the_commit(hooked, space):
    space.add("unstaged", scope="project")
    git(hooked, "add", "AGENTS.md")
    assert "typed" not in run("git", "commit", "--allow-empty", "-m", "more").stderr
    assert "- unstaged" in read("AGENTS.md") and "unstaged" not in committed(hooked)
