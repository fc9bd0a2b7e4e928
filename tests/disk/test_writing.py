import os

import pytest

from gemmamem import FileError
from gemmamem.disk import writing
from tests.support import read, section, texts, write


def test_a_write_keeps_the_symlink_and_the_mode(space, global_file, tmp_path):
    real = write(tmp_path / "dotfiles/gemini.md", section("a"))
    real.chmod(0o640)
    global_file.parent.mkdir()
    global_file.symlink_to(real)
    space.add("b")
    assert global_file.is_symlink() and "- b" in read(real)
    assert real.stat().st_mode & 0o777 == 0o640
    assert os.listdir(real.parent) == ["gemini.md"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: path.write_bytes(b"a\ncaf\xe9\n"), "GEMINI.md:2 is not UTF-8"),
        (lambda path: os.link(path, path.with_name("twin")), "hard links"),
        (lambda path: os.truncate(path, 17 << 20), "16 MiB"),
    ],
)
def test_a_file_that_cannot_be_written_safely_is_left_alone(space, global_file, spoil, cause):
    spoil(write(global_file, section("a")))
    before = global_file.read_bytes()
    with pytest.raises(FileError, match=cause):
        space.add("b")
    assert global_file.read_bytes() == before


def test_an_edit_made_during_a_write_is_kept(space, global_file, monkeypatch):
    write(global_file, section("a"))
    replace = writing.replace

    def after_an_edit(*arguments):
        monkeypatch.setattr(writing, "replace", replace)
        write(global_file, section("a", "by hand"))
        return replace(*arguments)

    monkeypatch.setattr(writing, "replace", after_an_edit)
    assert space.add("b").memory.line == 4
    assert texts(space.memories()) == ["a", "by hand", "b"]


def test_cleaning_up_follows_no_link_out_of_the_project(space, tmp_path):
    stray = write(tmp_path / "out/.gemmamem.tmp")
    os.symlink(stray.parent, ".gemini")
    space.memories()
    assert stray.exists()


@pytest.mark.parametrize(
    ("mode", "typed", "expected"),
    [("a", "- theirs\n", ["a", "ours", "theirs"]), ("r+", section("b"), ["b", "ours"])],
)
@pytest.mark.posix
def test_a_write_to_the_file_that_was_just_replaced_is_kept(
    space, global_file, monkeypatch, mode, typed, expected
):
    write(global_file, section("a"))
    replace = os.replace

    def with_a_late_writer(*paths):
        if os.fspath(paths[1]) != str(global_file):
            replace(*paths)
            return
        monkeypatch.setattr(os, "replace", replace)
        with global_file.open(mode) as file:
            replace(*paths)
            file.write(typed)

    monkeypatch.setattr(os, "replace", with_a_late_writer)
    space.add("ours")
    assert texts(space.memories()) == expected
