import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import files_below, section, texts, write

FACTS = [
    "Deploys go out on Fridays",
    "The useAuth hook wraps the session",
    "Python names are snake_case",
    "The engine is written in C++",
    "The firmware is plain C",
    "Meets at the Café Müller",
    "数据库迁移在周五进行",
    "テストは必ず日本語で書く",
    "배포는 금요일에 합니다",
    "Bought a standing desk",
]


@pytest.fixture(autouse=True)
def facts(repo):
    write("GEMINI.md", section(*FACTS[1:]))
    write("GEMINI.archive.md", section(FACTS[0]))


@pytest.mark.parametrize(
    ("query", "number"),
    [
        ("When are we deploying?", 0),
        *[(query, 1) for query in ("useAuth", "auth", "use_auth")],
        ("snake_case", 2),
        ("c++", 3),
        ("C", 4),
        ("cafe muller", 5),
        ("迁移", 6),
        ("日本", 7),
        ("배포", 8),
        ("what did I buy", 9),
        ('"friday* AND (NOT NEAR/ terms:', 0),
    ],
)
def test_the_best_match_comes_first(space, query, number):
    assert texts(space.recall(query))[0] == FACTS[number]


def test_stop_words_and_strangers_match_nothing(cli):
    assert cli("recall", "--json", "what is the kubernetes").stdout == "[]\n"


@given(query=st.text() | st.text('"*^:()-+#{} aOR\udcff'))
def test_any_query_is_text(space, query):
    assert set(texts(space.recall(query, limit=3))) <= set(FACTS)


def test_the_cache_never_gives_a_stale_answer(space, home):
    assert texts(space.recall("fridays")) == FACTS[:1]
    times = os.stat("GEMINI.archive.md")
    write("GEMINI.archive.md", section("Deploys go out on Mondays"))
    os.utime("GEMINI.archive.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert space.recall("fridays") == []
    for path in (home / ".gemini/gemmamem/cache").iterdir():
        write(path, "damaged" * 100)
    [memory] = space.recall("mondays")
    assert (memory.archived, memory.line) == (True, 2)
    space.recall("mondays")
    space.delete(memory.id)
    assert not any(b"ondai" in d or b"onday" in d for d in files_below(home).values())


def test_a_users_search_sees_only_their_store(cli, space):
    space.add("Deploys are mine", user="ana")
    assert [
        m["text"] for m in json.loads(cli("recall", "deploy", "--user", "ana", "--json").stdout)
    ] == ["Deploys are mine"]
