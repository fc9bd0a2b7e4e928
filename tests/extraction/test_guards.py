import pytest

from gemmamem.extraction.guards import Candidate, Known, quoted_turn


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
    assert quoted_turn(Candidate(fact, "", typed.upper()), ["Hi", f"Fix it. {typed}"]) == 1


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
    assert quoted_turn(Candidate(fact, "", typed if quote is None else quote), [typed]) is None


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
