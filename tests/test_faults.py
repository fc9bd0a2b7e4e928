"""Every step of every kind of write is made to fail, in each way that it can."""

import errno
import os
import resource
import shutil
import signal
from functools import partial
from itertools import count

import pytest

from gemmamem import GemmamemError, Workspace
from gemmamem.text.facts import fact_id
from tests.support import PROGRAM, files_below, read, run, section, texts, write

STEPS = ("open", "mkdir", "fchmod", "fsync", "replace", "unlink")
#: Each write, and the memory that it may rightly remove.
WRITES = {
    "add and evict": (lambda space: space.add("new"), None),
    "add privately": (lambda space: space.add("new", scope="private"), None),
    "move": (lambda space: space.move(fact_id("mine"), scope="project"), None),
    "archive": (lambda space: space.archive(fact_id("ours")), None),
    "restore": (lambda space: space.restore(fact_id("old")), None),
    "edit": (lambda space: space.edit(fact_id("ours"), pin=True), None),
    "delete": (lambda space: space.delete(fact_id("ours")), "ours"),
    "clear": (lambda space: space.clear(scope="project"), "ours"),
    "import": (lambda space: space.import_("new.md"), None),
    "snapshot": (lambda space: space.snapshot(), None),
    "refresh": (lambda space: space.refresh(), None),
}


def fails_at(step, fault, action):
    """Run `action` in a child whose `step`th system call fails; tell whether it got that far."""
    child = os.fork()
    if not child:
        calls, status = count(1), 3

        def failing(real, *arguments, **options):
            if next(calls) != step:
                return real(*arguments, **options)
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(fault, os.strerror(fault))

        try:
            for name in STEPS:
                setattr(os, name, partial(failing, getattr(os, name)))
            try:
                action()
            except GemmamemError:
                status = 1
            else:
                status = int(next(calls) > step)
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status != 3, f"step {step} raised an error that is not ours"
    return status != 0


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("fault", [errno.ENOSPC, errno.EACCES, "kill"])
@pytest.mark.parametrize("kind", WRITES)
def test_a_failed_step_loses_nothing_and_leaves_nothing(kind, fault, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    action, removed = WRITES[kind]
    root = tmp_path / "project"
    for step in count(1):
        for folder in (root, home / ".gemini"):
            shutil.rmtree(folder, ignore_errors=True)
        files = {
            write(home / ".gemini/GEMINI.md", "Prose\n\n" + section("mine")),
            write(root / "GEMINI.md", "Prose\n\n" + section("ours")),
            write(root / "AGENTS.md", "Prose\n"),
        }
        write(home / ".gemini/GEMINI.archive.md", section("old"))
        write(root / "new.md", "- new\n")
        write(root / ".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
        space = Workspace(root, on_warning=lambda _: None)
        write(space.refresh(), "stale")
        if not fails_at(step, fault, partial(action, space)):
            break
        kept = texts(space.memories() + space.memories(archived=True))
        assert {"mine", "ours", "old"} - {removed} <= set(kept), step
        assert all(read(file).startswith("Prose\n") for file in files), step
        assert not [path for path in files_below(tmp_path) if path.suffix == ".tmp"], step
    assert step > 8


@pytest.mark.parametrize(
    ("mode", "typed", "expected"),
    [("a", "- theirs\n", ["a", "ours", "theirs"]), ("r+", section("b"), ["b", "ours"])],
)
def test_a_write_to_the_file_that_was_just_replaced_is_kept(
    space, global_file, monkeypatch, mode, typed, expected
):
    write(global_file, section("a"))
    replace = os.replace

    def with_a_late_writer(*paths):
        monkeypatch.setattr(os, "replace", replace)
        with global_file.open(mode) as file:
            replace(*paths)
            file.write(typed)

    monkeypatch.setattr(os, "replace", with_a_late_writer)
    space.add("ours")
    assert texts(space.memories()) == expected


def huge(path, size):
    os.truncate(write(path), size)


def many_imports():
    for name in "abc":
        write(f"{name}.md", "a paragraph\n\n" * 1_000_000)
    write("GEMINI.md", "@a.md @b.md @c.md")


@pytest.mark.parametrize(
    ("prepare", "command", "limit"),
    [
        (lambda: huge("GEMINI.md", 1 << 40), "refresh", "16 MiB"),
        (lambda: huge("chat.json", 1 << 40), "extract chat.json", "256 MiB"),
        (lambda: huge("memory.json", 1 << 40), "import memory.json", "64 MiB"),
        (many_imports, "refresh", "32 MiB"),
        (lambda: write("GEMINI.md", "> " * 100_000), "refresh", "limit of 50"),
        (lambda: write("GEMINI.md", "- " * 100_000 + "x"), "add --scope project x", "limit of 50"),
        (lambda: os.mkfifo("GEMINI.md"), "add --scope project x", "not a regular file"),
        (lambda: None, "add " + "x" * 2001, "2,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused_within_a_cap(repo, prepare, command, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    prepare()
    said = run(PROGRAM, *command.split(), code=1, preexec_fn=cap).stderr
    assert limit in said and "Traceback" not in said
