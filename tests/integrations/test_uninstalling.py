from tests.support import write


def test_a_broken_file_of_one_host_does_not_keep_the_next_installed(cli, home):
    cli("install", "claude")
    write(home / ".cursor/mcp.json", '{"mcpServers": [')
    result = cli("uninstall", "cursor", "claude", code=1)
    assert "cursor was not uninstalled" in result.stderr
    assert not (home / ".claude/settings.json").exists()
