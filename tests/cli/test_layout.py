import pytest
from wcwidth import width

from gemmamem.cli import layout
from tests.support import on_terminal, section, write


@pytest.mark.usefixtures("memories")
@pytest.mark.parametrize("command", ["list", "recall"])
@pytest.mark.parametrize("columns", [40, 80])
def test_a_terminal_gets_a_layout_that_fits(command, columns):
    shown = on_terminal(command, columns=columns)
    assert "\x1b[" in shown and shown.count("語") == 12
    assert max(width(line) for line in shown.splitlines()) <= columns


def test_a_table_leaves_out_empty_columns(tmp_path, repo, global_file):
    write(global_file, section("By hand"))
    assert on_terminal("list", columns=100, NO_COLOR="1").split()[:2] == ["ID", "TEXT"]


def test_a_table_marks_automatic_memories_and_no_others(repo, global_file):
    write(global_file, section("By hand", "Extracted <!-- 2026-03-02 09:10 auto -->"))
    head, *_, by_hand, extracted = on_terminal("list", columns=100, NO_COLOR="1").splitlines()
    assert head.split() == ["ID", "SOURCE", "DATE", "TEXT"]
    assert by_hand.split()[1:] == ["By", "hand"]
    assert extracted.split()[1:] == ["auto", "2026-03-02", "Extracted"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("  Set up vim, in ~/a-b, ~/c-d/e-f", ["  Set up vim, in ~/a-b,", "      ~/c-d/e-f"]),
        ("If you want, run `gemmamem init`.", ["If you want, run", "    `gemmamem init`."]),
        ("語語語語語語 語語語語語語", ["語語語語語語", "    語語語語語語"]),
        ("Add this to it yourself, now:\n  a:  1", ["Add this to it yourself, now:", "  a:  1"]),
    ],
)
def test_a_paragraph_breaks_between_words_and_keeps_what_is_copied(text, lines, monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    assert "\n".join(layout.paragraph(text)) == text
    monkeypatch.setattr(layout, "on_terminal", lambda: True)
    assert layout.paragraph(text) == lines
