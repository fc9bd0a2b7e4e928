import pytest

from gemmamem import RefusedError
from gemmamem.markdown.entry import fact_id
from tests.memories.samples import FILE, HAND, MULTI, TWO
from tests.support import TOKEN, read, section, write


def test_edits_touch_no_other_byte(cli, repo):
    write("GEMINI.md", FILE)
    cli("edit", HAND[:4].upper(), "Use", "@a/b")
    assert read("GEMINI.md") == FILE.replace("By hand", r"Use \@a/b")
    write("GEMINI.md", FILE)
    cli("edit", HAND, "--pin", "--category", "Work")
    assert read("GEMINI.md") == FILE.replace("By hand", "By hand <!-- #work pinned -->")
    cli("edit", HAND, "--no-pin", "--category", "")
    assert read("GEMINI.md") == FILE
    assert "Two lines" in cli("forget", TWO).stdout
    assert read("GEMINI.md") == FILE.replace(MULTI, "")


def test_an_edit_may_not_make_a_duplicate_or_a_secret(space):
    write("GEMINI.md", section("a", "b"))
    for text, cause in [("B.", "already"), (TOKEN, "GitHub")]:
        with pytest.raises(RefusedError, match=cause):
            space.edit(fact_id("a"), text)
