import pytest

from gemmamem.merging.driver import merge_driver
from tests.merging.samples import H, S, merged
from tests.support import read, write


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        (S("use npm", "port 80"), S("port 81"), S("use npm", "port 82")),
        (S("port 80"), S("new <!-- pinned -->", "port 81"), S("port 82")),
        (f"{H}- a\n### Never\n- b\n", S("a"), f"{H}- a\n### Never\n- b\n- t\n"),
    ],
)
def test_what_only_a_person_can_settle_conflicts(base, ours, theirs):
    text, clean = merged(base, ours, theirs)
    assert not clean and theirs.splitlines()[-1] in text.partition("=======")[2]


def test_a_change_of_line_endings_carries_over_to_the_other_sides_memories():
    assert merged(S("a"), S("a").replace("\n", "\r\n"), S("a", "t"))[0] == S("a", "t").replace(
        "\n", "\r\n"
    )


def test_other_text_conflicts_as_in_git():
    text, clean = merged("x\n\n" + S("a"), "o\n\n" + S("a", "b"), "t\n\n" + S("a", "c"))
    assert (text, clean) == (
        "<<<<<<< ours\no\n=======\nt\n>>>>>>> theirs\n\n" + S("a", "b", "c"),
        False,
    )


def test_bytes_that_are_not_utf_8_merge_as_in_git():
    paths = [
        write(n, H.encode() + t)
        for n, t in zip("oab", [b"- \xe9\n", b"- \xe9\n", b"- t\n"], strict=True)
    ]
    assert merge_driver(*paths, 7) and read("a") == S("t")
