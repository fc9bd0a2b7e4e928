import pytest

from gemmamem.agents.hook import respond
from gemmamem.language import stemming
from gemmamem.recall import keys
from tests.support import texts

MIXED = {
    "de": "Die Rechnungen liegen im Archiv der Buchhaltung",
    "fr": "Les canaux sont dans la liste des équipes",
    "es": "Las conexiones de la tienda se cierran por la noche",
    "pt": "As migrações não rodam com os servidores ligados",
    "ru": "Для нового сервера нужны свежие ключи, и это не обсуждается",
    "terse": "Verträge monatlich unterschreiben",
    "en": "The proxy listens on port 8443",
}


@pytest.fixture(autouse=True)
def facts(space):
    space.add_many(list(MIXED.values()), on_demand=True)


def hook(repo, prompt):
    return respond("gemini", {"hook_event_name": "BeforeAgent", "cwd": repo, "prompt": prompt})


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("Rechnung", "de"),
        ("where is the Rechnung", "de"),
        ("canal", "fr"),
        ("equipe", "fr"),
        ("conexión", "es"),
        ("migração", "pt"),
        ("migracao", "pt"),
        ("ключ", "ru"),
        ("свежий", "ru"),
        ("Vertrag", "terse"),
        ("proxies", "en"),
    ],
)
def test_another_form_of_a_word_finds_it_among_other_languages(space, repo, query, name):
    assert texts(space.recall(query)) == [MIXED[name]]
    assert MIXED[name] in hook(repo, query)


@pytest.mark.parametrize(
    "prompt",
    [
        "Die Farbe der Knöpfe ist im Dunkeln zu grell",
        "Fehler im Formular",
        "Les couleurs sont dans la mauvaise palette",
        "Las fuentes de la portada se ven mal por ahora",
        "Os botões não funcionam com o teclado",
        "Это не подходит для кнопки",
        "Let the worker die when it is idle",
    ],
)
def test_shared_stop_words_bring_no_memory(repo, prompt):
    assert hook(repo, prompt) == ""


@pytest.mark.parametrize(
    ("fact", "everyday", "telling"),
    [
        ("Die Tarife stehen in einer Datei", "Dateien umbenennen", "Tarif umbenennen"),
        ("Le transporteur cache ses erreurs", "corrige les erreurs", "corrige les transporteurs"),
        ("Las tarifas están en un archivo", "¿Qué hay en los archivos?", "¿Qué hay en la tarifa?"),
        ("Os boletos ficam em um arquivo", "Não abra os arquivos", "Não abra o boleto"),
        ("Курсы лежат в файле", "Открой файлы", "Открой курс"),
    ],
)
def test_an_everyday_word_of_another_language_brings_no_memory(
    space, repo, fact, everyday, telling
):
    space.add(fact, on_demand=True)
    assert hook(repo, everyday) == ""
    assert fact in hook(repo, telling)


@pytest.mark.parametrize("prompt", ["archive", "tableau", "tag"])
def test_an_english_word_is_not_taken_for_another_languages_everyday_one(space, repo, prompt):
    space.add("We archive each Tableau export under its tag", on_demand=True)
    assert "Tableau" in hook(repo, prompt)


def test_one_languages_endings_are_not_taken_off_anothers_words(space):
    assert space.recall("porter") == []


def test_another_languages_stop_word_is_an_english_word(space):
    space.add("The car is in the yard")
    assert texts(space.recall("whose cars are these")) == ["The car is in the yard"]


@pytest.mark.parametrize(
    ("query", "fact"),
    [
        ("any", "Avoid any in TypeScript"),
        ("IT", "Ask IT for a laptop"),
        ("sur", "Le cache est sur un autre disque"),
        ("ejemplo", "El ejemplo de pruebas es el del banco"),
        ("никогда", "Никогда не удаляй логи"),
    ],
)
def test_a_query_of_only_stop_words_finds_them(space, query, fact):
    space.add(fact)
    assert texts(space.recall(query)) == [fact]


def test_a_common_name_does_not_lift_the_one_memory_in_another_language(space):
    english = ["Docker is slow", *(f"Docker is needed for job{n}" for n in range(5))]
    space.add_many([*english, "Die Abbilder für Docker liegen auf dem großen Rechner"])
    assert texts(space.recall("docker"))[0] == "Docker is slow"


def test_an_index_made_with_other_stemmers_is_not_used(space, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(keys, "library_versions", lambda: ("0", "0"))
        older.setattr(keys, "stem", lambda word, language=stemming.ENGLISH: word)
        assert space.recall("Rechnung") == []
    assert texts(space.recall("Rechnung")) == [MIXED["de"]]
