import pytest

from gemmamem.syncing.three_way import Sides, across_files, merged
from tests.support import section

FILE, ARCHIVE = "global/GEMINI.md", "global/GEMINI.archive.md"
STAMP = " <!-- 2026-01-01 10:00 -->"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        (section("a", "b"), section("b", "c"), section("a", "d"), section("c", "d")),
        (section("a"), section("a 1"), section("a 2"), section("a 1", "a 2")),
        (
            section("a" + STAMP),
            section("a <!-- pinned -->"),
            section("a <!-- #x -->"),
            section("a <!-- pinned -->"),
        ),
        (
            "Old\n\n" + section("a"),
            "Mine\n\n" + section("a"),
            "Other\n\n" + section("a", "b"),
            "Mine\n\n" + section("a", "b"),
        ),
        ("One\n", "One\nTwo\n", "One\nThree\n", "One\nTwo\nThree\n"),
        ("One\n", "One\nTwo\n", "One\n\n" + section("a"), "One\nTwo\n\n" + section("a")),
        (
            "",
            "Mine\n\n" + section("a", "b"),
            "Other\n\n" + section("b", "c"),
            "Mine\nOther\n\n" + section("a", "b", "c"),
        ),
    ],
)
def test_a_merge_keeps_both_sides_and_has_no_markers(base, ours, theirs, result):
    assert merged(Sides(base, ours, theirs), FILE) == result


def test_in_a_private_file_every_bullet_is_a_memory():
    sides = Sides("- a\n\n# Notes\n- b\n", "- a\n- c\n\n# Notes\n- b\n", "\n# Notes\n- b\n- d\n")
    assert merged(sides, "projects/x/MEMORY.md") == "- c\n\n# Notes\n- b\n- d\n"


def test_a_move_does_not_bring_back_what_the_other_side_removed():
    sides = {FILE: Sides(section("a"), section(), section()), ARCHIVE: Sides("", "", section("a"))}
    assert across_files(sides, {FILE: section(), ARCHIVE: section("a")})[ARCHIVE] == section()
