"""Times commands in interleaved rounds, in a throwaway home."""

import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

PROGRAM = str(Path(sysconfig.get_path("scripts")) / "gemmamem")
ROUNDS = int(os.environ.get("ROUNDS", "31"))
SCALE = int(os.environ.get("SCALE", "1"))
FEW = min(ROUNDS, 7)  # For slow commands, whose times vary less.


class Command(NamedTuple):
    words: Sequence[str]
    stdin: str = ""
    before: Callable[[], object] = lambda: None  # Runs untimed, to reset the scene.
    expect: str = ""  # In its output, to show that it did the work.


class Cost(NamedTuple):
    seconds: float
    cpu: float
    output: str


FLOOR = Command([sys.executable, "-c", "import click, markdown_it"])


@contextmanager
def scene(keep: str = "-") -> Iterator[Path]:
    """Enter an empty repository, with a home of its own beside it. Variables in `keep`* stay."""
    saved, folder = dict(os.environ), os.getcwd()
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch).resolve() / "project", Path(scratch).resolve() / "home"
        root.mkdir()
        home.mkdir()
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        for name in (name for name in saved if not name.startswith(keep)):
            if name.startswith(("GEMINI_", "GEMMAMEM_", "GIT_", "XDG_", "PYTHONDONTWRITE")):
                del os.environ[name]
        os.environ["HOME"] = str(home)
        (home / ".gitconfig").write_text("[user]\nname = B\nemail = b@example.com\n[gc]\nauto = 0")
        os.chdir(root)
        try:
            call("git", "init", "-q")
            yield root
        finally:
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(saved)


def call(*words: str) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout.strip()


def once(command: Command) -> Cost:
    command.before()
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(command.stdin.encode())
        stdin.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(command.words, stdin=stdin, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
        output.seek(0)
        said = output.read().decode(errors="replace")
        if status or command.expect not in said:
            raise RuntimeError(f"{command.words} failed: {said[-2000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, said)


def peak_mib(command: Command) -> float:
    """A child's peak starts at its parent's size, so a small process starts it in our place."""
    code = "import os, sys; pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ); "
    code += "_, status, usage = os.wait4(pid, 0); print('', usage.ru_maxrss); sys.exit(status > 0)"
    said = once(command._replace(words=[sys.executable, "-Sc", code, *command.words])).output
    return int(said.split()[-1]) / (1 << (20 if sys.platform == "darwin" else 10))


def compare(
    title: str,
    command: Command,
    goal: float | None,
    baseline: Sequence[Command] = (FLOOR,),
    against: str = "floor",
    rounds: int = ROUNDS,
) -> None:
    """Print the median, over the rounds, of the command's time over that of the whole baseline."""
    costs, ratios, cpu_ratios = [], [], []
    for _ in range(rounds + 1):
        costs.append(once(command))
        others = [once(other) for other in baseline]
        ratios.append(costs[-1].seconds / sum(other.seconds for other in others))
        cpu_ratios.append(costs[-1].cpu / sum(other.cpu for other in others))
    del costs[0], ratios[0], cpu_ratios[0]  # The first round fills the caches.
    milliseconds = 1000 * statistics.median(cost.seconds for cost in costs)
    its = statistics.median(cost.seconds / ratio for cost, ratio in zip(costs, ratios, strict=True))
    detail = f"{milliseconds:.0f} ms against {1000 * its:.0f}, {peak_mib(command):.0f} MiB"
    detail += f", {statistics.median(cpu_ratios):.2f} x by CPU"
    report(title, statistics.median(ratios), f"x {against}", goal, detail)


def timed(title: str, command: Command, goal: float | None, rounds: int = FEW) -> None:
    """Print the median seconds of a command whose goal is a time, and that time in floors."""
    costs = [(once(command), once(FLOOR)) for _ in range(rounds)]
    seconds = statistics.median(cost.seconds for cost, _ in costs)
    floors = statistics.median(cost.seconds / floor.seconds for cost, floor in costs)
    cpu = statistics.median(cost.cpu for cost, _ in costs)
    detail = f"{floors:.1f} x floor, {cpu:.2f} s of CPU, {peak_mib(command):.0f} MiB"
    report(title, seconds, "s", goal, detail)


def report(
    title: str,
    value: float,
    unit: str,
    goal: float | None,
    detail: str = "",
    *,
    at_least: bool = False,
) -> None:
    verdict = ""
    if goal is not None:
        is_met = value >= goal if at_least else value <= goal
        verdict = f"goal {goal:.3g}: {'met' if is_met else 'MISSED'}"
    print(f"{title:48} {value:7.2f} {unit:18} {verdict:18} {detail}", flush=True)


def percentile_95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]
