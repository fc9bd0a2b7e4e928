import threading
from contextlib import ExitStack

import pytest

from gemmamem import FileError
from gemmamem.disk import open_files
from tests.support import files_below, texts

pytestmark = pytest.mark.windows
COPIES = ["CONTEXT.md", "index-*.sqlite", "changes.log", "*.baseline", "GEMINI.md"]


@pytest.fixture
def doomed(space, monkeypatch):
    monkeypatch.setattr(open_files, "PATIENCE", 0.05)
    id = space.add("The mascot is a quokka").memory.id
    space.refresh()
    space.recall("mascot")
    return id


def holders(home):
    return {path for path, data in files_below(home).items() if b"quokka" in data}


@pytest.mark.parametrize("pattern", ["GEMINI.md", "changes.log", "*.baseline"])
def test_a_write_waits_for_a_reader_to_finish(space, home, warnings, monkeypatch, pattern):
    monkeypatch.setattr(open_files, "PATIENCE", 60)
    id = space.add("a quokka").memory.id
    threading.Timer(0.5, next(home.rglob(pattern)).open("rb").close).start()
    space.delete(id)
    assert not holders(home) and not warnings


def test_a_file_that_stays_open_is_named_and_left_whole(space, doomed, global_file):
    before = global_file.read_bytes()
    with global_file.open("rb"), pytest.raises(FileError, match="md is open in another program"):
        space.add("b")
    assert global_file.read_bytes() == before


@pytest.mark.parametrize("patterns", [COPIES[:1], COPIES[1:2], COPIES[2:3], COPIES[:4], COPIES])
def test_delete_clears_what_it_can_and_names_the_rest(space, doomed, home, warnings, patterns):
    opened = {next(home.rglob(pattern)) for pattern in patterns}
    with ExitStack() as stack, pytest.raises(FileError) as failure:
        for path in opened:
            stack.enter_context(path.open("rb"))
        space.delete(doomed)
    assert holders(home) <= opened
    for path in holders(home):
        assert f"{path.name} still holds the text" in str(failure.value)
    assert not any("emptied" in warning for warning in warnings)


def test_an_open_baseline_is_emptied_where_it_is(space, doomed, home):
    with next(home.rglob("*.baseline")).open("rb"):
        space.delete(doomed)
    assert texts(space.memories()) == [] and not holders(home)


@pytest.mark.parametrize("pattern", ["changes.log", "GEMINI.md"])
def test_deleting_again_finishes_the_job(space, doomed, home, pattern):
    with next(home.rglob(pattern)).open("rb"), pytest.raises(FileError, match="memory again"):
        space.delete(doomed)
    space.delete(doomed)
    assert not holders(home)
