import pytest

from gemmamem.markdown.entry import fact_id


@pytest.mark.usefixtures("memories")
def test_a_pipe_gets_one_full_line_for_each_memory(cli):
    cells = ["explicit", "preference", "2026-03-01 15:45", "GEMINI.md", "Prefers tea\n"]
    line = "\t".join([fact_id("Prefers tea"), *cells])
    assert cli("list", "--category", "Preference").stdout == line
    assert cli("list", "--source", "automatic").stdout.count("\n") == 1
    assert cli("list", "--scope", "global", "--json").stdout == "[]\n"


@pytest.mark.usefixtures("memories")
def test_an_empty_list_points_to_the_other_folders(cli):
    assert "--all" in cli("list", "--scope", "directory").stderr
    assert "--all" not in cli("list", "--scope", "directory", "--all").stderr
