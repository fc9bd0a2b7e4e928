import pytest

from gemmamem.sync.texts import Sides, merged
from tests.support import section

FILE = "global/GEMINI.md"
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
            "Mine\n\nOther\n\n" + section("a", "b", "c"),
        ),
    ],
)
def test_a_merge_keeps_both_sides_and_has_no_markers(base, ours, theirs, result):
    assert merged(Sides(base, ours, theirs), FILE) == result


def test_in_a_private_file_every_bullet_is_a_memory():
    sides = Sides("- a\n\n## N\n- b\n", "- a\n- c\n\n## N\n- b\n", "\n## N\n- b\n- d\n")
    assert merged(sides, "projects/x/MEMORY.md") == "- c\n\n## N\n- b\n- d\n"


@pytest.mark.parametrize("base", ["", "One\n\n" + section("x")])
def test_two_new_code_blocks_both_stay_whole(base):
    mine, other = "```sh\ncd x\nmake\n```\n\n", "```sh\ncd x\ntox\n```\n\n"
    ours, theirs, both = (f"One\n\n{text}" + section("x") for text in (mine, other, mine + other))
    assert merged(Sides(base, ours, theirs), FILE) == both


@pytest.mark.parametrize("base", ["", "# Notes\n\n## Auth\n- jwt\n"])
def test_notes_from_two_machines_stay_below_their_own_headings(base):
    mine, other = "## UI\n- blue\n\n", "## Build\nIt is odd.\n\n- slow\n\n"
    ours, theirs, both = (f"# Notes\n\n{t}## Auth\n- jwt\n" for t in (mine, other, mine + other))
    assert merged(Sides(base, ours, theirs), "projects/x/MEMORY.md") == both


def test_prose_does_not_run_into_the_memory_above_it():
    sides = Sides("", "- a\n", "Some words.\n")
    assert merged(sides, "projects/x/MEMORY.md") == "- a\n\nSome words.\n"


def test_a_first_sync_does_not_repeat_what_stands_in_another_order():
    sides = Sides("", section("x") + "\n## Rules\nA\n", "## Rules\nA\n\n" + section("y"))
    result = merged(sides, FILE)
    assert [result.count(part) for part in ("Rules", "Memories", "- x", "- y")] == [1, 1, 1, 1]


def test_where_two_edits_would_leave_a_fence_open_our_prose_stays():
    base, ours, theirs = (
        f"{text}\n" + section("x")
        for text in ("a\nb\nc\nd\n", "```\nA\nb\nc\n```\nd\n", "~~~\nZ\nb\nc\nd\n~~~\n")
    )
    assert merged(Sides(base, ours, theirs + "- y\n"), FILE) == ours + "- y\n"
