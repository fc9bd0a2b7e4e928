"""The HTTP API: on files and on PostgreSQL, beside /healthz."""

import http.client
import json
import os
import random
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import psycopg

from benchmarks import samples
from benchmarks.harness import percentile_95, report
from gemmamem import Workspace
from tests.rigs.servers import AUTHORISED, Server, postgres

CLIENTS, REQUESTS = 4, 400
ACTIVE, USERS, MEMORIES = 100, 1000, 500
TURNS, IN_A_TURN = 5, 40
Request = tuple[str, str, str | None]  # The method, the path and the body.
Work = Callable[[str], list[Request]]
_random = random.Random(0)


class Throughput(NamedTuple):
    rate: float  # Requests a second.
    p95_seconds: float


def load(port: int, requests: list[Request]) -> Throughput:
    """Send the requests from several clients at once."""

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

    batches = [requests[n::CLIENTS] for n in range(CLIENTS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        times = [seconds for batch in pool.map(client, batches) for seconds in batch]
    return Throughput(len(times) / (time.perf_counter() - start), percentile_95(times))


def _fact() -> str:
    return samples.facts(1, _random.getrandbits(48))[0]


def add(user: str) -> list[Request]:
    return [("POST", f"{user}/memories", json.dumps({"text": _fact()}))]


def context(user: str) -> list[Request]:
    return [("GET", f"{user}/context?budget=500", None)]


def query(user: str) -> list[Request]:
    return [("GET", f"{user}/context?query={quote(_fact()[:30])}", None)]


def add_then_query(user: str) -> list[Request]:
    return add(user) + query(user)


def requests(work: Work, users: Iterable[int]) -> list[Request]:
    return [request for user in users for request in work(f"/v1/users/{user}")]


WORK = {"add": add, "context": context, "context?query": query}


def _seed_file(root: Path) -> Path:
    seed = samples.memory_file(root / "seed.md", MEMORIES)
    seed.write_text(seed.read_text().removeprefix(samples.RULES))  # An import warns of prose.
    return seed


def files(root: Path) -> None:
    seed = _seed_file(root)
    with Server(root / "log") as server:
        for first, users in ((0, ACTIVE), (ACTIVE, USERS)):
            for user in range(first, users):
                Workspace(root).import_(seed, user=str(user))
            name = f"files, {users:,} users"
            rate, health = load(server.port, [("GET", "/healthz", None)] * REQUESTS)
            report(f"{name}: /healthz", 1000 * health, "ms at p95", None, f"{rate:.0f}/s")
            for title, work in WORK.items():
                chosen = _random.choices(range(users), k=REQUESTS)
                rate, slow = load(server.port, requests(work, chosen))
                detail = f"{rate:.0f}/s, {1000 * slow:.0f} ms at p95"
                report(f"{name}: {title}", slow / health, "x /healthz", None, detail)


def fill(root: Path, url: str) -> None:
    """Give every user the memories of the first, which is far quicker than an import for each."""
    Workspace(root).import_(_seed_file(root), user="0")
    with psycopg.connect(url) as connection:
        connection.execute(
            "INSERT INTO gemmamem_memories (user_name, archived, id, text, markdown, stamp) "
            "SELECT u, archived, id, text, markdown, stamp "
            "FROM generate_series(1, %s) u, gemmamem_memories ORDER BY u, position",
            [USERS - 1],
        )
        connection.execute("ANALYZE")


def measure_rate(title: str, port: int, work: Work, users: list[int]) -> None:
    """Report the median of several turns, among which the users are shared out."""
    rates, ratios = [], []
    for turn in range(TURNS):
        rates.append(load(port, requests(work, users[turn::TURNS])).rate)
        ratios.append(load(port, [("GET", "/healthz", None)] * REQUESTS).rate / rates[-1])
    detail = f"{statistics.median(rates):.0f}/s"
    report(f"PostgreSQL, {title}", statistics.median(ratios), "x /healthz", None, detail)


def database(root: Path) -> None:
    """Active users have been served before, and the others are in no cache."""
    with postgres() as cluster:
        url = os.environ["GEMMAMEM_DATABASE_URL"] = cluster.new_database()
        fill(root, url)
        with Server(root / "log") as server:
            for title, work in WORK.items():
                load(server.port, requests(work, range(ACTIVE)))
                users = _random.choices(range(ACTIVE), k=TURNS * IN_A_TURN)
                measure_rate(f"{ACTIVE} active users: {title}", server.port, work, users)
            users = _random.choices(range(ACTIVE), k=ACTIVE)
            measure_rate("add, then context?query", server.port, add_then_query, users)
            for number, (title, work) in enumerate(WORK.items(), 1):
                users = list(range(number * ACTIVE, (number + 1) * ACTIVE))
                measure_rate(f"a user's first request: {title}", server.port, work, users)


BENCHMARKS = [files, database]
