import pytest

from tests.support import on_terminal, read, section


@pytest.mark.usefixtures("memories")
def test_clear_asks_on_a_terminal():
    assert "Delete 3 memories" in on_terminal("clear", "--scope", "project", typed=b"n\n")
    assert "tea" in read("GEMINI.md")
    on_terminal("clear", "--scope", "project", typed=b"y\n")
    assert read("GEMINI.md") == section()
