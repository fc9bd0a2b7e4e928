import json

from tests.support import read, section, write


def given(cli, repo):
    event = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(repo)}
    return cli("hook", "codex", input=json.dumps(event)).stdout


def test_a_snapshot_in_another_layout_counts_as_read(cli, repo):
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    write("GEMINI.md", "Keep functions short.\n\n" + section("Uses pnpm"))
    cli("snapshot")
    write("GEMINI.md", read("GEMINI.md").replace("Keep ", "Keep\n").replace("- ", "\n* "))
    assert "short" not in given(cli, repo) and "pnpm" not in given(cli, repo)
    write("GEMINI.md", read("GEMINI.md").replace("short", "tiny"))
    assert "tiny" in given(cli, repo)


def test_codex_gets_the_memories_of_a_snapshot_that_it_cuts_off(cli, repo):
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    write("GEMINI.md", "Give each function one job.\n\n" * 1200)
    cli("add", "--scope", "project", "The staging cluster is named heron")
    assert read("AGENTS.md").index("heron") > 32 * 1024
    assert "heron" in given(cli, repo)


def test_codex_cuts_off_where_a_trusted_projects_config_says(cli, repo, home):
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    write(".codex/config.toml", "project_doc_max_bytes = 100")
    cli("add", "--scope", "project", "The staging cluster is named heron")
    assert "heron" not in given(cli, repo)
    write(home / ".codex/config.toml", f"projects.{json.dumps(str(repo))}.trust_level='trusted'")
    assert "heron" in given(cli, repo)
