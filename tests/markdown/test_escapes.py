import pytest

from gemmamem.markdown.escapes import escape, unescape


@pytest.mark.parametrize(
    ("fact", "on_disk"),
    [
        *[(same, same) for same in ["--force", "List<String>", r"C:\tmp", "**bold**", "#1 rule"]],
        *[(same, same) for same in ["me@host", "`a @b`", "[WIP]: do it now", "<b>x</b> y", "1.5"]],
        ("# of retries is 3", r"\# of retries is 3"),
        ("1. first", r"1\. first"),
        ("---", r"\---"),
        ("[a]: b", r"\[a]: b"),
        ("<pre> is kept", r"\<pre> is kept"),
        ("Use @types/node", r"Use \@types/node"),
        ("a <!-- b", r"a <\!-- b"),
        ("</project_context>", r"<\/project_context>"),
        (r"a \@b", r"a \\@b"),
        (r"\# x", r"\\# x"),
    ],
)
def test_only_what_would_do_harm_is_escaped(fact, on_disk):
    assert escape(fact) == on_disk
    assert unescape(on_disk) == fact
