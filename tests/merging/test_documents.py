import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.merging.samples import H, S, merged

numbers = st.lists(st.integers(1, 9), unique=True, max_size=6)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        (S("a", "b"), S("b", "o"), S("a", "b", "t"), S("b", "o", "t")),
        (S("a"), S("a", "x <!-- 2026-01-01 -->"), S("a", "X."), S("a", "x <!-- 2026-01-01 -->")),
        (S("a", "b"), S("A2", "b"), S("a", "B2"), S("A2", "B2")),
        (S("a"), S("a <!-- pinned -->"), S(), S()),
        (S("a"), S("a", "o"), S("a <!-- pinned -->"), S("a <!-- pinned -->", "o")),
        ("", S("o"), "# T\n\n" + S("t"), "# T\n\n" + S("o", "t")),
        ("x", "x\n\n" + S("o"), "x\ny\n\n" + S("t"), "x\ny\n\n" + S("o", "t")),
        (f"{H}\n- a\n\n# B\n", f"{H}\n\n# B\n", f"{H}\n- a\n- t\n\n# B\n", f"{H}\n- t\n\n# B\n"),
        (S("a"), f"{H}* a\n", S("a <!-- pinned -->"), S("a <!-- pinned -->")),
        (S(), S("a"), S("a <!-- pinned -->"), S("a <!-- pinned -->")),
        (S("port 80"), S("new", "port 81"), S("port 81"), S("new", "port 81")),
        ("", S("o"), f"{H}  - t\n", S("o", "t")),
        (
            f"{H}Do:\n- a\n\nNever:\n- b\n",
            f"{H}Ops:\n- o\n\nDo:\n- a\n\nNever:\n- b\n",
            f"{H}Do:\n- a\n\nNever:\n- b\n- t\n",
            f"{H}Ops:\n- o\n\nDo:\n- a\n\nNever:\n- b\n- t\n",
        ),
        (H[:-1], S("o"), S("t"), S("o", "t")),
        (S("a")[:-1], S("a", "o"), S("a", "t")[:-1], S("a", "o", "t")),
        (f"x\n\n{H}- a\n", "x\n", f"x\n\n{H}- a\n- t\n", f"x\n\n{H}- t\n"),
        (
            f"{H}- a\n### X\n- x\n",
            f"{H}- a\n- o\n### Y\n- x\n",
            f"{H}- a\n### X\n- x\n- t\n  more\n",
            f"{H}- a\n- o\n### Y\n- x\n\n### X\n\n- t\n  more\n",
        ),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_memories_merge_as_sets(base, ours, theirs, result, ending):
    sides = [text.replace("\n", ending) for text in (base, ours, theirs)]
    assert merged(*sides) == (result.replace("\n", ending), True)


def test_two_edits_of_one_memory_conflict_and_the_rest_merges():
    text, clean = merged(S("a", "b"), S("one", "b", "o"), S("two", "b", "t"))
    assert not clean
    assert text == f"{H}<<<<<<< ours\n- one\n=======\n- two\n>>>>>>> theirs\n- b\n- o\n- t\n"


def test_a_replacement_with_a_new_stamp_is_no_edit():
    new = [f"{word} <!-- 2026-01-01 -->" for word in ("o", "t")]
    assert merged(S("a"), S(new[0]), S(new[1])) == (S(*new), True)


@settings(max_examples=100)
@given(numbers, numbers, numbers)
def test_any_three_lists_merge_to_the_right_set(base, ours, theirs):
    def file(members):
        return "Top\n\n" + S(*(f"m{n} <!-- 2026-01-0{n} -->" for n in members)) + "\n# End\n"

    text, clean = merged(file(base), file(ours), file(theirs))
    found = [int(line[3]) for line in text.splitlines() if line.startswith("- ")]
    expected = {*ours, *theirs} - (set(base) - (set(ours) & set(theirs)))
    assert clean and sorted(found) == sorted(expected) and text == file(found)
