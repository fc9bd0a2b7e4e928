import errno
import os

import pytest

from gemmamem import FileError
from gemmamem.disk import writing
from tests.support import read, section, texts, write

pytestmark = pytest.mark.posix


def failing(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.fixture(params=["mounted", "another owner's"])
def irreplaceable(request, repo, monkeypatch):
    """Mounting and giving a file away both need root, so their errors stand in for them."""
    path, replace = write(repo / "GEMINI.md", section("a", "b")), os.replace
    if request.param == "mounted":
        busy = failing(errno.EBUSY)
        monkeypatch.setattr(os, "replace", lambda a, b: (busy if b == str(path) else replace)(a, b))
    else:
        monkeypatch.setattr("gemmamem.disk.writing._copy_metadata", failing(errno.EPERM))
    return path


def test_such_a_file_grows_and_shrinks_in_place(space, irreplaceable):
    inode = irreplaceable.stat().st_ino
    added = space.add("c", scope="project").memory
    assert texts(space.memories()) == ["a", "b", "c"]
    space.delete(space.memories()[0].id, added.id)
    assert read(irreplaceable) == section("b")
    assert irreplaceable.stat().st_ino == inode
    assert sorted(os.listdir()) == [".git", "GEMINI.md"]


def test_a_disk_that_fills_up_leaves_it_as_it_was(space, irreplaceable, monkeypatch):
    def write_a_little(file, offset, data):
        os.pwrite(file.fileno(), data[:2], offset)
        failing(errno.ENOSPC)()

    monkeypatch.setattr(writing, "_write_at", write_a_little)
    with pytest.raises(FileError, match="No space left"):
        space.add("c", scope="project")
    assert read(irreplaceable) == section("a", "b")


def test_another_programs_edit_is_not_overwritten(tmp_path):
    path = write(tmp_path / "GEMINI.md", "theirs")
    assert not writing._write_in_place(path, b"old", b"new")
    assert read(path) == "theirs"
