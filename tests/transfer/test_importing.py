import json

import pytest

from gemmamem import RefusedError
from gemmamem.disk import writing
from tests.support import TOKEN, texts, write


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
