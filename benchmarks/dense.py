"""Files at and past the limits. Each is read or refused within 10 seconds and 500 MiB."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import PROGRAM, Command, once, report
from benchmarks.samples import HEADING
from gemmamem import limits

#: Runs the rest of its arguments, and prints their exit code and peak memory.
_MEASURED = (
    "import os, sys; pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ); "
    "_, status, usage = os.wait4(pid, 0); print('', status >> 8, usage.ru_maxrss)"
)


def shapes() -> Iterator[tuple[str, str]]:
    most, full = limits.BLOCKS - 100, limits.FILE_BYTES - 1000
    yield "headings, at the limit", "### a\n" * most
    yield "headings, 3 MiB", "### a\n" * (limits.MIB // 2)
    yield "nested items, at the limit", "- a\n  - b\n" * (most // 5)
    yield "lazy lines in deep quotes", "> " * 49 + "a\n" + "b\n" * 500_000
    yield "deep quotes, 16 MiB", (">" * 99 + "\n") * (full // 100)
    yield "one line of bullets, 16 MiB", "- " * (full // 2) + "x\n"
    yield "blank lines, 16 MiB", "\n" * full
    line = "- Service {:06} is deployed by the platform team <!-- 2026-03-01 15:45 #project -->\n"
    yield "stamped bullets, 16 MiB", "".join(map(line.format, range(full // len(line.format(0)))))


def dense(root: Path) -> None:
    os.environ["GEMMAMEM_LIMIT"] = "0"
    for number, (title, text) in enumerate(shapes()):
        for name, *words in (["list"], ["add", "--scope", "project", "New"], ["check"]):
            (root / "GEMINI.md").write_text(f"{HEADING}\n{text}")
            os.environ["GEMINI_CLI_HOME"] = str(root.parent / f"{name}{number}")  # No history.
            cost = once(Command([sys.executable, "-Sc", _MEASURED, PROGRAM, name, *words]))
            code, peak = map(int, cost.output.split()[-2:])
            mib = peak / (1 << (20 if sys.platform == "darwin" else 10))
            report(f"{name}: {title}", cost.seconds, "s", 10, f"{cost.cpu:.1f} s CPU, exit {code}")
            report("", mib, "MiB", 500)


BENCHMARKS = [dense]
