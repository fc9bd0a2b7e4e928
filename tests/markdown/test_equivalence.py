import pytest

from gemmamem.markdown.equivalence import KnownText, lines_of, same_but_for_layout


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("### A\n* b c", "### A\n\n- b\n  c"),
        ("1. a\n1. b", "1. a\n2. b"),
        ("a|b\n-|-\n1|2", "| a   | b   |\n| --- | --- |\n| 1   | 2   |"),
        ("价格以分计算", "价格以\n分计算"),
        ("~~~sh\nls\n~~~\n\n***", "```sh\nls\n```\n\n---"),
    ],
)
def test_layout_makes_no_difference(one, other):
    assert same_but_for_layout(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("- __init__.py", "- **init**.py"),
        ("- *.snap", r"- \*.snap"),
        ("- port 80", "- port 81"),
        ("- a >= b", "- a <= b"),
        ("- git status", "- gitstatus"),
        ("- Never:\n  - push", "- Never:\n- push"),
        ("- a\n- b", "- a b"),
        ("```\nif a:\n  b\n```", "```\nif a:\nb\n```"),
        ("[a]: http://x:80", "[a]: http://x:81"),
        ("a|b\n-|-\n1|2|3", "a|b\n-|-\n1|2|4"),
    ],
)
def test_any_other_change_does(one, other):
    assert not same_but_for_layout(one, other)


def test_wordings_know_a_line_in_any_format_but_not_in_part():
    known = KnownText(["* Never edit __init__.py <!-- pinned -->\n* Key: abc is old\n"])
    block = "- Never edit\n  **init**.py\n- edit __init__.py\n- Key: [redacted] is old\n"
    assert [line.text for line in known.lacking(lines_of(block))] == ["- edit __init__.py"]
