import os

import pytest

from gemmamem import FileError, NotFoundError, RefusedError, limits
from gemmamem.stores.users import folder_name
from tests.support import section, texts, write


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


def test_names_are_accepted_as_keyboards_type_them_and_kept_apart(space):
    names = [
        "علی\u200cرضا",
        "علیرضا",
        "山田\u3000太郎",
        "山田 太郎",
        "ශ්\u200dරී",
        "Jean\u00a0Luc",
        "דנה\u200f",
        "សុខ\u200bសាន",
        "\U0002ebf0",  # Newer than some Pythons' tables.
        "👩\u200d💻",
    ]
    for number, name in enumerate(names):
        space.add(f"fact {number}", user=name)
    for number, name in enumerate(names):
        assert texts(space.memories(user=name)) == [f"fact {number}"]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("ana\n", "U+000A, at position 4"),
        ("a/b", "U+002F SOLIDUS, at position 2"),
        ("a\u202eb", "U+202E RIGHT-TO-LEFT OVERRIDE"),
        ("\ufeffana", "U+FEFF"),
        ("a\udcff", "U+DCFF"),
        ("\u3000\u200c", "only U+3000, U+200C"),
        ("", "empty"),
    ],
)
def test_a_refusal_names_the_character(space, name, said):
    with pytest.raises(RefusedError) as refusal:
        space.memories(user=name)
    assert said in str(refusal.value)


DAMAGE = {
    "latin-1": lambda path: write(path, section("café").encode("latin-1")),
    "utf-16": lambda path: write(path, section("tea").encode("utf-16")),
    "too large": lambda path: write(path, b"x" * (limits.FILE_BYTES + 1)),
    "too deep": lambda path: write(path, section("- " * 200 + "tea")),
    "conflict": lambda path: write(path, section("a") + "<<<<<<< a\n- b\n=======\n>>>>>>> b\n"),
    "folder": lambda path: path.mkdir(),
    "looping link": lambda path: path.symlink_to(path.name),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["GEMINI.md", "GEMINI.archive.md"])
def test_a_user_with_an_unreadable_file_is_erased_after_asking(cli, space, home, name, damage):
    space.add("active", user="ana")
    space.add("archived", user="ana", on_demand=True)
    file = home / ".gemini/gemmamem/users/ana" / name
    file.unlink()
    DAMAGE[damage](file)
    said = cli("clear", "--user", "ana", code=1).stderr
    assert "1 memory" in said and "the unreadable" in said and os.path.lexists(file)
    assert f"{name}, which could not be read" in cli("clear", "--user", "ana", "--yes").stdout
    assert os.listdir(file.parent.parent) == []


def test_erasing_names_the_unreadable_target_of_a_link_and_leaves_it(space, home, warnings):
    file = space.add("a", user="ana").memory.file
    file.unlink()
    file.symlink_to(target := write(home / "elsewhere.md", b"\xff"))
    assert space.clear(user="ana").unreadable == [file]
    assert target.exists() and "elsewhere.md, stays" in warnings[0]


def test_an_unreadable_file_that_is_no_users_is_never_deleted(space, global_file):
    write(global_file, b"My notes \xff")
    with pytest.raises(FileError, match="UTF-8"):
        space.clear(scope="global")
    assert global_file.read_bytes() == b"My notes \xff"


def test_clearing_an_unknown_user_deletes_nothing(cli):
    assert "no memories" in cli("clear", "--user", "nobody").stdout
