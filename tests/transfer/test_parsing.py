import json

import pytest

from gemmamem import FileError, limits
from gemmamem.markdown.labels import parse_date
from tests.support import new_section, read, texts, write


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


def test_the_bullets_of_any_markdown_come_in_as_text(space, global_file):
    space.import_(
        write(
            "../MEMORY.md",
            "# Notes\r\n* Ask @team\r\n\r\n```\r\n- code\r\n```\r\n1. Two\r\n   lines",
        )
    )
    assert read(global_file) == new_section(r"Ask \@team", "Two\n  lines")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_is_read_as_its_bom_says(cli, space, encoding):
    space.import_(write("../a.txt", "\ufeff• Café\r\n".encode(encoding)))
    cli("add", "-", input="\ufeffThé\r\n".encode(encoding))
    assert texts(space.memories()) == ["Café", "Thé"]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_text_in_an_unmarked_encoding_is_refused_with_the_cause(space, encoding):
    with pytest.raises(FileError, match="Save it as UTF-8"):
        space.import_(write("a.md", "- Café\n".encode(encoding)))


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.md", lambda: "- " + "x" * limits.FILE_BYTES),
        ("a.md", lambda: "- x\n" * (limits.IMPORT_LINES + 1)),
        ("a.json", lambda: json.dumps([{"fact": "x" * 2000}] * 9000)),
        ("a.json", lambda: json.dumps([{"fact": "x"}] * (limits.IMPORT_ENTRIES + 1))),
        ("a.json", lambda: "[" + "{}," * 3_000_000),
    ],
)
def test_an_oversized_import_is_refused_before_its_entries_are_read(space, monkeypatch, name, make):
    for reader in ("read_markdown", "_each"):
        monkeypatch.delattr(f"gemmamem.transfer.parsing.{reader}")
    with pytest.raises(FileError, match="the limit of"):
        space.import_(write(name, make()))
