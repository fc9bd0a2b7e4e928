import json

from hypothesis import given
from hypothesis import strategies as st

from gemmamem.language import similarity
from gemmamem.language.similarity import Vocabulary, most_similar
from tests.support import FIXTURES, read

TEXTS = st.sampled_from(
    [
        "The db runs on port 5433",
        "The database now runs on port 5434",
        "We wrote the invoices in Go",
        "Invoices are written in Rust",
        "Die Rechnungen sind in der Datenbank",
        "Die Rechnung ist nicht in der Datenbank",
    ]
)


@given(st.lists(st.tuples(TEXTS, st.lists(TEXTS)), min_size=2, max_size=5))
def test_a_used_vocabulary_gives_what_a_new_one_gives(calls):
    used = Vocabulary()
    for fact, others in calls:
        new = Vocabulary()
        found = most_similar(fact, others, vocabulary=used)
        assert found == most_similar(fact, others, vocabulary=new)
        assert (dict(used.frequency), used.stems) == (dict(new.frequency), new.stems)


def test_the_search_for_candidates_misses_no_similar_text(monkeypatch):
    texts = [m["text"] for m in json.loads(read(FIXTURES / "months-a.json"))["memories"]]

    def found():
        return [most_similar(fact, texts[:number]) for number, fact in enumerate(texts)]

    quickly = found()
    monkeypatch.setattr(similarity, "_candidates", lambda _, others, *__: range(len(list(others))))
    assert any(quickly) and quickly == found()
