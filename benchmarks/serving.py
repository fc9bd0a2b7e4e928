"""The HTTP API on each store, beside /healthz in the same run."""

import http.client
import json
import os
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from benchmarks import samples
from benchmarks.harness import percentile_95, report
from gemmamem import Workspace
from tests.rigs.servers import AUTHORISED, Server, postgres

CLIENTS, REQUESTS = 4, 100
Request = tuple[str, str, str | None]


def load(port: int, make: Callable[[], Request]) -> tuple[float, float]:
    """Return requests a second, and the 95th percentile in seconds."""

    def client(requests: list[Request]) -> list[float]:
        connection, times = http.client.HTTPConnection("127.0.0.1", port), []
        for method, path, body in requests:
            start = time.perf_counter()
            connection.request(
                method, path, body, AUTHORISED | {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            assert response.read() and response.status < 300, response.status
            times.append(time.perf_counter() - start)
        connection.close()
        return times

    batches = [[make() for _ in range(REQUESTS)] for _ in range(CLIENTS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        times = [seconds for batch in pool.map(client, batches) for seconds in batch]
    return len(times) / (time.perf_counter() - start), percentile_95(times)


def measure(store: str, port: int, users: int, goal: float | None) -> None:
    rng = random.Random(users)

    def fact() -> str:
        return samples.facts(1, rng.getrandbits(48))[0]

    def user() -> str:
        return f"/v1/users/{rng.randrange(users)}"

    rate, health = load(port, lambda: ("GET", "/healthz", None))
    report(f"{store}, {users:,} users: /healthz", 1000 * health, "ms at p95", None, f"{rate:.0f}/s")
    for title, make in {
        "add": lambda: ("POST", f"{user()}/memories", json.dumps({"text": fact()})),
        "context": lambda: ("GET", f"{user()}/context?budget=500", None),
        "context?query": lambda: ("GET", f"{user()}/context?query={quote(fact()[:30])}", None),
    }.items():
        rate, slow = load(port, make)
        detail = f"{rate:.0f}/s, {1000 * slow:.0f} ms at p95"
        report(f"{store}, {users:,} users: {title}", slow / health, "x /healthz", goal, detail)


def serve(store: str, root: Path, goal: float | None) -> None:
    seed = samples.memory_file(root / "seed.md", 500)
    with Server(root / "log") as server:
        for first, users in ((0, 100), (100, 1000)):
            for user in range(first, users):
                Workspace(root).import_(seed, user=str(user))
            measure(store, server.port, users, goal)


def files(root: Path) -> None:
    serve("files", root, None)


def database(root: Path) -> None:
    with postgres() as server:
        os.environ["GEMMAMEM_DATABASE_URL"] = server.new_database()
        serve("PostgreSQL", root, 5)


BENCHMARKS = [files, database]
