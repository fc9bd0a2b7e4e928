from pathlib import Path


def test_gemini_cli_home_moves_the_home(fake_space, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", "/other")
    assert fake_space.add("x", dry_run=True).memory.file == Path("/other/.gemini/GEMINI.md")
