import pytest

from tests.support import section, write

MEMORIES = [
    "Prefers tea <!-- 2026-03-01 15:45 #preference -->",
    "日本語の長い文章" * 12 + " <!-- 2026-03-02 09:10 #project auto -->",
    "A bell\x07 and \x1b]0;a title\x07 and \x9b2J",
]


@pytest.fixture
def memories(repo):
    write("GEMINI.md", section(*MEMORIES))
