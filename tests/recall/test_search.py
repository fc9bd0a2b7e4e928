import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gemmamem import RefusedError
from tests.recall.samples import FACTS
from tests.support import texts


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


def test_a_users_search_sees_only_their_store(cli, space):
    space.add("Deploys are mine", user="ana")
    assert [
        m["text"] for m in json.loads(cli("recall", "deploy", "--user", "ana", "--json").stdout)
    ] == ["Deploys are mine"]


def test_search_is_recall_and_a_negative_limit_is_refused(cli, space):
    space.add("Prefers yarn")
    assert "Prefers yarn" in cli("search", "yarn").stdout
    for options in ({"limit": -1}, {"budget": -1}):
        with pytest.raises(RefusedError, match="negative"):
            space.recall("yarn", **options)


def test_a_cue_finds_a_memory_ranks_below_its_words_and_is_not_given(space):
    space.add_many(["Unrelated one", "Unrelated two", "Unrelated three", "The dashboard is blue"])
    space.add("Grafana is green", cues="dashboard,metrics")
    assert texts(space.recall("dashboards")) == ["The dashboard is blue", "Grafana is green"]
    assert (
        "metrics" not in (given := space.memory_context("metrics").context) and "Grafana" in given
    )
