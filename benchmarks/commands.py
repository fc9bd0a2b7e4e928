"""The everyday commands, against the floor."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from benchmarks import samples
from benchmarks.harness import FEW, PROGRAM, Command, call, compare, once, report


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


def listing(root: Path) -> None:
    samples.global_file(500)
    compare("list 500", Command([PROGRAM, "list"]), 1.6)


def growth(root: Path) -> None:
    os.environ["GEMMAMEM_LIMIT"] = "0"
    compare("add to 5,000", adding(5000), 12, [adding(500)], "at 500", FEW)
    small, large = (
        Command([PROGRAM, "check"], before=lambda n=n: samples.memory_file(root / "GEMINI.md", n))
        for n in (500, 5000)
    )
    samples.global_file(0)
    compare("check 5,000", large, 12, [small], "at 500", FEW)


def searching() -> Command:
    return Command([PROGRAM, "recall", *samples.facts(500, 500)[7].split()[:5]])


def prompt_hook(root: Path, archived: int) -> Command:
    samples.global_file(20)
    samples.global_file(archived, "GEMINI.archive.md")
    prompt = f"Please check the handler: {samples.facts(archived, archived)[7]}"
    event = {
        "hook_event_name": "BeforeAgent",
        "cwd": str(root),
        "session_id": "s",
        "prompt": prompt,
    }
    sessions = Path.home() / ".gemini/gemmamem/sessions"
    hook = [PROGRAM, "hook", "gemini"]
    reply = subprocess.run(hook, input=json.dumps(event), capture_output=True, text=True).stdout
    assert "additionalContext" in reply, "the hook must have work to do"
    return Command(hook, json.dumps(event), lambda: shutil.rmtree(sessions))


def recall(root: Path) -> None:
    samples.global_file(500)
    compare("recall among 500", searching(), 1.5)
    cold = searching()._replace(before=lambda: shutil.rmtree(Path.home() / ".gemini/gemmamem"))
    compare("recall among 500, with no cache", cold, None)
    compare("prompt hook, 5,000 archived", prompt_hook(root, 5000), 1.0)


def semantic(root: Path) -> None:
    os.environ["GEMMAMEM_SEMANTIC"] = "1"
    samples.global_file(500)
    compare("semantic: recall among 500", searching(), None, rounds=FEW)
    hook = prompt_hook(root, 5000)
    report("semantic: first indexing of 5,000", once(searching()).seconds, "s", None)
    compare("semantic: prompt hook, 5,000 archived", hook, None, rounds=FEW)


BENCHMARKS = [add, context, listing, recall, semantic, growth, editor_save, pre_commit]
