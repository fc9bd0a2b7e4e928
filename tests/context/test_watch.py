import errno
import os
import queue
import random
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from watchdog.events import EventsLostEvent

from gemmamem.context import watch
from gemmamem.context.watch import FolderObserver
from gemmamem.project.project import Project
from tests.context import random_edits
from tests.support import PROGRAM, WINDOWS, commit, eventually, git, read, run, write


@contextmanager
def watching(*options, stop=signal.SIGTERM):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([PROGRAM, "watch", *options], **pipes) as process:
        try:
            yield Path(process.stdout.readline().strip())
        finally:
            process.send_signal(signal.SIGTERM if WINDOWS else stop)
        assert process.wait(20) == 0 or WINDOWS  # There, the signal kills it outright.
        assert "Traceback" not in process.stderr.read()


@contextmanager
def watching_here(repo):
    said, ready = [], queue.SimpleQueue()
    watcher = watch.Watcher(Project(repo, said.append), None, False, said.append)
    thread = threading.Thread(target=watcher.run, args=(ready.put,))
    thread.start()
    try:
        yield ready.get(timeout=20), said, watcher
    finally:
        watcher.stop()
        thread.join()


def shows(live, word, present=True):
    eventually(lambda: (word in read(live)) == present)


def test_every_kind_of_change_is_followed_by_its_events(
    repo, space, global_file, tmp_path, monkeypatch
):
    monkeypatch.setattr(watch, "LOOK_EVERY", 600)
    write("GEMINI.md", "@docs/x.md\n")
    write("pkg/keep")
    real = write(tmp_path / "dotfiles/g.md")
    global_file.parent.mkdir()
    global_file.symlink_to(real)
    commit(repo)
    with watching_here(repo) as (live, _, _):
        for path, word in [
            ("docs/x.md", "import"),
            ("pkg/a/b/GEMINI.md", "deep"),
            (real, "linked"),
        ]:
            write(path, word)
            shows(live, word)
        os.replace(write("pkg/a/b/draft", "renamed"), "pkg/a/b/GEMINI.md")
        shows(live, "renamed")
        os.rename("pkg/a", "pkg/c")
        shows(live, "pkg/c/b/GEMINI.md")
        os.rename(write(tmp_path / "far/in/GEMINI.md", "moved in").parent.parent, "pkg/far")
        shows(live, "moved in")
        os.rename("pkg/far", tmp_path / "far")
        shows(live, "moved in", False)
        write(".geminiignore", "c/")
        shows(live, "renamed", False)
        write("NOTES.md", "another name")
        write(".gemini/settings.json", '{"context": {"fileName": "NOTES.md"}}')
        shows(live, "another name")
        shutil.rmtree("docs")
        shows(live, "import", False)
        git(repo, "checkout", "-qb", "side")
        write("top/GEMINI.md", "on the side")
        commit(repo)
        shows(live, "on the side")
        git(repo, "checkout", "-q", "main")
        shows(live, "on the side", False)
        git(repo, "checkout", "-q", "side")
        shows(live, "on the side")
        write("top/GEMINI.md", "edited after")
        shows(live, "edited after")


@pytest.mark.parametrize("options", [(), ("--poll",)])
def test_files_that_appear_later_are_found_and_a_bad_one_is_survived(
    repo, home, global_file, options
):
    with watching(*options, stop=signal.SIGINT) as live:
        write(global_file, "worldwide")
        shows(live, "worldwide")
        write(home / ".gemini/tmp/slug/.project_root", str(repo))
        write(home / ".gemini/tmp/slug/memory/MEMORY.md", "- mine")
        shows(live, "mine")
        write("a/GEMINI.md", b"\xff")
        write(global_file, "second")
        write("a/GEMINI.md", "mended")
        shows(live, "mended")
        shows(live, "second")


def test_the_document_equals_a_full_rebuild_after_any_burst_of_edits(repo, space, home):
    rng = random.Random(0)
    with watching_here(repo) as (live, _, _):
        for _ in range(20):
            for _ in range(3):
                random_edits.edit(rng, space, home)
            expected = random_edits.rebuilt(space)
            eventually(lambda expected=expected: read(live) == expected)


def test_a_save_shows_even_if_the_files_state_is_the_same(repo, space, monkeypatch):
    write("GEMINI.md", "@docs/x.md\n")
    write("docs/x.md", "imported")
    write("a/GEMINI.md", "old")
    write("b/GEMINI.md", "key = " + "ghp_" + "aB3" * 12)
    monkeypatch.setattr(watch, "LOOK_EVERY", 600)
    monkeypatch.setattr(watch, "states", dict.fromkeys)
    with watching_here(repo) as (live, said, _):
        for word in ("one", "two"):
            os.replace(write("a/draft", word), "a/GEMINI.md")
            shows(live, word)
        assert read(live) == random_edits.rebuilt(space)
        write("docs/x.md", "changed")
        shows(live, "changed")
    assert len([message for message in said if "b/GEMINI.md" in message]) == 1


def test_a_second_watcher_says_so_and_exits(repo):
    with watching():
        assert "already watching" in run(PROGRAM, "watch", code=1).stderr


def test_a_burst_is_one_rebuild_and_its_own_write_is_none(repo, home, monkeypatch):
    write(".gitignore", "live.md\n")
    write("GEMINI.md")
    monkeypatch.setenv("GEMMAMEM_LIVE", "live.md")
    for name, seconds in [("QUIET", 1), ("LONGEST_BURST", 30), ("LOOK_EVERY", 600)]:
        monkeypatch.setattr(watch, name, seconds)
    with watching_here(repo) as (live, said, watcher):
        for number in range(30):
            write("GEMINI.md", f"edit {number}")
        eventually(lambda: said)
        assert "edit 29" in read(live)
        assert not watcher._classify(watch.Event(str(live)))
    assert said == ["Updated live.md"]


def test_lost_events_cause_a_search(repo, monkeypatch):
    write("a/b/keep")
    dispatch = FolderObserver.dispatch
    monkeypatch.setattr(FolderObserver, "dispatch", lambda self, event: None)
    with watching_here(repo) as (live, _, watcher):
        write("a/b/GEMINI.md", "unseen")
        dispatch(watcher._observer, EventsLostEvent(str(repo)))
        shows(live, "unseen")


def test_it_polls_when_watches_run_out(repo, monkeypatch):
    def exhausted(*_):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    write("a/keep")
    with watching_here(repo) as (live, said, _):
        monkeypatch.setattr(FolderObserver, "_schedule", exhausted)
        os.mkdir("a/b")
        eventually(lambda: any("polling instead" in message for message in said))
        write("a/b/GEMINI.md", "by polling")
        shows(live, "by polling")


def test_a_write_that_failed_is_tried_again_with_no_further_event(repo):
    write("GEMINI.md", "first\n")
    with watching_here(repo) as (live, said, _):
        live.chmod(0o444)
        write("GEMINI.md", "second\n")
        eventually(lambda: any("read-only" in message for message in said))
        time.sleep(2 * watch.LOOK_EVERY)  # The look after a rebuild would try once more anyway.
        live.chmod(0o600)
        shows(live, "second")


def test_a_memory_leaves_the_document_when_its_last_day_ends(repo, space, monkeypatch):
    space.add("The freeze is on", expires="2999-01-01")
    with watching_here(repo) as (live, _, watcher):
        eventually(lambda: not watcher._look())
        assert "freeze" in read(live)
        monkeypatch.setattr(watch.time, "strftime", lambda *_: "2999-01-02")
        shows(live, "freeze", False)
