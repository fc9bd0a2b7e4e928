from hypothesis import given
from hypothesis import strategies as st

from gemmamem.text.similarity import most_similar
from gemmamem.text.vocabulary import Vocabulary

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
