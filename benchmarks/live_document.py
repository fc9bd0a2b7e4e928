"""A live document of 2,000 memory files with 20 memories each, of which one file changes."""

from pathlib import Path

from benchmarks import commands, samples, watching
from benchmarks.harness import PROGRAM, ROUNDS, Command, call, compare, timed


def _build(root: Path) -> list[Path]:
    """Lay the memory files out as in the monorepo at ten times its size."""
    folders = [root, *(root / f"area{n % 20}" / f"package{n}" for n in range(1, 2000))]
    return [samples.package_file(folder, n) for n, folder in enumerate(folders)]


def add(root: Path) -> None:
    samples.history(10_000)
    _build(root)
    live = Path(call(PROGRAM, "refresh"))

    add = commands.adding(500)

    def start_over() -> None:
        add.before()
        call(PROGRAM, "refresh")

    command = add._replace(before=start_over)
    compare("add, with a live document of 2,000 files", command, 5, rounds=min(ROUNDS, 15))
    assert add.words[-1] in live.read_text()
    timed("refresh there, with no cache", commands.cold(Command([PROGRAM, "refresh"])), None, 3)


def watch(root: Path) -> None:
    files = _build(root)
    with watching.watcher() as (_, live):
        watching.latency("watch, save to document, 2,000 files", files, live, 300)


BENCHMARKS = [add, watch]
