import json
import shutil

import pytest

from gemmamem import RefusedError
from gemmamem.disk import writing
from gemmamem.text.dates import parse_date
from tests.support import TOKEN, files_below, read, section, texts, write


def test_our_json_round_trips_whole(cli, space, home, tmp_path):
    space.add("global", category="a", pin=True)
    space.add(f"key {TOKEN}", scope="private", allow_secret=True)
    space.add("for later", scope="project", on_demand=True)
    nested = section(
        "two <!-- 2026-01-02 03:04 auto by me -->\n  - lines",
        "x" * 2100,
        "See @./a.md <!-- TODO -->",
    )
    write("a b/GEMINI.md", nested)
    exported = cli("export").stdout
    assert str(tmp_path) not in exported
    before = files_below(tmp_path)
    shutil.rmtree(home / ".gemini")
    shutil.rmtree("a b")
    space.clear(scope="project")
    backup = write(tmp_path / "backup.json", exported)
    assert "Imported 6 memories" in cli("import", backup).stdout
    assert "Imported 0 memories; 6 already known" in cli("import", backup).stdout
    backup.unlink()
    assert files_below(tmp_path) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_powershells_memory_json_is_read(space, encoding):
    text = '{\r\n "Date": "2026-03-01T14:20:59", "category": "Work / Tools",'
    text += ' "fact": "It\\u0027s é"\r\n}'
    assert space.import_(write("memory.json", text.encode(encoding))).tokens > 0
    assert space.export(format="gemma") == [
        {"date": "2026-03-01 14:20", "category": "work-tools", "fact": "It's é"}
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "2026/3/25 2:20 PM",
        "25.03.2026 14:20",
        "3/25/2026 14:20:00",
        "March 25th, 2026 14:20",
        "25 Mar 2026, 14:20",
    ],
)
def test_a_retyped_date_that_means_one_day_is_read(typed):
    assert parse_date(typed) == "2026-03-25 14:20"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"fact": "x", "date": "01/02/2026"}, "ambiguous"),
        ({"fact": "x", "date": "soon"}, "not understood"),
        ({"fact": TOKEN}, "GitHub token"),
        ({"fact": 3}, "must be a string"),
        ({"note": "x"}, 'no "fact"'),
        ("x", "not a JSON object"),
    ],
)
def test_a_bad_entry_is_named_and_nothing_is_imported(space, entry, cause):
    with pytest.raises(RefusedError, match=f"entry 2: .*{cause}"):
        space.import_(write("memory.json", json.dumps([{"fact": "fine"}, entry])))
    assert space.memories() == []


@pytest.mark.parametrize("file", ["../GEMINI.md", "/tmp/GEMINI.md", "README.md"])
def test_an_export_cannot_name_another_file(space, file):
    data = {"format": 1, "memories": [{"text": "x", "scope": "project", "file": file}]}
    with pytest.raises(RefusedError, match="not a memory file inside this project"):
        space.import_(write("backup.json", json.dumps(data)))


def test_the_bullets_of_any_markdown_come_in_as_text(space, global_file):
    space.import_(
        write(
            "MEMORY.md", "# Notes\r\n* Ask @team\r\n\r\n```\r\n- code\r\n```\r\n1. Two\r\n   lines"
        )
    )
    assert read(global_file) == section(r"Ask \@team", "Two\n  lines")


def test_ten_thousand_entries_are_one_write_to_each_file(space, monkeypatch):
    file = write("memory.json", json.dumps([{"fact": f"fact {n}"} for n in range(10_000)]))
    written, replace = [], writing.replace
    monkeypatch.setattr(writing, "replace", lambda *a: written.append(a[0].name) or replace(*a))
    assert space.import_(file).archived == 9500
    assert space.import_(file).added == 0
    assert written == ["GEMINI.archive.md", "GEMINI.md"]
    assert texts(space.memories())[0] == "fact 9500"


def test_what_git_ignored_is_not_imported_into_a_file_that_it_would_track(space):
    write(".gitignore", "GEMINI.md")
    space.add("mine", scope="project")
    backup = write("backup.json", json.dumps(space.export()))
    space.clear(scope="project")
    write(".gitignore")
    space.import_(backup)
    assert [memory.scope for memory in space.memories()] == ["private"]
