import json
import tomllib

import pytest

from gemmamem.hosts import HOSTS
from tests.support import read, write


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


@pytest.mark.parametrize("name", list(HOSTS))
def test_an_agent_is_installed_where_its_description_says_and_removed_again(cli, name):
    host = HOSTS[name]
    cli("install", name)
    files = [host.server.file(), *([host.hooks.file()] if host.hooks else [])]
    assert all("gemmamem" in read(file) for file in files)
    assert "already installed" in cli("install", name).stdout
    cli("uninstall", name)
    assert not any(file.exists() for file in files)


def test_claudes_state_file_is_made_for_the_user_alone(cli, home):
    cli("install", "claude")
    assert (home / ".claude.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } } # mine\n',
        'mcp_servers = { gemmamem = { command = "old" }, other = { command = "x" } } # mine\n',
        'mcp_servers = { other = { command = "x" }, gemmamem = { command = "old" } } # mine\n',
        '[mcp_servers]\ngemmamem = { command = "old" }\nother = { command = "x" } # mine\n',
        '\ufeffmcp_servers.other.command = "x" # mine\r\nmcp_servers.gemmamem.command = "old"\r\n',
    ],
)
def test_codex_servers_may_be_in_any_form_of_table(cli, home, text):
    config = write(home / ".codex/config.toml", text)

    def parsed():
        return tomllib.loads(read(config).removeprefix("\ufeff"))

    before = parsed()
    cli("install", "codex")
    assert parsed()["mcp_servers"]["gemmamem"]["args"] == ["mcp"]
    assert parsed()["mcp_optional_startup_grace_ms"] == 0
    write(config, read(config) + "# later\n")
    cli("uninstall", "codex")
    assert parsed() == before and "# mine" in read(config)


def test_qwens_settings_may_have_comments_since_they_are_not_edited(cli, home):
    settings = write(home / ".qwen/settings.json", text := '{\n  // mine\n  "theme": "x"\n}')
    cli("install", "qwen")
    manifest = json.loads(read(home / ".qwen/extensions/gemmamem/qwen-extension.json"))
    assert (manifest["name"], manifest["mcpServers"]["gemmamem"]["args"]) == ("gemmamem", ["mcp"])
    assert read(settings) == text
    cli("uninstall", "qwen")
    assert list((home / ".qwen").iterdir()) == [settings]


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_installing_again_points_the_extraction_hook_at_the_moved_program_too(cli, name):
    cli("install", name, "--extract")
    file = HOSTS[name].hooks.file()
    working = json.loads(read(file))
    write(file, read(file).replace(f"gemmamem hook {name}", f"old/gemmamem hook {name}"))
    assert json.loads(read(file))["hooks"]["SessionEnd"] != working["hooks"]["SessionEnd"]
    cli("install", name)
    assert json.loads(read(file)) == working


def test_half_an_emoji_in_a_hosts_state_stays_as_it_is(cli, home):
    state = write(home / ".claude.json", '{"history": ["café, cut at \\ud83d"]}')
    cli("install", "claude")
    assert '"café, cut at \\ud83d"' in read(state) and "gemmamem" in read(state)
