"""Whoever changes the rows, and however, no answer comes from an outdated copy."""

import gc
import sqlite3
from unittest.mock import Mock

import httpx
import psycopg
import pytest
from cachetools import LRUCache

from gemmamem import UnavailableError
from gemmamem.memories import overview
from gemmamem.project.project import Project
from gemmamem.recall import index
from gemmamem.stores.postgres import store
from tests.rigs.servers import AUTHORISED, Server
from tests.support import texts

COPY = (
    "INSERT INTO gemmamem_memories (user_name, archived, id, text, stamp) "
    "SELECT user_name, archived, '0123abcd', 'green tea', stamp FROM gemmamem_memories"
)


@pytest.fixture(autouse=True)
def url(database, home, monkeypatch):
    url = database.new_database()
    monkeypatch.setenv("GEMMAMEM_DATABASE_URL", url)
    return url


@pytest.fixture
def parsed(monkeypatch):
    """The texts of the rows that have been parsed."""
    seen, parse = [], store._entry
    monkeypatch.setattr(store, "_entry", lambda *row: seen.append(row[0]) or parse(*row))
    return seen


def sql(url, statement):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def teas(space, user="ana"):
    listed = sorted(texts(space.memories(user=user)))
    assert sorted(texts(space.recall(user=user))) == listed
    assert sorted(texts(space.recall("tea", user=user))) == listed
    return listed


def test_rows_are_parsed_once_even_across_a_change_of_our_own(space, parsed):
    space.add("black tea", user="ana")
    teas(space)
    parsed.clear()
    space.add("mint tea", user="ana")
    assert teas(space) == ["black tea", "mint tea"]
    assert parsed == ["mint tea"]


def test_after_an_eviction_only_the_moved_and_the_new_memory_are_indexed(space, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "2")
    space.add_many(["black tea", "green tea"], user="ana")
    space.recall("tea", user="ana")
    indexed, keys = [], index.memory_keys
    monkeypatch.setattr(index, "memory_keys", lambda m: indexed.append(m.text) or keys(m))
    space.add("mint tea", user="ana")
    found = [(memory.text, memory.archived) for memory in space.recall("tea", user="ana")]
    assert sorted(found) == [("black tea", True), ("green tea", False), ("mint tea", False)]
    assert sorted(indexed) == ["black tea", "mint tea"]


@pytest.mark.parametrize(
    ("statement", "anas", "bos"),
    [
        (COPY, ["black tea", "green tea"], []),
        (f"SET session_replication_role = replica; {COPY}", ["black tea", "green tea"], []),
        ("SET search_path = ''; UPDATE public.gemmamem_memories SET text = 'tea'", ["tea"], []),
        ("UPDATE gemmamem_memories SET user_name = 'bo'", [], ["black tea"]),
        ("DELETE FROM gemmamem_memories", [], []),
        ("TRUNCATE gemmamem_memories", [], []),
        (f"{COPY}; DELETE FROM gemmamem_versions", ["black tea", "green tea"], []),
    ],
)
def test_a_change_by_plain_sql_shows_at_once(space, url, statement, anas, bos):
    space.add("black tea", user="ana")
    assert (teas(space), teas(space, "bo")) == (["black tea"], [])
    sql(url, statement)
    assert (teas(space), teas(space, "bo")) == (anas, bos)


def test_plain_sql_cannot_slip_a_row_into_a_change_of_ours(space, url):
    space.add("black tea", user="ana")
    with store.DatabaseStore(url, "ana").held(), pytest.raises(psycopg.errors.LockNotAvailable):
        sql(url, f"SET lock_timeout = 50; {COPY}")


@pytest.mark.parametrize("timing", ["NOT DEFERRABLE", "INITIALLY DEFERRED"])
def test_a_change_that_is_rolled_back_is_not_served(space, url, timing, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    space.add("black tea", user="ana")
    teas(space)
    sql(url, f"ALTER TABLE gemmamem_memories ADD UNIQUE (user_name) {timing}")
    with pytest.raises(UnavailableError):
        space.add("mint tea", user="ana")
    assert teas(space) == ["black tea"]
    assert space.memories(user="ana", archived=True) == []


def test_the_cached_rows_are_those_that_the_database_holds(space, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "2")
    one, two = (added.memory.id for added in space.add_many(["one", "@a/b"], user="ana"))
    for change in (
        lambda: space.add("three", user="ana", cues="x", expires="7d", category="Work"),
        lambda: space.restore(one, user="ana"),
        lambda: space.edit(one, "four", pin=True, user="ana"),
        lambda: space.move(two, scope="global", user="ana"),
        lambda: space.move(two, user="ana"),
        lambda: space.add("five", replaces=two, user="ana"),
    ):
        change()
        cached = space.export(user="ana")
        store._users.clear()
        assert space.export(user="ana") == cached


def test_the_block_follows_the_limit_the_budget_and_the_day(space, monkeypatch):
    space.add("black tea", user="ana")
    space.add("mint tea", user="ana", expires="2998-01-01")
    assert len(space.recall(user="ana")) == 2
    assert texts(space.recall(user="ana", limit=1)) == ["mint tea"]
    assert space.recall(user="ana", limit=1, budget=1) == []
    assert teas(space) == ["black tea", "mint tea"]
    monkeypatch.setattr("gemmamem.project.project.time", Mock(strftime=lambda _: "2999-01-01"))
    assert (
        texts(space.recall(user="ana")) == texts(space.recall("tea", user="ana")) == ["black tea"]
    )


def test_a_caller_cannot_change_the_cached_list(space):
    space.add("black tea", user="ana")
    space.memories(user="ana").clear()
    space.recall(user="ana").clear()
    space.add("mint tea", user="ana", dry_run=True)
    assert teas(space) == ["black tea"]


def test_erasing_leaves_no_name_in_the_database_and_no_words_in_the_cache(space, url):
    gone, _ = space.add_many(["black tea", "mint tea"], user="ana")
    teas(space)
    space.delete(gone.memory.id, user="ana")
    rows = store._users[url, "ana"]
    assert "black" not in repr(rows) and not rows.cached
    space.clear(user="ana")
    assert (url, "ana") not in store._users
    assert sql(url, "SELECT * FROM gemmamem_versions") == []


def test_a_dropped_search_index_is_freed_at_once(space, url):
    gone, _ = space.add_many(["black tea", "mint tea"], user="ana")
    teas(space)
    connection = store._users[url, "ana"].cached[index.SearchIndex]._db
    space.delete(gone.memory.id, user="ana")
    gc.collect()  # For the stores of earlier calls, which are young.
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        connection.execute("SELECT 1")


def test_the_least_recent_user_gives_way_and_a_huge_one_is_not_kept(space, url, monkeypatch):
    monkeypatch.setattr(store, "_users", LRUCache(210, store.UserRows.size))
    for user in ("ana", "bo", "cy", "di"):
        space.add_many([f"tea {n}" for n in range(200 if user == "di" else 1)], user=user)
        assert space.memories(user=user)
    assert set(store._users) == {(url, "bo"), (url, "cy")}


def test_two_servers_see_each_others_changes_at_once(tmp_path):
    with (
        Server(tmp_path / "log") as one,
        Server(tmp_path / "log") as two,
        httpx.Client(headers=AUTHORISED, timeout=60) as client,
    ):

        def send(server, method, path, **options):
            reply = client.request(method, f"{server.url}/v1/users/ana/{path}", **options)
            return reply.raise_for_status()

        def both_show(*expected):
            for server in (one, two):
                for path in ("memories", "context", "context?query=tea"):
                    memories = send(server, "GET", path).json()["memories"]
                    assert sorted(memory["text"] for memory in memories) == list(expected)

        for writer, reader in ((one, two), (two, one)):
            black = send(writer, "POST", "memories", json={"text": "black tea"}).json()["memory"]
            both_show("black tea")
            mint = send(writer, "POST", "memories", json={"text": "mint tea"}).json()["memory"]
            assert send(reader, "POST", "memories", json={"text": "mint tea"}).status_code == 200
            send(writer, "PATCH", f"memories/{black['id']}", json={"text": "green tea"})
            both_show("green tea", "mint tea")
            send(writer, "DELETE", f"memories/{mint['id']}")
            both_show("green tea")
            send(writer, "DELETE", "memories")
            both_show()


def test_an_open_page_learns_of_a_change_without_reading_a_row(space, url, parsed):
    space.add("black tea", user="ana")
    project = Project(space.path, lambda _: None)
    before = overview.version(project, "ana")
    sql(url, COPY)
    parsed.clear()
    assert before != overview.version(project, "ana") == overview.version(project, "ana")
    assert parsed == []
