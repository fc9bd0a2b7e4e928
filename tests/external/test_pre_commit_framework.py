import sys

from tests.support import PROJECT, TOKEN, commit, git, read, run, section, write


def test_the_hook_rewrites_and_fails_and_keeps_unstaged_edits(repo):
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]\n')
    write("other.txt", "committed\n")
    commit(repo)
    git(repo, "add", write("GEMINI.md", section("shared")))
    write("other.txt", "unstaged\n")
    command = [sys.executable, "-m", "pre_commit", "try-repo", PROJECT, "gemmamem"]
    assert "Updated AGENTS.md" in run(*command, code=1, timeout=600).stdout
    assert "- shared" in read("AGENTS.md") and read("other.txt") == "unstaged\n"
    git(repo, "add", "AGENTS.md")
    assert "Passed" in run(*command, timeout=600).stdout


def test_the_hook_that_a_team_adds_stops_a_credential(repo, cli):
    write(".pre-commit-config.yaml", "repos:\n- repo: meta\n  hooks: [{id: identity}]\n")
    cli("init", "--team", "--yes")
    commit(repo)
    run(sys.executable, "-m", "pre_commit", "run", "gemmamem")
    write("GEMINI.md", section(f"The key is {TOKEN}"))
    git(repo, "add", "-A")
    done = run(sys.executable, "-m", "pre_commit", "run", "gemmamem", code=1)
    assert "adds what looks like" in done.stdout
