"""The page's first screen and its search, with 5,000 memories."""

import os
import statistics
import time
from collections.abc import Callable
from itertools import count, cycle
from pathlib import Path

import httpx

from benchmarks import samples
from benchmarks.harness import FLOOR, ROUNDS, once, report
from gemmamem import Workspace
from tests.rigs.page import ui


def screens(root: Path) -> None:
    os.environ["GEMMAMEM_LIMIT"] = "0"
    samples.global_file(4500)
    samples.memory_file(root / "GEMINI.md", 500)
    queries, numbers = cycle(map(samples.query, samples.facts(50))), count()
    with ui(root.with_name("log")) as link, httpx.Client(timeout=60) as client:
        home = client.get(link, follow_redirects=True).url

        def measure(
            title: str,
            path: Callable[[], str],
            goal: float | None,
            before: Callable[[], object] = lambda: None,
        ) -> None:
            seconds, ratios, sizes = [], [], []
            for _ in range(ROUNDS + 1):
                before()
                start = time.perf_counter()
                reply = client.get(home.join(path())).raise_for_status()
                seconds.append(time.perf_counter() - start)
                ratios.append(seconds[-1] / once(FLOOR).seconds)
                sizes.append(len(reply.content))
                assert goal is None or 'class="memory"' in reply.text
            detail = f"{1000 * statistics.median(seconds[1:]):.0f} ms"
            report(f"page: {title}", statistics.median(ratios[1:]), "x floor", goal, detail)
            if goal:
                report(f"page: {title}, size", max(sizes) / 1000, "KB", 200)

        def add() -> None:
            Workspace().add(f"Fact number {next(numbers)}")

        measure("first screen, 5,000", lambda: "./", 1.5)
        measure("search, 5,000", lambda: f"./?q={next(queries)}", 1.5)
        measure("first screen after an add", lambda: "./", 1.5, add)
        measure("looking for a change", lambda: "version", None)


BENCHMARKS = [screens]
