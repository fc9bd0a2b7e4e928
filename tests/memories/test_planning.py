import os

import pytest

from gemmamem.disk import writing
from gemmamem.markdown.entry import fact_id
from tests.support import new_section, read, section, texts, write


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
    assert evicted == [["a"], ["hand"], ["b"], []]
    assert read(global_file.with_name("GEMINI.archive.md")) == new_section(
        stamps[2], stamps[0], stamps[1]
    )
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


def test_an_undated_memory_is_as_old_as_the_next_dated_one(space, global_file, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "4")
    old, older = "<!-- 2025-01-01 10:00 -->", "<!-- 2020-01-01 10:00 -->"
    write(global_file, section("c", f"d {old}", "a", f"b {older}"))
    evicted = [space.add(f"new {n}").evicted[0].text for n in range(5)]
    assert evicted == ["a", "b", "c", "d", "new 0"]


def test_an_archive_outside_the_dotfiles_is_pointed_out(space, home, global_file, warnings):
    linked = write(home / "dotfiles/GEMINI.md", section("a", "b"))
    global_file.parent.mkdir()
    os.symlink(linked, global_file)
    space.archive(fact_id("a"))
    assert "link into ~/dotfiles" in warnings.pop()
    archive = global_file.with_name("GEMINI.archive.md")
    os.symlink(archive.rename(linked.with_name(archive.name)), archive)
    space.archive(fact_id("b"))
    assert not warnings and "- b" in read(linked.with_name(archive.name))
