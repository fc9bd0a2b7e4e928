import json
import tomllib

import pytest

from tests.support import files_below, read, write


def user_files(folder):
    return {p: data for p, data in files_below(folder).items() if ".gemini/gemmamem/" not in str(p)}


@pytest.mark.parametrize("name", ["vim", "neovim", "emacs", "vscode", "gemini", "claude", "codex"])
@pytest.mark.parametrize("configured", [False, True])
def test_installing_twice_changes_nothing_and_uninstalling_restores(
    cli, repo, home, tmp_path, name, configured
):
    if configured:
        write(home / ".emacs", "(setq a 1)\r\n;; no final newline")
        write(".vscode/tasks.json", '{"version":"2.0.0",\n\t"tasks": [{"label": "é"}]}')
        write(home / ".claude.json", '{"mcpServers": {"other": {"command": "x"}}}')
        write(home / ".claude/settings.json", '{"hooks": {"SessionStart": [{"hooks": []}]}}')
        write(home / ".codex/config.toml", '# mine\r\n[mcp_servers.other]\r\ncommand = "x"')
    before = user_files(tmp_path)
    assert "\n+" in cli("install", name, "--dry-run").stdout
    assert user_files(tmp_path) == before
    cli("install", name)
    installed = user_files(tmp_path)
    assert "already installed" in cli("install", name).stdout
    assert f"{name:8}installed" in cli("install").stdout
    assert before != installed == user_files(tmp_path)
    cli("uninstall", name)
    assert user_files(tmp_path) == before
    assert f"{name:8}not installed" in cli("install").stdout


def test_uninstalling_keeps_what_the_user_added_since(cli, repo):
    cli("install", "vscode")
    data = json.loads(read(".vscode/tasks.json"))
    assert data["tasks"][0]["runOptions"] == {"runOn": "folderOpen"}
    data["tasks"].append({"label": "build"})
    write(".vscode/tasks.json", json.dumps(data))
    cli("uninstall", "vscode")
    assert json.loads(read(".vscode/tasks.json"))["tasks"] == [{"label": "build"}]


def test_json_with_comments_is_left_alone_and_the_snippet_is_printed(cli, repo):
    text = '{\n  // mine\n  "tasks": []\n}'
    write(".vscode/tasks.json", text)
    assert '"runOn": "folderOpen"' in cli("install", "vscode", code=1).stderr
    assert "Nothing was installed" in cli("install", "vim", "vscode", code=1).stderr
    assert read(".vscode/tasks.json") == text
    assert "not installed" in cli("uninstall", "vim").stdout


def test_agents_keep_the_rest_of_their_config_when_it_has_changed_since(cli, home):
    mine = {"hooks": [{"type": "command", "command": "mine"}]}
    settings = write(
        home / ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [mine]}})
    )
    cli("install", "claude", "codex")
    config = home / ".codex/config.toml"
    assert tomllib.loads(read(config))["mcp_servers"]["gemmamem"]["args"] == ["mcp"]
    write(settings, json.dumps(json.loads(read(settings)) | {"model": "x"}))
    write(config, 'model = "x" # mine\n' + read(config) + "\n# notes\n[b]\n")
    cli("uninstall", "claude", "codex")
    assert json.loads(read(settings)) == {"hooks": {"SessionStart": [mine]}, "model": "x"}
    assert read(config) == 'model = "x" # mine\n\n# notes\n[b]\n'


def test_allow_covers_reading_and_saving_only(cli, home):
    assert "without asking" in cli("install", "gemini", "--allow").stderr
    rules = tomllib.loads(read(home / ".gemini/policies/gemmamem.toml"))["rule"]
    allowed = {"save_memory", "recall_memories", "list_memories", "get_context"}
    assert {rule["toolName"] for rule in rules} == allowed
    assert not (home / ".gemini/settings.json").exists()
