"""A database that release 0.2.0 wrote still opens whole."""

import psycopg
import pytest

from tests.rigs.format_1 import as_of_then
from tests.rigs.format_2 import STORED, exported
from tests.support import read, texts


@pytest.fixture(autouse=True)
def restored(database, home, monkeypatch):
    url = database.restored(read(STORED / "postgres.sql"))
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT max(version) FROM gemmamem_schema").fetchone() == (2,)
    monkeypatch.setenv("GEMMAMEM_DATABASE_URL", url)


def test_every_row_reads_as_it_did(space):
    then = exported("export-postgres.json")
    assert len(then["memories"]) == 3
    assert as_of_then(space.export(user="ana"), then) == then["memories"]
    assert texts(space.memories(user="bo")) == ["Prefers tabs"]


def test_a_new_memory_joins_the_old_ones(space):
    before = texts(space.memories(user="ana"))
    space.add("new", user="ana")
    assert texts(space.memories(user="ana")) == [*before, "new"]
