from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psycopg
import pytest

from gemmamem import UnavailableError
from gemmamem.stores.postgres.connection import LOCK, look_up
from tests.rigs.servers import AUTHORISED, Server
from tests.support import eventually, texts


@pytest.fixture
def url(database, monkeypatch):
    url = database.new_database()
    monkeypatch.setenv("GEMMAMEM_DATABASE_URL", url)
    return url


def race(space):
    facts = [f"fact {n:02}" for n in range(20)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda fact: space.add(fact, user="ana"), sorted(facts * 4)))
    assert sorted(texts(space.memories(user="ana"))) == facts


def test_racing_adds_work_through_pgbouncer(database, url, space, monkeypatch):
    with database.behind_pgbouncer(url) as pooled:
        monkeypatch.setenv("GEMMAMEM_DATABASE_URL", pooled)
        race(space)


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_racing_adds_work_whatever_the_default_isolation(url, space, level):
    with psycopg.connect(url) as connection:
        name = connection.info.dbname
        connection.execute(f"ALTER DATABASE {name} SET default_transaction_isolation = '{level}'")
    race(space)


def test_a_held_lock_is_named_and_stops_no_other_user(url, space):
    with psycopg.connect(url) as connection:
        connection.execute(LOCK, ["gemmamem user ana"])
        with pytest.raises(UnavailableError, match="held a lock"):
            space.add("too soon", user="ana")
        assert space.add("mine", user="bo").status == "added"
    space.add("later", user="ana")
    assert texts(space.memories(user="ana")) == ["later"]


def test_a_late_answer_is_given_up_on_and_the_next_one_is_not(url, monkeypatch):
    look_up(url, "SELECT 1", [])
    with monkeypatch.context() as patch, pytest.raises(UnavailableError, match="no answer"):
        patch.setattr("gemmamem.stores.postgres.connection._ANSWER_TIMEOUT", 0.25)
        look_up(url, "SELECT pg_sleep(5)", [])
    assert look_up(url, "SELECT 1", []) == [(1,)]


def test_more_rows_than_one_batch_keep_their_order(url, space, monkeypatch):
    monkeypatch.setattr("gemmamem.stores.postgres.store._BATCH", 2)
    space.add_many(list("abcde"), user="ana")
    assert texts(space.memories(user="ana")) == list("abcde")


@pytest.mark.parametrize("since_the_start", [False, True])
def test_a_hung_database_gives_everyone_503_and_service_resumes(
    database, url, tmp_path, since_the_start
):
    def post(n):
        path = f"{server.url}/v1/users/user{n % 7}/memories"
        # A client that so many threads share may close a connection that another one reads.
        with httpx.Client(headers=AUTHORISED, timeout=60, verify=certificates) as client:
            return client.post(path, json={"text": f"fact {n}"}).status_code

    certificates = httpx.create_ssl_context()  # Loading them is slow.
    with ThreadPoolExecutor(300) as pool, ExitStack() as running:
        if not since_the_start:
            server = running.enter_context(Server(tmp_path / "log"))
            assert set(pool.map(post, range(20))) == {201}
        with database.frozen():
            if since_the_start:
                server = running.enter_context(Server(tmp_path / "log"))
            assert set(pool.map(post, range(100, 400))) == {503}
        eventually(lambda: post(400) in (200, 201), 60)
        assert set(pool.map(post, range(500, 520))) == {201}
