"""The HTTP API: on files beside /healthz, and on PostgreSQL beside release 0.1.0."""

import http.client
import json
import os
import random
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import psycopg

from benchmarks import samples
from benchmarks.harness import percentile_95, report
from gemmamem import Workspace
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.stamps import Stamp
from tests.rigs.servers import AUTHORISED, Server, first_release, postgres

CLIENTS, REQUESTS = 4, 400
ACTIVE, USERS, MEMORIES = 100, 1000, 500
TURNS, IN_A_TURN = 5, 40
Request = tuple[str, str, str | None]
Work = Callable[[str], list[Request]]
_random = random.Random(0)


def load(port: int, requests: list[Request]) -> tuple[float, float]:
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

    batches = [requests[n::CLIENTS] for n in range(CLIENTS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        times = [seconds for batch in pool.map(client, batches) for seconds in batch]
    return len(times) / (time.perf_counter() - start), percentile_95(times)


def _fact() -> str:
    return samples.facts(1, _random.getrandbits(48))[0]


def add(user: str) -> list[Request]:
    return [("POST", f"{user}/memories", json.dumps({"text": _fact()}))]


def context(user: str) -> list[Request]:
    return [("GET", f"{user}/context?budget=500", None)]


def query(user: str) -> list[Request]:
    return [("GET", f"{user}/context?query={quote(_fact()[:30])}", None)]


def requests(work: Work, users: Iterable[int]) -> list[Request]:
    return [request for user in users for request in work(f"/v1/users/{user}")]


WORK = {"add": add, "context": context, "context?query": query}


def files(root: Path) -> None:
    seed = samples.memory_file(root / "seed.md", MEMORIES)
    seed.write_text(seed.read_text().removeprefix(samples.RULES))  # An import warns of prose.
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


def fill(url: str) -> None:
    """Give every user the memories of one, which is far quicker than an import for each."""
    entries = [
        Entry.from_fact(fact, Stamp(f"2026-01-01 {n // 60 % 24:02}:{n % 60:02}", "work"))
        for n, fact in enumerate(samples.facts(MEMORIES))
    ]
    with psycopg.connect(url) as connection:
        connection.execute(
            "INSERT INTO gemmamem_memories (user_name, archived, id, text, stamp) "
            "SELECT u, false, id, text, stamp FROM generate_series(0, %s) u, "
            "unnest(%s::text[], %s::text[], %s::text[]) WITH ORDINALITY m (id, text, stamp, n) "
            "ORDER BY u, n",
            [
                USERS - 1,
                *map(list, zip(*((e.id, e.text, e.comment) for e in entries), strict=True)),
            ],
        )
        connection.execute("ANALYZE")


def race(title: str, ports: list[int], work: Work, users: list[int], goal: float | None) -> None:
    """Send the same requests to this release and then to the old one, in several turns."""
    turns = [
        [load(port, batch)[0] for port in ports]
        for batch in (requests(work, users[n::TURNS]) for n in range(TURNS))
    ]
    ours, theirs = (statistics.median(rates) for rates in zip(*turns, strict=True))
    ratio = statistics.median(new / old for new, old in turns)
    detail = f"{ours:.0f}/s against {theirs:.0f}/s"
    report(f"PostgreSQL, {title}", ratio, "x 0.1.0's rate", goal, detail, at_least=True)


def database(root: Path) -> None:
    """Active users have been served before, and the others are in no cache."""
    with postgres() as cluster, ExitStack() as running:
        ports = []
        for source in (None, first_release(root / "0.1.0")):
            url = os.environ["GEMMAMEM_DATABASE_URL"] = cluster.new_database()
            ports.append(running.enter_context(Server(root / "log", source)).port)
            fill(url)
        for title, work in WORK.items():
            for port in ports:
                load(port, requests(work, range(ACTIVE)))
            users = _random.choices(range(ACTIVE), k=TURNS * IN_A_TURN)
            race(f"{ACTIVE} active users: {title}", ports, work, users, 3)
        users = _random.choices(range(ACTIVE), k=ACTIVE)
        race("add, then context?query", ports, lambda u: add(u) + query(u), users, None)
        for number, (title, work) in enumerate(WORK.items(), 1):
            users = list(range(number * ACTIVE, (number + 1) * ACTIVE))
            race(f"a user's first request: {title}", ports, work, users, None)


BENCHMARKS = [files, database]
