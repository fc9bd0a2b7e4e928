import itertools
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from types import SimpleNamespace

import pytest

from gemmamem import FileError
from gemmamem.disk import locks
from gemmamem.disk.locks import locked
from tests.support import PROGRAM, read, section, texts, write


def adder(prefix, count):
    code = f"import gemmamem\nfor n in range({count}): gemmamem.Workspace().add(f'{prefix} {{n}}')"
    return subprocess.Popen([sys.executable, "-c", code])


def test_eight_processes_lose_nothing(space):
    assert [process.wait() for process in [adder(f"p{n}", 25) for n in range(8)]] == [0] * 8
    assert set(texts(space.memories())) == {f"p{p} {n}" for p in range(8) for n in range(25)}


def test_a_killed_writer_leaves_a_whole_file_and_no_lock(space, global_file):
    write(global_file, "# Mine\n\n" + section("first"))
    for turn in range(6):
        process = adder(f"k{turn}", 400)
        while f"k{turn} 0" not in read(global_file):
            assert process.poll() is None
        time.sleep(0.003 * turn)
        process.kill()
        process.wait()
        assert re.fullmatch(
            r"# Mine\n\n.*\n- first\n(- \w+ \d+ <!-- .{16} -->\n)+", read(global_file)
        )
        subprocess.run([PROGRAM, "add", f"after {turn}"], check=True, capture_output=True)
        assert sorted(os.listdir(global_file.parent)) == ["GEMINI.md", "gemmamem"]


def test_opposite_moves_adds_and_deletes_neither_lose_nor_deadlock(space):
    ids = {
        scope: [
            r.memory.id for r in space.add_many([f"{scope} {n}" for n in range(20)], scope=scope)
        ]
        for scope in ("global", "project", "private")
    }
    jobs = [
        lambda: [space.move(id, scope="project") for id in ids["global"]],
        lambda: [space.move(id, scope="global") for id in ids["project"]],
        lambda: [space.delete(id) for id in ids["private"]],
        lambda: [space.add(f"new {n}") for n in range(20)],
    ]
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    homes = {"global": "project", "project": "global", "new": "global"}
    expected = [(f"{word} {n}", scope) for word, scope in homes.items() for n in range(20)]
    assert sorted((m.text, m.scope) for m in space.memories()) == sorted(expected)


def test_a_lock_leaves_only_the_new_folders_that_were_used(tmp_path):
    top = write(tmp_path / "top/file").parent
    (top / "old").mkdir()
    with pytest.raises(KeyError), locked(top / "old", top / "a/b", top / "a/c", top / "used/d"):
        write(top / "used/file")
        raise KeyError
    left = sorted(path.relative_to(top).as_posix() for path in top.rglob("*"))
    assert left == ["file", "old", "used", "used/file"]


def test_a_new_folder_stays_while_another_holds_its_lock(tmp_path):
    with ExitStack() as other:
        with locked(tmp_path / "a/b"):
            other.enter_context(locked(tmp_path / "a"))
        assert os.listdir(tmp_path / "a") == []


def test_racing_for_a_folder_that_comes_and_goes_keeps_it_there_for_its_holder(tmp_path):
    def hold(name):
        for _ in range(50):
            with locked(tmp_path / "a/b" / name):
                (tmp_path / "a/b" / name / "file").touch(exist_ok=False)
                (tmp_path / "a/b" / name / "file").unlink()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, ["", "c", "c", "d"]))


def test_a_file_where_the_folder_should_be_is_named(tmp_path):
    with pytest.raises(FileError, match="cannot be written to"), locked(write(tmp_path / "a")):
        pass


@pytest.mark.parametrize("is_written", [True, False])
def test_a_waiter_gives_up_only_where_nobody_gets_to_write(tmp_path, monkeypatch, is_written):
    os.utime(tmp_path, (0, time.time() + 3600 if is_written else 0))
    clock, attempts = itertools.count(step=10), iter([None] * 5 + [lambda: None])
    monkeypatch.setattr(
        locks, "time", SimpleNamespace(**vars(time) | {"monotonic": clock.__next__})
    )
    monkeypatch.setattr(locks, "_try_lock", lambda folder: next(attempts))
    with nullcontext() if is_written else pytest.raises(locks.BusyError), locked(tmp_path):
        assert is_written
