import json

import pytest

from tests.support import files_below, read, write


def user_files(folder):
    return {p: data for p, data in files_below(folder).items() if ".gemini/gemmamem/" not in str(p)}


@pytest.mark.parametrize("name", ["vim", "neovim", "emacs", "vscode"])
@pytest.mark.parametrize("configured", [False, True])
def test_installing_twice_changes_nothing_and_uninstalling_restores(
    cli, repo, home, tmp_path, name, configured
):
    if configured:
        write(home / ".emacs", "(setq a 1)\r\n;; no final newline")
        write(".vscode/tasks.json", '{"version":"2.0.0",\n\t"tasks": [{"label": "é"}]}')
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
    assert read(".vscode/tasks.json") == text
