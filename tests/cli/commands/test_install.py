import pytest

from tests.support import files_below, write


def user_files(folder):
    return {
        p: data
        for p, data in files_below(folder).items()
        if ".gemini/gemmamem/" not in p.as_posix()
    }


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
    assert f"{name:10}installed" in cli("install").stdout
    assert before != installed == user_files(tmp_path)
    cli("uninstall", name)
    assert user_files(tmp_path) == before
    assert f"{name:10}not installed" in cli("install").stdout
