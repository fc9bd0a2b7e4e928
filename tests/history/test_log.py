import shutil
import time

import pytest

from gemmamem import FileError
from gemmamem.history import log
from gemmamem.markdown.entry import fact_id
from tests.support import FIXTURES, files_below, read, section, texts, write

DAMAGES = {
    "overwritten": (lambda data: b"\0\xff garbage" * 50, []),
    "cut": (lambda data: data[:-20], ["b", "a"]),
    "a changed letter": (lambda data: data.replace(b"- b", b"- x"), ["c", "a"]),
    "no header": (lambda data: data.partition(b"\n")[2], ["c", "b", "a"]),
}


@pytest.fixture
def path(home):
    return home / ".gemini/gemmamem/history/changes.log"


def added(space):
    return [change.added[0].text for change in space.history(actor="python")]


@pytest.mark.parametrize("kind", DAMAGES)
def test_a_damaged_log_is_set_aside_and_what_can_be_read_is_kept(space, path, warnings, kind):
    damage, kept = DAMAGES[kind]
    for word in "abc":
        space.add(word)
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    assert added(space) == kept
    [aside] = path.parent.glob("damaged-*")
    assert aside.read_bytes() == damaged and aside.name in warnings[0]
    space.remove(fact_id("a"))
    space.undo()
    assert texts(space.memories()) == ["a", "b", "c"] and len(warnings) == 1


def test_a_folder_in_its_place_is_set_aside(space, path, warnings):
    path.mkdir(parents=True)
    space.delete(space.add("a").memory.id)
    assert "set aside" in warnings[0] and space.history()[0].erased == 1


def test_old_changes_expire_and_their_numbers_are_not_used_again(space, home, monkeypatch):
    space.remove(space.add("quokka").memory.id)
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    space.add("new")
    assert [change.change for change in space.history()] == [3]
    assert not any(b"quokka" in data for data in files_below(home).values())


def test_a_newer_format_is_left_alone(space, path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(log, "FORMAT", log.FORMAT + 1)
        space.add("a")
    before = path.read_bytes()
    with pytest.raises(FileError, match="Upgrade"):
        space.history()
    assert path.read_bytes() == before


def test_a_log_of_format_1_is_read_and_undone(space, path, global_file, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", "99999")
    shutil.copy(FIXTURES / "history-format-1.log", write(path))
    lines = [log._decoded(line) for line in path.read_bytes().splitlines()]
    for row in lines[1:]:
        row[-1][0][0][0] = str(global_file)
    path.write_bytes(b"".join(log._encoded(row) + b"\n" for row in lines))
    write(global_file, section("Uses pnpm", "Likes tea"))
    assert [change.action for change in space.history()] == ["remove", "edit"]
    space.undo()
    space.undo()
    assert read(global_file) == section("Uses npm", "Ships on Fridays <!-- pinned -->", "Likes tea")


def test_a_set_aside_log_expires_though_nothing_is_written(space, home, path, monkeypatch):
    write(path, "damaged quokka")
    space.history()
    assert any(b"quokka" in data for data in files_below(home).values())
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    space.history()
    assert not any(b"quokka" in data for data in files_below(home).values())


def test_damage_does_not_start_the_numbers_again(space, path):
    space.add("a")
    space.delete(fact_id("a"))
    path.write_bytes(path.read_bytes().replace(b"delete", b"d"))
    space.add("b")
    assert space.history()[0].change > 1
