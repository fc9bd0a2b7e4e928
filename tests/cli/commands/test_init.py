import re
import shutil

import pytest

from gemmamem.integrations.agents import config
from tests.support import commit, files_below, git, on_terminal, texts, write


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH, so that this machine's agents are not found."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def claude_memory(repo, home):
    folder = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(repo)) / "memory"
    return write(folder / "day.md", "---\nname: day\ntype: project\n---\nWe ship on Mondays.\n")


def installed(cli):
    return re.findall(r"(?m)^(\w+) +installed", cli("install").stdout)


def test_it_sets_up_what_it_finds_and_a_second_run_changes_nothing(
    cli, space, claude_memory, programs, tmp_path
):
    write(programs / "codex").chmod(0o755)
    first = cli("init", "--yes")
    assert "Import 1 memory from claude" in first.stdout and "Now try" in first.stdout
    assert "/hooks" in first.output
    assert installed(cli) == ["git", "claude", "codex"]
    assert [(m.scope, m.text) for m in space.memories()] == [("private", "We ship on Mondays.")]
    before = files_below(tmp_path)
    assert "nothing to set up" in cli("init").stdout
    assert files_below(tmp_path) == before


def test_a_dry_run_or_no_terminal_only_shows_the_plan(cli, claude_memory, tmp_path):
    before = files_below(tmp_path)
    assert "We ship on Mondays." in cli("init", "--dry-run").stdout
    refused = cli("init", code=1)
    assert "Set up claude, in ~/.claude.json" in refused.stdout and "--yes" in refused.stderr
    assert files_below(tmp_path) == before


def test_on_a_terminal_it_asks(cli, repo):
    assert "Go ahead?" in on_terminal("init", typed=b"n\n")
    assert installed(cli) == []
    on_terminal("init", typed=b"y\n")
    assert installed(cli) == ["git"]


def test_no_line_is_wider_than_a_terminal_of_80_columns(repo, claude_memory, programs):
    for agent in ("gemini", "codex", "qwen", "copilot", "opencode"):
        write(programs / agent).chmod(0o755)
    fact = "We ship on Mondays, once the release notes are written and two people have read them."
    write(claude_memory, f"---\nname: day\ntype: project\n---\n{fact}\n")
    for folder in ("accounts", "billing", "catalogue"):
        write(f"{folder}/AGENTS.md", "Run the tests.\n")
    git(repo, "remote", "add", "origin", "../origin.git")
    for options in (["--yes"], ["--team", "--yes"]):
        shown = on_terminal("init", *options, columns=80)
        assert "The plan:" in shown and "catalogue/AGENTS.md" in shown
        assert [line for line in shown.splitlines() if len(line) > 80] == []
        assert "--team" in options or fact in " ".join(shown.split())


def test_tracked_files_are_neither_changed_nor_imported(cli, space, repo):
    write("hooks/pre-commit", "#!/bin/sh\ntrue\n").chmod(0o755)
    write(".serena/memories/team.md", "The team's own note.\n")
    commit(repo)
    git(repo, "config", "core.hooksPath", "hooks")
    write(".serena/memories/mine.md", "My own note.\n")
    before = git(repo, "status", "--porcelain")
    assert "gemmamem install git" in cli("init", "--yes").stderr
    assert git(repo, "status", "--porcelain") == before
    [text] = texts([*space.memories(), *space.memories(archived=True)])
    assert "My own note." in text


def test_a_missing_extra_is_told_before_the_plan(cli, claude_memory, monkeypatch):
    monkeypatch.setattr(config, "find_spec", lambda _: None)
    said = cli("init", "--yes").output
    assert said.count("needs the mcp extra") == 1
    assert said.index("needs the mcp extra") < said.index("The plan")


def test_one_agents_broken_settings_do_not_stop_the_rest(cli, claude_memory, home):
    write(home / ".codex/config.toml", "[broken")
    assert "not valid TOML" in cli("init", "--yes").stderr
    assert installed(cli) == ["git", "claude"]


def test_our_own_folder_is_no_sign_of_gemini_cli(cli):
    cli("add", "Likes tea")
    assert "Found no agent" in cli("init", "--yes").stderr
    assert installed(cli) == []
