def test_gemini_cli_home_moves_the_home(space, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "other"))
    assert space.add("x").memory.file == tmp_path / "other/.gemini/GEMINI.md"
