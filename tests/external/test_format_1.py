"""A database that release 0.1.0 wrote still opens whole."""

import os

import psycopg
import pytest

from tests.rigs.format_1 import STORED, as_of_then, exported
from tests.support import read, texts


@pytest.fixture(autouse=True)
def restored(database, home, monkeypatch):
    url = database.restored(read(STORED / "postgres.sql"))
    monkeypatch.setenv("GEMMAMEM_DATABASE_URL", url)


def test_every_row_reads_as_it_did(space):
    then = exported("export-postgres.json")
    assert len(then["memories"]) == 4
    assert as_of_then(space.export(user="ana"), then) == then["memories"]


def test_the_migration_changes_no_row_and_gives_each_user_a_version(space):
    def select(query):
        with psycopg.connect(os.environ["GEMMAMEM_DATABASE_URL"]) as connection:
            return connection.execute(query).fetchall()

    rows = "SELECT * FROM gemmamem_memories ORDER BY position"
    before = select(rows)
    assert select("SELECT version FROM gemmamem_schema") == [(1,)]
    space.memories(user="ana")
    assert select("SELECT version FROM gemmamem_schema ORDER BY 1") == [(1,), (2,), (3,)]
    assert select(rows) == [(*row, []) for row in before]
    assert set(select("SELECT user_name FROM gemmamem_versions")) == {row[:1] for row in before}


def test_a_new_memory_joins_the_old_ones(space):
    before = texts(space.memories(user="ana"))
    space.add("new", user="ana")
    assert texts(space.memories(user="ana")) == [*before, "new"]


def test_an_extracted_chat_is_not_read_again(space, model):
    assert space.extract(STORED / "chat.json", user="ana").status == "skipped"
    assert model.requests == []
