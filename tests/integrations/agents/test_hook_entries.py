import json

import pytest

from tests.support import WINDOWS, read, write


def test_cursors_hooks_join_the_users_own_and_leave_them_as_they_were(cli, home, repo):
    theirs = {"version": 1, "hooks": {"postToolUse": [{"command": "./audit.sh"}], "stop": []}}
    file = write(home / ".cursor/hooks.json", json.dumps(theirs))
    cli("install", "cursor")
    first, ours = json.loads(read(file))["hooks"]["postToolUse"]
    assert first == {"command": "./audit.sh"} and "cursor" in ours["command"]
    write(file, json.dumps(json.loads(read(file)) | {"later": True}))
    cli("uninstall", "cursor")
    assert json.loads(read(file)) == theirs | {"later": True}


def test_codex_hands_our_settings_to_the_server(cli, home, repo):
    cli("install", "codex")
    assert all(
        name in read(home / ".codex/config.toml") for name in ("GEMMAMEM_SEMANTIC", "HF_HOME")
    )


@pytest.mark.parametrize(
    ("host", "file", "on_windows"),
    [
        ("qwen", ".qwen/extensions/gemmamem/hooks/hooks.json", "shell"),
        ("claude", ".claude/settings.json", "args"),
    ],
)
def test_on_windows_a_hook_does_not_depend_on_the_hosts_shell(
    cli, home, repo, host, file, on_windows
):
    cli("install", host)
    installed = read(home / file)
    [hook] = json.loads(installed)["hooks"]["PostToolUse"][0]["hooks"]
    assert set(hook) - {"type", "command", "timeout"} == ({on_windows} if WINDOWS else set())
    cli("install", host)
    assert read(home / file) == installed
    cli("uninstall", host)
    assert not (home / file).exists()
