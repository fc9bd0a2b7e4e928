import os

import pytest

from gemmamem import NotFoundError, RefusedError
from gemmamem.stores.users import folder_name
from tests.support import texts


def test_no_user_name_reaches_another_store():
    names = [
        "ana",
        "Ana",
        "ana.",
        "%41na",
        "é",
        "e\u0301",
        "nul",
        "a:1",
        "12",
        "a@b.c",
        "Z" * 99,
        "Z" * 98,
    ]
    folders = [folder_name(name) for name in names]
    assert len({folder.lower().rstrip(". ") for folder in folders}) == len(names)
    assert all(folder.isascii() and len(folder) < 256 for folder in folders)
    assert "nul" not in folders and "a@b.c" in folders
    for name in ["", "..", "a/b", "a\\b", "a\n", "x" * 300]:
        with pytest.raises(RefusedError):
            folder_name(name)


def test_a_users_store_stands_alone_and_clears_without_trace(space, home):
    space.add("everyone's")
    mine = space.add("mine", user="ana@example.com").memory
    assert texts(space.memories(user="ana@example.com")) == ["mine"]
    assert texts(space.memories()) == ["everyone's"]
    for user in (None, "bo"):
        with pytest.raises(NotFoundError):
            space.delete(mine.id, user=user)
    space.archive(mine.id, user="ana@example.com")
    assert texts(space.clear(user="ana@example.com").deleted) == ["mine"]
    assert os.listdir(home / ".gemini/gemmamem/users") == []
