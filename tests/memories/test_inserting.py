import pytest

from gemmamem.disk import writing
from tests.support import read, section, texts, write


def test_past_the_limit_the_oldest_go_to_the_archive(space, global_file, monkeypatch, warnings):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "4")
    stamps = [
        "hand",
        "b <!-- 2026-02-01 -->",
        "a <!-- 2026-01-01 -->",
        "p <!-- 2020-01-01 pinned -->",
    ]
    write(global_file, section(*stamps))
    evicted = [texts(space.add(word, pin=True).evicted) for word in "wxyz"]
    assert evicted == [["a"], ["b"], ["hand"], []]
    assert read(global_file.with_name("GEMINI.archive.md")) == section(*stamps[2::-1])
    assert "pinned memories stay" in warnings[0]


def test_a_projects_file_only_warns_of_the_limit(space, monkeypatch, warnings):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    space.add_many(["a", "b"], scope="project")
    assert texts(space.memories()) == ["a", "b"] and "team" in warnings[0]


def test_a_crash_between_the_two_writes_destroys_nothing(space, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    space.add("old")
    replace = writing.replace

    def only_archives(path, *rest):
        if "archive" not in path.name:
            raise KeyboardInterrupt
        return replace(path, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "replace", only_archives)
        space.add("new")
    assert texts(space.memories()) == ["old"]
    space.add("new")
    assert (texts(space.memories()), texts(space.memories(archived=True))) == (["new"], ["old"])
