"""A sync with nothing to do, and what `auto_sync` adds to the start of a chat."""

import json
import os
import shutil
import statistics
import time
from pathlib import Path

from benchmarks import samples
from benchmarks.harness import FLOOR, PROGRAM, ROUNDS, Command, call, compare, once, report
from gemmamem import Workspace

PROJECTS = 50


def idle(root: Path) -> None:
    samples.global_file(500)
    for number in range(PROJECTS):
        folder = str(root.parent / f"project-{number}")
        call("git", "init", "-q", folder)
        call("git", "-C", folder, "remote", "add", "origin", f"git@example.com:me/{number}.git")
        Workspace(folder).add_many([f"Task {n} of {number}" for n in range(20)], scope="private")
    remote = _synced(root)
    call("git", "clone", "-q", remote, clone := str(root.parent / "clone"))
    fetch = Command(["git", "-C", clone, "fetch", "-q"])
    compare(
        f"sync, {PROJECTS} projects, nothing to do",
        Command([PROGRAM, "sync"], expect="Up to date"),
        1,
        (FLOOR, fetch, fetch, fetch),
        "(floor + 3 fetch)",
    )


def start_hook(root: Path) -> None:
    samples.global_file(500)
    _synced(root)
    data = Path.home() / ".gemini/gemmamem"
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(root), "session_id": "s"})
    hook = Command([PROGRAM, "hook", "claude"], event, expect="additionalContext")

    def seconds(auto_sync: bool) -> float:
        os.environ["GEMMAMEM_AUTO_SYNC"] = str(int(auto_sync))
        shutil.rmtree(data / "sessions", ignore_errors=True)
        (result := data / "sync/last.json").unlink(missing_ok=True)
        cost, deadline = once(hook), time.monotonic() + 60
        while auto_sync and not result.exists():
            assert time.monotonic() < deadline, "No sync ran"
            time.sleep(0.05)
        return cost.seconds

    extra = [(seconds(True) - seconds(False)) / once(FLOOR).seconds for _ in range(ROUNDS)]
    report("start hook, more with auto_sync", statistics.median(extra), "x floor", 0.1)


def _synced(root: Path) -> str:
    call("git", "init", "-q", "--bare", remote := str(root.parent / "memories.git"))
    call(PROGRAM, "sync", remote, "--yes")
    return remote


BENCHMARKS = [idle, start_hook]
