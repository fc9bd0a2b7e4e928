import os
import re
import signal
import subprocess
import sys
import threading
import time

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
        process.send_signal(signal.SIGKILL)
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
