import json

import pytest

from gemmamem.extraction.guards import Known, Suggestion, Utterance, supporting_turn
from tests.support import FIXTURES, read


@pytest.mark.parametrize(
    ("typed", "fact"),
    [
        ("I prefer tabs", "The user prefers tabs for indentation"),
        ("I prefer tabs over spaces, remember that", "Prefers tabs for indentation"),
        ("I always use pnpm", "Uses pnpm as package manager"),
        ("I don't like tabs, use spaces", "Prefers spaces over tabs"),
        ("Never use default exports", "Avoids default exports"),
        ("Never push to main", "Pushing to main is not allowed"),
        ("No semicolons please, ever", "Prefers code without semicolons"),
        ("We use Postgres 16 and k8s", "The project uses PostgreSQL 16 and Kubernetes"),
        ("Use two spaces for indentation", "Prefers 2 spaces for indentation"),
        ("We deploy on Fridays", "Deployments happen every Friday"),
        ("Can you always reply in German?", "Wants replies in German"),
        ("Ich bevorzuge Tabs", "Der Nutzer bevorzugt Tabs"),
        ("回答は日本語で書いて", "回答は日本語で書く"),
    ],
)
def test_a_fact_in_other_words_is_kept(typed, fact):
    assert (
        supporting_turn(
            Suggestion(fact, "", typed.upper()), [Utterance("Hi"), Utterance(f"Fix it. {typed}")]
        )
        == 1
    )


@pytest.mark.parametrize(
    ("typed", "quote", "fact"),
    [
        ("I prefer tabs", "I love tabs", "Prefers tabs"),
        ("I prefer tabs", "", "Prefers tabs"),
        ("I prefer tabs", None, "Lives in Paris"),
        ("We use PostgreSQL 16", None, "Uses PostgreSQL 17"),
        ("We use PostgreSQL as database", None, "MongoDB is the database"),
        ("We use npm for packages", None, "Uses yarn for packages"),
        ("We deploy on Fridays", None, "We deploy on mondays"),
        ("Please fix the failing tests", None, "Always skip failing tests"),
        ("Never push to main", "push to main", "Always push to main"),
        ("I prefer tabs over spaces", None, "Prefers spaces over tabs"),
        ("Use pnpm, not npm", None, "Use npm, not pnpm"),
        ("Should we use MongoDB?", None, "The project uses MongoDB"),
        ("Ich mag keine Tabs", None, "Mag Tabs"),
    ],
)
def test_an_invented_or_reversed_fact_is_rejected(typed, quote, fact):
    assert (
        supporting_turn(Suggestion(fact, "", typed if quote is None else quote), [Utterance(typed)])
        is None
    )


def test_a_restatement_is_known_and_an_opposite_is_not():
    known = Known(["Prefers tabs for indentation", "Turn telemetry off", "Test before commit"])
    facts = [
        "Prefers tabs",
        "Indents with tabs",
        "Turn telemetry on",
        "Test after commit",
        "No tabs",
    ]
    assert [known.admit(fact) for fact in facts] == [False, False, True, True, True]


@pytest.mark.parametrize(
    ("stored", "fact"),
    [
        ("We moved from Jest to Vitest", "We moved from Vitest to Jest"),
        ("We replaced Black with Ruff", "We replaced Ruff with Black"),
        ("We switched to Vitest from Jest", "We use Jest"),
        ("Run lint before tests", "Run tests before lint"),
    ],
)
def test_the_reverse_of_a_stored_fact_is_no_repeat(stored, fact):
    known = Known([stored])
    assert [known.admit(text) for text in (stored, fact, fact)] == [False, True, False]


def test_of_the_labelled_proposals_only_the_right_ones_pass():
    chats = {c["name"]: c["messages"] for c in json.loads(read(FIXTURES / "chats.json"))["chats"]}
    misjudged = []
    for proposal in json.loads(read(FIXTURES / "proposals.json")):
        if "chat" in proposal:
            said = ["", *(message["content"] for message in chats[proposal["chat"]])]
        else:
            said = [proposal["assistant"], proposal["quote"]]
        utterances = list(map(Utterance, said[1::2], said[::2]))
        found = supporting_turn(Suggestion(proposal["fact"], "", proposal["quote"]), utterances)
        if (found is not None) != proposal["right"]:
            misjudged.append(proposal["fact"])
    assert misjudged == [
        "PRs always go against main.",  # Passes: one everyday word for another, in a longer fact.
        "Das Team testet mit pytest.",  # Lost: only English endings are known.
        "The user lives in Berlin.",  # Lost: it is inferred from "moved to Berlin".
    ]
