"""The everyday commands, against the floor."""

import json
import os
import shutil
from pathlib import Path

from benchmarks import samples
from benchmarks.harness import FEW, PROGRAM, SCALE, Command, call, compare, once, report, timed

SIZE = 500 * SCALE


def adding(count: int, *, loose: bool = False) -> Command:
    """Add a fact that is similar to one of the `count` in the global file."""

    def reset() -> None:
        """Put the file back as history last saw it, so that the add finds no other change."""
        samples.global_file(count, loose=loose)
        call(PROGRAM, "history", "--limit", "1")

    fact = samples.like(samples.facts(count, count)[7])
    return Command([PROGRAM, "add", fact], before=reset, expect="If the new one replaces it")


def cold(command: Command) -> Command:
    """Return `command` as it runs the first time, with no cache."""

    def reset() -> None:
        command.before()
        data = Path.home() / ".gemini/gemmamem"
        for folder in (data / "cache", data / "context"):
            shutil.rmtree(folder, ignore_errors=True)

    return command._replace(before=reset)


def add(root: Path) -> None:
    samples.history(10_000)
    compare(f"add to {SIZE:,}, 10,000 changes on record", adding(SIZE), 1.9 * SCALE)
    compare("the same, to a loose list", adding(SIZE, loose=True), None)
    compare("history, 10,000 changes on record", Command([PROGRAM, "history"], expect="+ "), 1.5)
    os.environ["GEMMAMEM_LIMIT"] = "0"
    compare("add to 5,000, 10,000 changes on record", adding(5000), 3.3)
    compare("the same, to a loose list", adding(5000, loose=True), None, rounds=FEW)


def context(root: Path) -> None:
    samples.global_file(20)
    for seed, folder in enumerate(["", "a", "a/b", "a/b/c"]):
        samples.package_file(root / folder, seed)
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
    samples.global_file(SIZE)
    compare(f"list {SIZE:,}", Command([PROGRAM, "list"]), 1.6 * SCALE)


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
    return Command([PROGRAM, "recall", samples.query(samples.facts(SIZE, SIZE)[7])], expect="\n- ")


def _forget_chats() -> None:
    shutil.rmtree(Path.home() / ".gemini/gemmamem/sessions", ignore_errors=True)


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
    return Command(
        [PROGRAM, "hook", "gemini"], json.dumps(event), _forget_chats, "additionalContext"
    )


def large_archive(root: Path) -> None:
    samples.history(10_000)
    hook = prompt_hook(root, 50_000)
    archive = Path.home() / ".gemini/GEMINI.archive.md"
    original, plain, facts = archive.read_bytes(), adding(500), iter(samples.facts(100, 2))

    def reset() -> None:
        archive.write_bytes(original)
        plain.before()

    evicting = plain._replace(before=reset, expect="moved to the archive")
    compare("add that evicts into an archive of 50,000", evicting, 5, rounds=FEW)

    def evict() -> None:
        once(Command([PROGRAM, "add", next(facts)], expect=evicting.expect))
        hook.before()

    after = hook._replace(before=evict)
    compare("prompt hook right after that", after, 3, [hook], "its warm cost", FEW)
    archived = iter(samples.facts(50_000, 50_000)[100::1000])

    def delete() -> None:
        once(Command([PROGRAM, "delete", "--yes", next(archived)], expect="Deleted"))
        hook.before()

    timed("prompt hook after a delete, 50,000 archived", hook._replace(before=delete), 1)
    timed("the same with no index yet", cold(hook), None, rounds=3)


def starting_a_chat(root: Path) -> Command:
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(root), "session_id": "s"})
    return Command([PROGRAM, "hook", "claude"], event, _forget_chats, "additionalContext")


def start_hook(root: Path) -> None:
    samples.global_file(SIZE)
    compare(f"start hook, {SIZE:,} memories", starting_a_chat(root), 1.6 * SCALE)


def recall(root: Path) -> None:
    samples.global_file(SIZE)
    compare(f"recall among {SIZE:,}", searching(), 1.5 * SCALE)
    compare(f"recall among {SIZE:,}, with no cache", cold(searching()), None)
    compare(f"prompt hook, {10 * SIZE:,} archived", prompt_hook(root, 10 * SIZE), 1.1 * SCALE)


def semantic(root: Path) -> None:
    os.environ["GEMMAMEM_SEMANTIC"] = "1"
    samples.global_file(SIZE)
    compare(f"semantic: recall among {SIZE:,}", searching(), 4 * SCALE, rounds=FEW)
    hook = prompt_hook(root, 5000)
    report("semantic: first indexing of 5,000", once(searching()).seconds, "s", None)
    compare("semantic: prompt hook, 5,000 archived", hook, 4 * SCALE, rounds=FEW)


BENCHMARKS = [add, context, listing, start_hook, recall, semantic, growth, editor_save, pre_commit]
BENCHMARKS += [large_archive]
