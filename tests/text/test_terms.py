import pytest

from gemmamem.text.similarity import most_similar, similar_pairs
from gemmamem.text.terms import terms


@pytest.mark.parametrize(
    ("text", "language", "kept"),
    [
        ("Der Build läuft im Container", "de", "build lauft container"),
        ("La CI est sur les serveurs", "fr", "ci serveurs"),
        ("Los datos están en el disco", "es", "datos disco"),
        ("Os dados estão em um disco", "pt", "dados disco"),
        ("Это новый сервер для deploys", "en", "новый сервер deploys"),
        ("The war on flaky tests", "en", "war flaky tests"),
        ("Ask IT about it", "en", "ask it it"),
        ("DO IT IN RUST", "en", "rust"),
        ("Rechnungen im Archiv", "any", "rechnungen im archiv"),
    ],
)
def test_a_text_loses_the_stop_words_of_its_own_language(text, language, kept):
    assert terms(text) == (kept.split(), language)


def test_likeness_goes_by_stems_and_not_by_stop_words():
    facts = [
        "Die Rechnungen werden von der Buchhaltung geprüft",
        "Die Bilder werden von der Agentur geliefert",
        "Die Buchhaltungen prüfen jede Rechnung",
    ]
    assert similar_pairs(facts, lambda *_: True) == [(0, 2)]
    assert most_similar(facts[2], facts[:2]) == [0]
    assert most_similar(facts[1], facts[:1]) == []
