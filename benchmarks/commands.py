"""The everyday commands, against the floor."""

from pathlib import Path

from benchmarks import samples
from benchmarks.harness import PROGRAM, Command, call, compare


def adding(count: int) -> Command:
    return Command([PROGRAM, "add", "Prefers pnpm"], before=lambda: samples.global_file(count))


def add(root: Path) -> None:
    compare("add to 500", adding(500), 1.5)


def context(root: Path) -> None:
    samples.global_file(20)
    for seed, folder in enumerate(["", "a", "a/b", "a/b/c"]):
        samples.memory_file(root / folder / "GEMINI.md", 20, seed)
    compare("context, a chain of 5", Command([PROGRAM, "-C", "a/b/c", "context"]), 1.5)


def editor_save(root: Path) -> None:
    samples.packages(root, 20)
    call(PROGRAM, "refresh")
    saved = Command([PROGRAM, "refresh", "--if-live", "--changed", "main.py"])
    compare("refresh --changed, a file that plays no part", saved, 1.0)


def pre_commit(root: Path) -> None:
    files = samples.packages(root, 20)
    call(PROGRAM, "install", "git", "--snapshot", "AGENTS.md")

    def stage_a_memory() -> None:
        call("git", "add", "-A")
        call("git", "commit", "-qm", "work", "--no-verify", "--allow-empty")
        with files[3].open("a") as file:
            file.write(f"- A new fact, at byte {file.tell()}\n")
        call("git", "add", "-A")

    hook = Command([".git/hooks/pre-commit"], before=stage_a_memory)
    compare("pre-commit hook, 20 files and a snapshot", hook, 2.5)


BENCHMARKS = [add, context, editor_save, pre_commit]
