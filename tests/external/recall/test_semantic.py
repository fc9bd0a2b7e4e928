import sqlite3
from contextlib import closing

from tests.support import texts


def test_a_paraphrase_is_found_and_a_deleted_memory_leaves_no_vector(space, home, monkeypatch):
    facts = ["Has a golden retriever named Biscuit", "Deploys go out on Fridays"]
    space.add_many(facts, on_demand=True)
    assert space.recall("what kind of dog") == []
    monkeypatch.setenv("GEMMAMEM_SEMANTIC", "1")
    found = space.recall("what kind of dog")
    assert texts(found) == facts[:1]
    space.delete(found[0].id)
    with closing(sqlite3.connect(home / ".gemini/gemmamem/cache/vectors.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (1,)
