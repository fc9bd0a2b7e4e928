import json
import tomllib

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
