import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gemmamem.language.similarity import most_similar, similar_pairs
from gemmamem.language.stemming import TEXT_LANGUAGES, library_versions, stem
from gemmamem.language.terms import stems_of_each, terms
from gemmamem.language.words import folded


@pytest.mark.parametrize(
    ("text", "language", "kept"),
    [
        ("Der Build läuft im Container", "de", "build lauft container"),
        ("La CI est sur les serveurs", "fr", "ci serveurs"),
        ("Los datos están en el disco", "es", "datos disco"),
        ("Os dados estão em um disco", "pt", "dados disco"),
        ("Os boletos vencem em três dias", "pt", "boletos vencem tres dias"),
        ("Wir koennen das fuer Kunden tun", "de", "kunden tun"),
        ("Le mot de passe est dans le coffre", "fr", "mot passe coffre"),
        ("El estado de la cuenta", "es", "estado cuenta"),
        ("Это новый сервер для deploys", "en", "новый сервер deploys"),
        ("The war on flaky tests", "en", "war flaky tests"),
        ("Ask IT about it", "en", "ask it it"),
        ("DO IT IN RUST", "en", "rust"),
        ("Rechnungen im Archiv", "any", "rechnungen im archiv"),
    ],
)
def test_a_text_loses_the_stop_words_of_its_own_language(text, language, kept):
    assert terms(text) == (kept.split(), language)


@pytest.mark.parametrize(
    ("language", "pairs"),
    [
        ("de", "Backup:Backups Konto:Kontos stornieren:storniert storniert:stornierten"),
        ("fr", "déployer:déployé vérifier:vérifie dernier:dernière défini:définie"),
        ("es", "imagen:imágenes matriz:matrices webhook:webhooks"),
        ("pt", "imagem:imagens token:tokens canal:canais variável:variáveis país:países"),
        ("ru", "заявка:заявок список:списка настройка:настроек лимит:лимита канал:каналы"),
    ],
)
def test_forms_that_snowball_keeps_apart_have_one_stem(language, pairs):
    for pair in folded(pairs).split():
        one, other = pair.split(":")
        assert stem(one, language) == stem(other, language)


@pytest.mark.parametrize(
    ("language", "one", "other"), [("fr", "fiche", "fichier"), ("ru", "италия", "итого")]
)
def test_short_stems_are_not_cut_further(language, one, other):
    assert stem(one, language) != stem(other, language)


@pytest.mark.parametrize(
    ("fact", "other"),
    [
        ("Ich mag immer Tabs", "Ich mag kurze Antworten"),
        ("Eu prefiro tabs", "Eu prefiro commits pequenos"),
        ("Я предпочитаю табы", "Я предпочитаю моки"),
    ],
)
def test_two_preferences_are_not_alike_for_being_preferences(fact, other):
    assert most_similar(fact, [other]) == []


def test_likeness_goes_by_stems_and_not_by_stop_words():
    facts = [
        "Die Rechnungen werden von der Buchhaltung geprüft",
        "Die Bilder werden von der Agentur geliefert",
        "Die Buchhaltungen prüfen jede Rechnung",
    ]
    assert similar_pairs(facts, lambda *_: True) == [(0, 2)]
    assert most_similar(facts[2], facts[:2]) == [0]
    assert most_similar(facts[1], facts[:1]) == []


@given(
    st.lists(st.lists(st.sampled_from("IT it US the wrote Die Häuser C++ db счета".split()))),
    st.sampled_from(TEXT_LANGUAGES),
)
def test_many_texts_at_once_get_the_stems_that_each_gets_alone(said, language):
    texts = list(map(" ".join, said))
    alone = {text: tuple(terms(text, language=language).stems()) for text in texts}
    assert stems_of_each(texts, language) == alone


def test_threads_get_the_stems_that_one_thread_gets():
    words = ["deployments", "generalization", "running", "relational"] * 200
    alone = list(map(stem.__wrapped__, words))
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(lambda _: list(map(stem.__wrapped__, words)), range(4)))
    finally:
        sys.setswitchinterval(before)
    assert together == [alone] * 4


def test_the_versions_that_a_cache_records_hold_a_release_number():
    assert all(re.search(r"\d+\.\d+\.\d+", version) for version in library_versions())
