import json
import sys
import tomllib

import pytest

from gemmamem.hosts import HOSTS
from gemmamem.integrations import registry
from gemmamem.integrations.command_lines import program
from gemmamem.integrations.steps import FileStep, Options, digest
from gemmamem.project.project import Project
from tests.support import files_below, git, read, write

JSON_HOSTS = ["claude", "copilot", "cursor", "opencode"]


def test_a_broken_file_of_one_host_does_not_keep_the_next_installed(cli, home):
    cli("install", "claude")
    write(home / ".cursor/mcp.json", '{"mcpServers": [')
    result = cli("uninstall", "cursor", "claude", code=1)
    assert "cursor was not uninstalled" in result.stderr
    assert not (home / ".claude/settings.json").exists()


def edit(path, **more):
    write(path, json.dumps(json.loads(read(path)) | more))


@pytest.fixture
def move_program(tmp_path, monkeypatch):
    return lambda: monkeypatch.setattr(sys, "argv", [str(write(tmp_path / "moved/gemmamem"))])


@pytest.fixture(params=["untouched", "edited", "twice", "edited-twice"])
def round_trip(request, cli, move_program):
    """Install and uninstall. Return the settings that were added to the JSON `file` meanwhile."""

    def run(name, file):
        added = {"later": 1} if "edited" in request.param else {}
        cli("install", name)
        if added:
            edit(file, **added)
        if "twice" in request.param:
            move_program()
            assert "Changed" in cli("install", name).stdout
        cli("uninstall", name)
        return added

    return run


@pytest.mark.parametrize("name", JSON_HOSTS)
@pytest.mark.parametrize("command", ["my-wrapper", "gemmamem", "/opt/mine/gemmamem"])
def test_the_users_own_server_comes_back(cli, round_trip, name, command):
    server = HOSTS[name].server
    mine = {server.key: {"gemmamem": {"command": command, "args": ["mcp"], "env": {"A": "1"}}}}
    file = write(server.file(), json.dumps(mine))
    added = round_trip(name, file)
    assert json.loads(read(file)) == mine | added
    assert "not installed" in cli("uninstall", name).stdout
    assert json.loads(read(file)) == mine | added


def test_the_users_own_server_comes_back_after_the_home_has_moved(cli, home, monkeypatch):
    mine = '{"mcpServers": {"gemmamem": {"command": "mine"}}}'
    write(home / ".claude.json", mine)
    cli("install", "claude")
    moved = home.rename(home.with_name("moved"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(moved))
    cli("uninstall", "claude")
    assert read(moved / ".claude.json") == mine
    assert not (moved / ".claude").exists()


def test_a_setting_that_the_user_gave_their_server_meanwhile_stays(cli, home):
    file = write(home / ".claude.json", '{"mcpServers": {"gemmamem": {"command": "mine"}}}')
    cli("install", "claude")
    write(file, read(file).replace('"args"', '"env": {"A": "1"}, "args"'))
    said = cli("uninstall", "claude").stderr
    assert json.loads(read(file))["mcpServers"]["gemmamem"] == {
        "command": "mine",
        "env": {"A": "1"},
    }
    assert "~/.claude.json keeps your own entry" in said


def test_our_server_goes_with_the_settings_that_it_was_given(cli, home):
    file = write(home / ".claude.json", '{"theme": "x"}')
    cli("install", "claude")
    write(file, read(file).replace('"args"', '"env": {"A": "1"}, "args"'))
    cli("uninstall", "claude")
    assert json.loads(read(file)) == {"theme": "x"}


def test_a_server_that_the_user_wrote_between_two_installations_comes_back(cli, home):
    cli("install", "claude")
    file = write(home / ".claude.json", mine := '{"mcpServers": {"gemmamem": {"command": "x"}}}')
    cli("install", "claude")
    cli("uninstall", "claude")
    assert read(file) == mine


def test_the_users_own_server_stays_if_it_needed_no_change(cli, home):
    entry = {"command": program()[0], "args": [*program()[1:], "mcp"], "env": {"A": "1"}}
    file = write(home / ".cursor/mcp.json", mine := json.dumps({"mcpServers": {"gemmamem": entry}}))
    cli("install", "cursor")
    cli("uninstall", "cursor")
    assert read(file) == mine


@pytest.mark.parametrize("twice", [False, True])
def test_the_users_own_codex_server_comes_back_with_its_comments(cli, home, move_program, twice):
    mine = (
        '[mcp_servers.gemmamem]\n# Through the proxy\ncommand = "mine"\nenv_vars = ["A"]\n\n'
        '[mcp_servers.gemmamem.env]\nB = "1" # why\n'
    )
    file = write(home / ".codex/config.toml", mine)
    cli("install", "codex")
    write(file, 'model = "x"\n' + read(file))
    if twice:
        move_program()
        cli("install", "codex")
    cli("uninstall", "codex")
    assert tomllib.loads(read(file)) == tomllib.loads('model = "x"\n' + mine)
    assert mine in read(file)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "qwen"])
def test_the_users_own_hooks_come_back_to_their_groups(round_trip, name):
    mine = {"type": "command", "command": f"nice gemmamem hook {name}", "timeout": 99}
    other = {"type": "command", "command": "other"}
    hooks = {
        "SessionStart": [{"matcher": "startup", "hooks": [mine, other]}],
        HOSTS[name].hooks.events[1]: [{"hooks": [mine]}, {"hooks": [other]}],
        "PostToolUse": [{"hooks": [mine]}],
    }
    file = write(HOSTS[name].hooks.file(), json.dumps({"hooks": hooks}))
    added = round_trip(name, file)
    assert json.loads(read(file)) == {"hooks": hooks} | added


@pytest.mark.posix
def test_a_copy_of_our_hook_with_the_users_timeout_comes_back(round_trip, home):
    mine = {"type": "command", "command": "/opt/gemmamem hook claude || true", "timeout": 99}
    hooks = {"SessionStart": [{"hooks": [mine]}]}
    file = write(home / ".claude/settings.json", json.dumps({"hooks": hooks}))
    added = round_trip("claude", file)
    assert json.loads(read(file)) == {"hooks": hooks} | added


def test_the_users_own_task_comes_back(round_trip, repo):
    tasks = {"version": "2.0.0", "tasks": [{"label": "gemmamem: watch", "command": "mine"}, {}]}
    file = write(repo / ".vscode/tasks.json", json.dumps(tasks))
    added = round_trip("vscode", file)
    assert json.loads(read(file)) == tasks | added


@pytest.mark.parametrize("twice", [False, True])
@pytest.mark.parametrize("name", [*HOSTS, "vim", "neovim", "emacs"])
def test_every_file_of_the_users_in_a_place_of_ours_comes_back(
    cli, repo, home, move_program, name, twice
):
    for step in registry.steps(name, Project(repo, print), Options()):
        assert isinstance(step, FileStep)
        write(step.path, '{"mine": 1}' if step.path.suffix == ".json" else "# mine\n")
    before = files_below(home)
    assert "not installed" in cli("uninstall", name).stdout
    cli("install", name, *(["--allow"] if name == "gemini" else []))
    if twice:
        move_program()
        cli("install", name)
    cli("uninstall", name)
    after = files_below(home)
    del after[home / ".gemini/gemmamem/.gitignore"]
    assert after == before


def test_the_users_own_merge_driver_comes_back(cli, repo, move_program):
    git(repo, "config", "merge.gemmamem.driver", "mine %O %A %B")
    git(repo, "config", "gemmamem.command", "uv run gemmamem")
    before = read(".git/config")
    cli("install", "git")
    move_program()
    cli("install", "git")
    assert "mine" not in read(".git/config")
    cli("uninstall", "git")
    assert read(".git/config") == before
    assert "not installed" in cli("uninstall", "git").stdout


def test_a_receipt_that_is_named_by_the_full_path_is_found(cli, home):
    file = write(home / ".claude.json", '{"mcpServers": {"gemmamem": {"command": "mine"}}}')
    cli("install", "claude")
    folder = home / ".gemini/gemmamem/receipts"
    old, new = (f"{digest(name)[:16]}.json" for name in (str(file.resolve()), "~/.claude.json"))
    (folder / new).rename(folder / old)
    cli("uninstall", "claude")
    assert json.loads(read(file))["mcpServers"]["gemmamem"] == {"command": "mine"}


def as_of_0_2_0(home, *, with_before):
    """That release wrote no format, and no `before` for a file that named us already."""
    for path in (home / ".gemini/gemmamem/receipts").iterdir():
        keys = ("folders", "after", "before") if with_before else ("folders", "after")
        write(path, json.dumps({key: json.loads(read(path))[key] for key in keys}))


@pytest.mark.parametrize("with_before", [False, True])
@pytest.mark.parametrize("name", list(HOSTS))
def test_all_of_ours_goes_with_an_old_receipt(cli, home, move_program, name, with_before):
    cli("install", name)
    as_of_0_2_0(home, with_before=with_before)
    move_program()
    cli("uninstall", name)
    assert [path for path, data in files_below(home).items() if b"gemmamem" in data] == []


@pytest.mark.parametrize("upgraded", [False, True])
def test_the_users_settings_stay_if_an_old_receipt_lacks_their_entry(
    cli, home, move_program, upgraded
):
    mine = '{"mcpServers": {"gemmamem": {"command": "mine", "env": {"A": "1"}}}}'
    file = write(home / ".claude.json", mine)
    cli("install", "claude")
    as_of_0_2_0(home, with_before=False)
    installed = json.loads(read(file))
    if upgraded:
        move_program()
        cli("install", "claude")
    assert "keeps your own entry" in cli("uninstall", "claude").stderr
    assert json.loads(read(file)) == installed


def test_a_receipt_of_a_later_release_is_not_guessed_at(cli, home):
    cli("install", "cursor")
    receipt = min((home / ".gemini/gemmamem/receipts").iterdir())
    assert json.loads(read(receipt))["format"] == 1
    edit(receipt, format=2)
    assert "Upgrade gemmamem" in cli("uninstall", "cursor", code=1).stderr
