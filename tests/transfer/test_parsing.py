import pytest

from gemmamem.text.dates import parse_date
from tests.support import read, section, write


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
            "MEMORY.md", "# Notes\r\n* Ask @team\r\n\r\n```\r\n- code\r\n```\r\n1. Two\r\n   lines"
        )
    )
    assert read(global_file) == section(r"Ask \@team", "Two\n  lines")
