import pytest

from gemmamem.agents.hook import respond
from tests.support import PROJECT, TOKEN, commit, git, run, section, write


def prepare():
    """Do what every `npm install` does."""
    run("node", PROJECT / "tests/rigs/node_modules/husky/bin.js")


def guard_is_said_to_be_off():
    said = []
    respond("claude", {"hook_event_name": "SessionStart"}, said.append)
    return any("no credential is stopped" in line for line in said)


def commit_credential(repo, code):
    write("GEMINI.md", section(f"The key is {TOKEN}"))
    git(repo, "add", "-A")
    return run("git", "commit", "-qm", "leak", code=code)


@pytest.mark.parametrize("husky_first", [True, False])
def test_with_team_the_guard_survives_huskys_prepare(repo, cli, husky_first):
    write(".husky/pre-commit", "echo their own check >&2")
    if husky_first:
        prepare()
    cli("init", "--team", "--yes")
    prepare()
    commit(repo)
    done = commit_credential(repo, code=1)
    assert "own check" in done.stderr and done.stderr.count("adds what looks like") == 1
    assert not guard_is_said_to_be_off()


def test_a_member_without_gemmamem_can_commit(repo, cli, monkeypatch):
    write(".husky/pre-commit", "true\n")
    cli("init", "--team", "--yes")
    cli("uninstall", "git")
    prepare()
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    commit_credential(repo, code=0)


def test_without_team_the_next_chat_says_that_the_guard_is_off(repo, cli):
    write(".husky/pre-commit", "true\n")
    cli("init", "--yes")
    assert not guard_is_said_to_be_off()
    prepare()
    assert guard_is_said_to_be_off()
