"""The everyday commands, against the floor."""

from pathlib import Path

from benchmarks import samples
from benchmarks.harness import PROGRAM, Command, compare


def adding(count: int) -> Command:
    return Command([PROGRAM, "add", "Prefers pnpm"], before=lambda: samples.global_file(count))


def add(root: Path) -> None:
    compare("add to 500", adding(500), 1.5)


def context(root: Path) -> None:
    samples.global_file(20)
    for seed, folder in enumerate(["", "a", "a/b", "a/b/c"]):
        samples.memory_file(root / folder / "GEMINI.md", 20, seed)
    compare("context, a chain of 5", Command([PROGRAM, "-C", "a/b/c", "context"]), 1.5)


BENCHMARKS = [add, context]
