"""Settings shared between machines, submodules, excluded projects, and leaving for good."""

import json
import os

import pytest

from gemmamem import Workspace
from gemmamem.agents.hook import respond
from tests.support import PROGRAM, commit, git, read, run, texts, write

pytestmark = pytest.mark.git


def send(name, **fields):
    return respond("claude", {"hook_event_name": name, "session_id": "s"} | fields)


@pytest.mark.parametrize(
    ("found_in", "cwd", "runs"),
    [
        ("{home}/bin", "{repo}", True),
        ("{home}/bin", "{home}", True),
        ("{repo}/node_modules/.bin", "{repo}", False),
        ("{repo}/node_modules/.bin", "{repo}/src", False),
        (".", "{repo}", False),
    ],
)
def test_a_hook_falls_back_on_the_path_outside_the_project(
    space, repo, home, cli, found_in, cwd, runs
):
    found_in, cwd = (text.format(home=home, repo=repo) for text in (found_in, cwd))
    space.add("Likes tea")
    cli("install", "claude")
    [hook] = json.loads(read(home / ".claude/settings.json"))["hooks"]["SessionStart"][0]["hooks"]
    for folder in (found_in, cwd):
        os.makedirs(folder, exist_ok=True)
    os.symlink(PROGRAM, f"{found_in}/gemmamem")
    line = hook["command"].replace(PROGRAM, "/the/other/machines/gemmamem")
    event, variables = '{"hook_event_name": "SessionStart"}', os.environ | {"PATH": found_in}
    assert (
        "Likes tea" in run("/bin/sh", "-c", line, input=event, cwd=cwd, env=variables).stdout
    ) == runs


def test_in_a_submodule_hooks_give_the_enclosing_projects_memories_too(
    space, repo, tmp_path, monkeypatch
):
    git(tmp_path, "init", "-q", "lib")
    write(tmp_path / "lib/GEMINI.md", "The library's rule.\n")
    commit(tmp_path / "lib")
    git(
        repo,
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        tmp_path / "lib",
        "parts/lib",
    )
    git(repo, "init", "-q", "parts/stranger")
    space.add("Parts are released together", scope="project")
    space.add("Grafana is mine", scope="private", on_demand=True)
    space.add("Sources need a header", scope="project", on_demand=True, when="parts/**/*.c")
    assert send("SessionStart", cwd="parts/stranger", source="clear") == ""
    monkeypatch.chdir("parts/lib")
    opening = send("SessionStart", source="clear")
    assert "library's rule" in opening and "released together" in opening
    assert "Grafana" in send("UserPromptSubmit", prompt="Open grafana")
    assert "header" in send("PostToolUse", tool_input={"path": "a.c"})
    space.add("Something else", scope="project")
    assert send("UserPromptSubmit", prompt="go on") == ""


def test_an_excluded_project_gets_no_hook_tool_extraction_or_sync(
    space, repo, home, tmp_path, cli, model
):
    from gemmamem.agents import mcp_tools  # Wine cannot load the SDK.

    space.add("Likes tea")
    space.add("A client's secret plan", scope="private")
    write("a")
    commit(repo)
    git(repo, "worktree", "add", "-q", tmp_path / "elsewhere")
    write(
        home / ".gemini/gemmamem.toml", model.settings + 'exclude = ["~/../my caf*/"]\nlimit = 9\n'
    )
    for folder in (repo, tmp_path / "elsewhere"):
        assert send("SessionStart", cwd=str(folder)) == ""
    assert "Likes tea" in send("SessionStart", cwd=str(home))
    with pytest.raises(mcp_tools.ToolError, match="excluded"):
        mcp_tools.plan_tidy()
    assert space.extract([{"role": "user", "content": "I like tabs"}]).status == "skipped"
    git(tmp_path, "init", "-q", "--bare", "remote")
    Workspace(home).sync(tmp_path / "remote")
    sent = git(tmp_path / "remote", "log", "-p", "--all")
    assert "Likes tea" in sent and "secret plan" not in sent and not model.requests
    assert "A client's secret plan" in texts(space.memories())


def test_excluding_a_synced_project_removes_nothing_from_the_repository(
    space, repo, home, tmp_path
):
    write("a")
    commit(repo)
    space.add("Synced before", scope="private")
    git(tmp_path, "init", "-q", "--bare", "remote")
    space.sync(tmp_path / "remote")
    settings = write(home / ".gemini/gemmamem.toml", f"exclude = {json.dumps(str(repo))}")
    space.add("Saved since", scope="private")
    space.sync()
    stored = git(tmp_path / "remote", "grep", "-h", "", "HEAD")
    assert "Synced before" in stored and "Saved since" not in stored
    settings.unlink()
    space.sync()
    assert texts(space.memories()) == ["Synced before", "Saved since"]


@pytest.mark.parametrize(
    ("settings", "gives"), [('limit = "many"', True), ("limit = [", True), ("exclude = [", False)]
)
def test_only_a_mistake_that_may_hide_an_exclusion_stops_a_hook(space, home, settings, gives):
    space.add("Likes tea")
    write(home / ".gemini/gemmamem.toml", settings)
    event = '{"hook_event_name": "SessionStart", "session_id": "s"}'
    assert ("Likes tea" in run(PROGRAM, "hook", "claude", input=event).stdout) == gives


def test_uninstall_all_reaches_every_agent_editor_and_clone(repo, home, tmp_path, cli):
    git(tmp_path, "init", "-q", "other")
    cli("install", "git", "claude", "cursor", "vim")
    cli("-C", tmp_path / "other", "install", "git")
    cli("uninstall", code=2)
    cli("uninstall", "--all")
    assert " installed" not in cli("install").stdout.replace("not installed", "")
    assert not (tmp_path / "other/.git/hooks/pre-commit").exists()
    assert "Nothing is installed" in cli("uninstall", "--all").stdout
