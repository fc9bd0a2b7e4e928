from pathlib import Path

import pytest

from gemmamem import FileError, limits
from gemmamem.markdown.document import Document
from gemmamem.markdown.markers import BEGIN
from tests.support import HEADING as H
from tests.support import PROGRAM, run, write


def nested(depth):
    return H + "".join(f"{'  ' * level}- a\n" for level in range(depth))


def test_a_list_may_be_exactly_as_deep_as_the_limit():
    assert len(Document(nested(50), "f").items) == 1
    with pytest.raises(FileError, match=r"f:52 .* limit of 50"):
        Document(nested(51), "f")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("# a\n" * 2000, "about 1,000"),
        ("> " * 40 + "a\n" + "b\n" * 200, "about 1,000"),
        ((">" * 90 + "\n") * 200, "about 1,000"),
        ("\r" * 600_001, "600,000 lines"),
        ("```\n" + f"{BEGIN}\n" * 101, "100 times"),
    ],
    ids=["headings", "lazy lines", "quotes", "lines", "markers"],
)
def test_dense_markdown_is_refused_by_its_limit(monkeypatch, text, limit):
    monkeypatch.setattr(limits, "BLOCKS", 1000)
    with pytest.raises(FileError, match=limit):
        Document(text, "f")


@pytest.mark.parametrize("start", ["- a", "- 1", "- [a] ", "- 🙂", "- --a", "- .a", "7. a"])
def test_runs_of_one_line_memories_do_not_count_as_structure(monkeypatch, start):
    monkeypatch.setattr(limits, "BLOCKS", 100)
    bullets = "".join(f"{start}{n} <!-- 2026-03-01 15:45 -->\n" for n in range(2000))
    assert len(Document(f"{H}<!--\n- x\n- y\n- z\n-->\n{bullets}", "f").items) == 2000


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"- a\n\n  {H}  - b\n", [3]),
        (f"    {H}    - b\n", [1]),
        (f"Text\n\t{H}- b\n", [2]),
        (f"\xa0{H}- b\n", [1]),
        (f"   {H}- b\n", []),
        (f"- a\n  ```\n  {H}  ```\n", []),
    ],
)
def test_a_heading_that_an_indent_hides_is_found(text, lines):
    assert [error.line for error in Document(text, "f").indented_headings()] == lines


def test_list_and_check_report_an_indented_heading(repo):
    write("GEMINI.md", f"- a\n\n  {H}  - b\n")
    assert "GEMINI.md:3 indents" in run(PROGRAM, "list").stderr
    assert "indented-heading" in run(PROGRAM, "check", "--json").stdout


@pytest.mark.parametrize("tail", ["- plain\r\n", "- café\r\n"])
def test_a_utf16_tail_is_reported_and_never_passed_on(repo, tail):
    data = f"{H}- a\n".encode() + tail.encode("utf-16-le")
    Path("GEMINI.md").write_bytes(data)
    for command, code in [("list", 0), ("context", 0), ("check", 1), ("add --scope project b", 1)]:
        done = run(PROGRAM, *command.split(), code=code)
        said = done.stdout + done.stderr
        assert "GEMINI.md:3" in said and "PowerShell" in said and "\0" not in said
    assert Path("GEMINI.md").read_bytes() == data
