import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psycopg
import pytest

from gemmamem import SettingsError
from gemmamem.markdown.entry import memory_key
from gemmamem.stores.postgres.store import _users
from tests.rigs.servers import AUTHORISED, Server
from tests.support import PROGRAM, eventually, run, section, texts, write


def post(client, server, text):
    return client.post(f"{server.url}/v1/users/ana/memories", json={"text": text}).status_code


def everything(space):
    return texts(space.memories(user="ana") + space.memories(user="ana", archived=True))


def test_every_command_works_on_a_users_store(store, cli, space):
    cli(
        "import",
        write("m.md", section("two <!-- 2026-01-02 auto -->\n  - lines", "# x")),
        "--user",
        "ana",
    )
    two, other = (memory.id for memory in space.memories(user="ana"))
    assert "+- new" in cli("add", "new", "--user", "ana", "--dry-run").stdout
    for command in ("archive", "restore", "edit --pin", "move --scope global"):
        cli(*command.split(), two, "--user", "ana")
    cli("move", two, "--user", "ana")
    cli("delete", other, "--user", "ana")
    [memory] = space.recall("line", user="ana")
    assert (memory.text, memory.pinned, memory.source) == ("two - lines", True, "automatic")
    assert space.memories() == [] and everything(space) == ["two - lines"]


def test_export_and_import_carry_a_user_between_stores(database, cli, space, monkeypatch):
    space.add("Use @a/b", user="ana", category="x", pin=True)
    space.add("later", user="ana", on_demand=True)
    exported = cli("export", "--user", "ana").stdout
    monkeypatch.setenv("GEMMAMEM_DATABASE_URL", database.new_database())
    cli("import", write("ana.json", exported))
    assert json.loads(cli("export", "--user", "ana").stdout) == json.loads(exported)
    assert "users/ana stays" in cli("clear", "--user", "ana", "--yes").stdout


def test_a_newer_schema_is_refused(database, space, monkeypatch):
    url = database.new_database()
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE gemmamem_schema AS SELECT 99 AS version")
    monkeypatch.setenv("GEMMAMEM_DATABASE_URL", url)
    with pytest.raises(SettingsError, match="Upgrade"):
        space.memories(user="ana")


def test_two_servers_32_clients_and_the_cli_lose_nothing(store, space, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "50")
    with (
        Server(tmp_path / "log") as one,
        Server(tmp_path / "log") as two,
        httpx.Client(headers=AUTHORISED, timeout=60) as client,
        ThreadPoolExecutor(33) as pool,
    ):

        def work(n):  # Each fact is sent to both servers.
            return [post(client, (one, two)[n % 2], f"fact {n // 2} {k}") for k in range(10)]

        typed = pool.submit(
            lambda: [run(PROGRAM, "add", "--user", "ana", f"typed {n}") for n in range(5)]
        )
        statuses = {status for batch in pool.map(work, range(32)) for status in batch}
        typed.result()
    facts = [f"fact {n} {k}" for n in range(16) for k in range(10)] + [
        f"typed {n}" for n in range(5)
    ]
    assert statuses <= {200, 201}
    assert sorted(everything(space)) == sorted(facts)
    assert len(space.memories(user="ana")) == 50


def test_crashes_under_load_lose_no_acknowledged_write(store, database, space, tmp_path):
    acknowledged, statuses, stop = [], set(), threading.Event()

    def work(n):
        for k in range(5000):
            with suppress(httpx.TransportError):
                statuses.add(status := post(client, server, f"fact {n} {k}"))
                if status == 201:
                    acknowledged.append(f"fact {n} {k}")
            if stop.wait(0.02):
                return

    def makes_progress():
        before = len(acknowledged)
        eventually(lambda: len(acknowledged) > before + 30, 60)

    with (
        Server(tmp_path / "log") as server,
        httpx.Client(headers=AUTHORISED, timeout=60) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        try:
            workers = [pool.submit(work, n) for n in range(8)]
            makes_progress()
            server.kill()
            server.start()
            makes_progress()
            if store == "postgres":
                database.crash()
                try:
                    assert post(client, server, "while it is down") == 503
                finally:
                    database.start()
                makes_progress()
        finally:
            stop.set()
        for worker in workers:
            worker.result()
    assert statuses <= {201, 503}
    assert set(acknowledged) <= set(everything(space))


def test_the_same_words_under_two_headings_are_two_rows(space):
    twins = "### Staging\n- Needs the VPN\n### Production\n- Needs the VPN\n"
    space.import_(write("a.md", section() + twins), user="ana")
    staging, production = map(memory_key, space.memories(user="ana"))
    space.edit(production, pin=True, user="ana")
    space.delete(staging, user="ana")
    _users.clear()
    [memory] = space.memories(user="ana")
    assert (memory.under, memory.pinned) == (("Production",), True)
