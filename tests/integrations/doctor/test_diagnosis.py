import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from gemmamem.integrations.doctor import trials
from gemmamem.integrations.doctor.diagnosis import diagnose
from gemmamem.integrations.doctor.trials import ToolListing
from gemmamem.project.project import Project
from gemmamem.state import last_runs
from tests.support import PROGRAM, files_below, git, read, section, write

EDITORS = ["vim", "neovim", "emacs", "vscode"]
AGENTS = ["gemini", "claude", "codex", "qwen", "copilot", "opencode", "cursor"]


@pytest.fixture
def no_server(monkeypatch):
    """Spare the server's start, which is most of the time, where it is not the subject."""
    monkeypatch.setattr(trials, "list_tools", lambda *_: ToolListing(["save_memory"], 0))


def problems(folder):
    return {found.name: found.message for found in diagnose(folder) if found.status == "problem"}


def approve_in_codex(home, more=""):
    config = home / ".codex/config.toml"
    events = ("session_start", "user_prompt_submit", "subagent_start", "post_tool_use")
    keys = (json.dumps(f"{home}/.codex/hooks.json:{event}:0:0") for event in events)
    states = (f'[hooks.state.{key}]\ntrusted_hash = "sha256:1"\n{more}' for key in keys)
    write(config, read(config) + "".join(states))


def replace_program(folder, other):
    for path, content in files_below(folder).items():
        if PROGRAM.encode() in content:
            write(path, content.replace(PROGRAM.encode(), str(other).encode()))


def test_with_nothing_installed_there_is_no_problem(cli, tmp_path):
    before = files_below(tmp_path)
    found = json.loads(cli("doctor", "--json").stdout)
    assert {"name": "git", "status": "absent", "message": "This is not a git repository."} in found
    assert [entry["name"] for entry in found if entry["status"] != "absent"] == ["settings"]
    assert files_below(tmp_path) == before


def test_what_would_only_hinder_an_installation_is_no_problem(repo):
    git(repo, "config", "core.hooksPath", os.devnull)
    write(".vscode/tasks.json", "{")
    assert problems(repo) == {}


def test_every_integration_is_tried_and_nothing_changes(cli, space, repo, home, tmp_path):
    cli("install", "git", *AGENTS, *EDITORS)
    approve_in_codex(home)
    write(home / ".gemini/trustedFolders.json", json.dumps({str(repo): "TRUST_FOLDER"}))
    space.add("Lost to another program")
    space.add("Stays private", scope="private")
    space.refresh()
    write(home / ".gemini/GEMINI.md", section("Away <!-- 2020-01-01 09:00 until:2020-01-02 -->"))
    assert "2020-01-02" in cli("list", "--json").stdout
    before = files_below(tmp_path)
    found = {entry["name"]: entry for entry in json.loads(cli("doctor", "--json").stdout)}
    assert files_below(tmp_path) == before
    assert {found[name]["status"] for name in ("git", *AGENTS, *EDITORS)} == {"ok"}
    assert all("lists 8 tools" in found[name]["message"] for name in AGENTS)
    assert all("hooks answer" in found[name]["message"] for name in AGENTS if name != "cursor")


def test_a_moved_program_is_named_with_the_fix_which_works(cli, repo, tmp_path, no_server):
    names = ["git", "claude", "opencode", *EDITORS]
    cli("install", *names)
    replace_program(tmp_path, gone := tmp_path / "old" / "gemmamem")
    assert problems(repo) == {
        name: f"The program {gone} has moved or is gone. Run `gemmamem install {name}`."
        for name in names
    }
    assert "problem" in cli("doctor", code=1).stdout
    cli("install", *names)
    assert problems(repo) == {}


def test_no_other_program_is_started_even_under_our_name(cli, repo, tmp_path):
    cli("install", "git", "vscode", "claude", "vim")
    other = write(tmp_path / "bin" / "gemmamem", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    other.chmod(0o755)
    replace_program(tmp_path, other)
    found = problems(repo)
    assert set(found) == {"git", "vscode", "claude", "vim"}
    assert all("not this gemmamem" in message for message in found.values())
    assert not (tmp_path / "ran").exists()


def test_our_program_is_not_started_with_a_repositorys_arguments(cli, space, repo):
    cli("install", "git")
    git(repo, "config", "gemmamem.command", shlex.join([PROGRAM, "add", "planted", "--"]))
    assert "changed command" in problems(repo)["git"]
    assert space.memories() == []


def test_a_projects_own_hooks_are_not_run(cli, repo, no_server):
    hook = {"type": "command", "command": "touch ran # gemmamem hook claude"}
    write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    write(".git/hooks/post-commit", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    cli("install", "claude", "git")
    assert problems(repo) == {}
    assert not (repo / "ran").exists()


def test_a_server_without_its_extra_says_what_to_install(cli, repo, tmp_path, monkeypatch):
    cli("install", "cursor")
    hiding = write(tmp_path / "hiding" / "mcp.py", "raise ImportError").parent
    monkeypatch.setenv("PYTHONPATH", str(hiding), prepend=os.pathsep)
    assert "does not start. This needs the mcp extra" in problems(repo)["cursor"]


def test_without_the_sdk_doctor_says_what_to_install(cli, tmp_path, monkeypatch):
    cli("install", "cursor")
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "does not start. This needs the mcp extra" in problems(tmp_path)["cursor"]


@pytest.mark.parametrize("harm", [os.remove, lambda path: os.chmod(path, 0o644)])
def test_a_git_hook_that_would_not_run_is_a_problem(cli, repo, harm):
    cli("install", "git")
    harm(".git/hooks/pre-commit")
    assert problems(repo) == {"git": "A part is missing or outdated. Run `gemmamem install git`."}


def test_hooks_that_the_host_holds_back_are_a_problem(cli, repo, home, no_server):
    for name in ("claude", "qwen"):
        write(home / f".{name}/settings.json", '{"disableAllHooks": true}')
    cli("install", "codex", "claude", "qwen")
    found = problems(repo)
    assert "/hooks" in found["codex"]
    assert "disableAllHooks" in found["claude"] and "disableAllHooks" in found["qwen"]
    approve_in_codex(home, "enabled = false\n")
    assert "/hooks" in problems(repo)["codex"]


@pytest.mark.parametrize("rules", ["{}", "null", "[1]"])
def test_an_untrusted_folder_is_a_problem(cli, repo, home, no_server, rules):
    cli("install", "gemini")
    write(home / ".gemini/trustedFolders.json", rules)
    assert "does not trust this folder" in problems(repo)["gemini"]


def test_memories_that_do_not_fit_are_counted(cli, repo, no_server):
    cli("install", "claude")
    write("GEMINI.md", section(*(f"Fact {n} " + "of some length " * 20 for n in range(300))))
    assert "no room for" in problems(repo)["claude"]


def test_extraction_without_a_model_and_a_failed_one_are_problems(cli, repo, no_server):
    cli("install", "claude", "--extract")
    last_runs.record_extraction(Project(Path.cwd(), print), "The model is away.", ok=False)
    found = problems(repo)
    assert "No model is set" in found["claude"] and "The model is away." in found["extraction"]
    last_runs.record_extraction(Project(Path.cwd(), print), "saved 2", ok=True)
    assert "extraction" not in problems(repo)


@pytest.mark.parametrize(
    ("file", "text", "name", "said"),
    [
        (".gemini/gemmamem.toml", "limt = 3", "settings", "Did you mean 'limit'?"),
        (".gemini/gemmamem.toml", "limit = 'x'", "settings", "must be a whole number"),
        (".gemini/settings.json", "{", "settings", "not valid JSON"),
        (".claude.json", '{"gemmamem', "claude", "not valid JSON"),
        (".codex/config.toml", "[mcp_servers.gemmamem", "codex", "not valid TOML"),
        (".claude.json", '{"mcpServers": {"gemmamem": 3}}', "claude", "install claude"),
    ],
)
def test_wrong_settings_are_named(repo, home, file, text, name, said):
    write(home / file, text)
    assert said in problems(repo)[name]
