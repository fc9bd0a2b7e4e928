"""What is lost when a program that takes no lock writes while `add` does."""

import multiprocessing
import os
import random
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import report
from gemmamem import FileError, Workspace

WRITES = 1000


def append(path: Path, line: str) -> None:
    with path.open("a") as file:
        file.write(line)


def rewrite(path: Path, line: str) -> None:
    text = path.read_text()
    path.write_text(text + line)


def rename(path: Path, line: str) -> None:
    draft = path.with_name("draft")
    draft.write_text(path.read_text() + line)
    os.replace(draft, path)


def _other_program(write: Callable[[Path, str], None], path: Path) -> None:
    pauses = random.Random(0)
    for number in range(WRITES):
        write(path, f"- theirs {number}\n")
        time.sleep(pauses.uniform(0, 0.02))


def race(root: Path) -> None:
    os.environ["GEMMAMEM_LIMIT"] = "0"
    path, space = root / "GEMINI.md", Workspace(root)
    for write in (append, rewrite, rename):
        path.write_text("## Gemini Added Memories\n")
        other = multiprocessing.Process(target=_other_program, args=(write, path))
        other.start()
        ours, refused = [], 0
        while other.is_alive():
            try:
                ours.append(space.add(f"ours {len(ours)}", scope="project").memory.text)
            except FileError:
                refused += 1
        found = {memory.text for memory in space.memories()}
        lost = sum(f"theirs {number}" not in found for number in range(WRITES))
        detail = f"it overwrote {len(set(ours) - found)} of our {len(ours)}; {refused} refused"
        report(
            f"race with a writer that does {write.__name__}",
            lost,
            f"of {WRITES} lost",
            None,
            detail,
        )


BENCHMARKS = [race]
