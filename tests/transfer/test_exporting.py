import shutil

from tests.support import TOKEN, files_below, new_section, write


def test_our_json_round_trips_whole(cli, space, home, tmp_path):
    space.add("global", category="a", pin=True)
    space.add(f"key {TOKEN}", scope="private", allow_secret=True)
    space.add("for later", scope="project", on_demand=True)
    nested = new_section(
        "two <!-- 2026-01-02 03:04 auto by me -->\n  - lines",
        "x" * 2100,
        "See @./a.md <!-- TODO -->",
    )
    write("a b/GEMINI.md", nested)
    exported = cli("export").stdout
    assert str(tmp_path) not in exported
    shutil.rmtree(home / ".gemini/gemmamem")
    before = files_below(tmp_path)
    shutil.rmtree(home / ".gemini")
    shutil.rmtree("a b")
    space.clear(scope="project")
    backup = write(tmp_path / "backup.json", exported)
    assert "Imported 6 memories" in cli("import", backup).stdout
    assert "Imported 0 memories; 6 already known" in cli("import", backup).stdout
    backup.unlink()
    shutil.rmtree(home / ".gemini/gemmamem")
    assert files_below(tmp_path) == before
