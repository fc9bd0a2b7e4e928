"""The watcher: how soon it is ready, how soon it follows a save, and what it costs when idle."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import samples
from benchmarks.harness import FLOOR, PROGRAM, once, percentile_95, report


@contextmanager
def watcher() -> Iterator[tuple[int, Path]]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([PROGRAM, "watch"], **pipes) as process:
        try:
            yield process.pid, Path(process.stdout.readline().strip())
        finally:
            process.terminate()


def latency(title: str, files: list[Path], live: Path, goal: float | None = 150) -> None:
    times, floors = [], []
    for number in range(60):
        before = os.stat(live).st_mtime_ns
        with files[number % len(files)].open("a") as file:
            file.write(f"- Saved number {number}\n")
        start = time.perf_counter()
        while os.stat(live).st_mtime_ns == before:
            assert time.perf_counter() - start < 60, "the watcher missed a save"
            time.sleep(0.001)
        times.append(time.perf_counter() - start)
        assert f"Saved number {number}\n" in live.read_text()
        floors.append(once(FLOOR).seconds)
    slow = percentile_95(times)
    report(title, 1000 * slow, "ms at p95", goal, f"{slow / sorted(floors)[30]:.2f} x floor")


def watch(root: Path) -> None:
    files = samples.packages(root, 20)
    with watcher() as (_, live):
        latency("watch, save to document, 20 files", files, live)


BENCHMARKS = [watch]
