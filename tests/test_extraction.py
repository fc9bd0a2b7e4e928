import json
import time

import pytest

from benchmarks.extraction_quality import evaluate
from gemmamem import SettingsError
from gemmamem.agents.hooks import respond
from gemmamem.extraction.guards import Candidate, Known, quoted_turn
from gemmamem.text.credentials import blanked
from tests.rigs.mock_http import completion
from tests.support import (
    PROGRAM,
    TOKEN,
    commit,
    eventually,
    files_below,
    git,
    on_terminal,
    read,
    run,
    section,
    texts,
    write,
)


def chat(*typed):
    messages = [
        {"role": r, "content": c} for t in typed for r, c in (("user", t), ("assistant", "Ok."))
    ]
    return write("chat.json", json.dumps(messages))


def test_with_no_model_it_is_skipped(cli, repo, home):
    assert "skipped" in cli("extract", chat("I prefer tabs")).stderr
    assert not (home / ".gemini").exists()


def test_facts_are_marked_and_routed_and_secrets_stay_home(space, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: for-another-service")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-another-service")
    model.propose("Prefers tabs", "I prefer tabs")
    model.propose("The project uses PostgreSQL 16", "we use PostgreSQL 16", "project")
    file = chat(f"I prefer tabs. My token is {TOKEN}", "We use PostgreSQL 16.")
    assert len(space.extract(file, dry_run=True).memories) == 2 and space.memories() == []
    space.extract(file)
    assert [(m.scope, m.source) for m in space.memories()] == [
        ("global", "automatic"),
        ("private", "automatic"),
    ]
    assert TOKEN not in model.requests[0] and "another-service" not in model.headers[0]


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


@pytest.mark.parametrize(
    "typed",
    [
        "DB_PASS={}",
        'password   = "{}"',
        "my password is {}",
        "curl -u me:{}",
        "mysql --password {}",
        "pg://u:p@{}@db",
    ],
)
def test_what_may_be_a_credential_is_blanked(typed):
    assert "Xk29" not in blanked(typed.format("Xk29dkLq"))


def test_a_chat_sent_again_without_its_start_brings_nothing_back(space, model):
    model.propose("I like tea")
    space.delete(space.extract(chat("hi", "I like tea")).memories[0].id)
    assert space.extract(chat("I like tea", "bye")).memories == []


def test_a_project_cannot_choose_the_endpoint_or_turn_extraction_on(
    space, model, repo, monkeypatch
):
    monkeypatch.setenv("GEMMAMEM_AI_URL", "http://127.0.0.1:abc")
    with pytest.raises(SettingsError, match="ai_url"):
        space.extract(chat("I like tea"))
    write(".env", "GEMMAMEM_AI_URL=http://127.0.0.1:abc")
    respond("gemini", {"hook_event_name": "SessionEnd", "cwd": repo})
    assert space.extract("chat.json").status == "extracted"
    monkeypatch.setenv("GEMMAMEM_EXTRACT", "1")
    for text in ("extract = false", "not toml"):
        write(".gemmamem.toml", text)
        assert "is off" in space.extract(chat("more")).reason


def test_a_chat_counts_once_gives_five_and_a_deleted_memory_stays_deleted(space, model):
    space.add("The user likes plums", on_demand=True)
    fruits = [f"Likes {fruit}" for fruit in "plums figs limes dates pears kiwis melons".split()]
    for fact in fruits:
        model.propose(fact)
    first = ", ".join(fruits[:3])
    figs, _ = space.extract(chat(first)).memories
    space.delete(figs.id)
    assert space.extract(chat(first)).status == "skipped"
    space.extract(chat(first, ", ".join(fruits[3:])))
    assert len(model.requests) == 2 and "figs" not in model.requests[1]
    assert texts(space.memories()) == fruits[2:6]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([(500, {}, {})] * 3, "status 500"),
        (["slow"] * 3, "no answer in 1 s"),
        ([completion('{"memories": []}', "length")], "cut off"),
        *[
            ([completion(text)], "JSON")
            for text in (
                "",
                None,
                '{"memories": [{"fa',
                '{"memories": 1}',
                '{"memories": [{"fact": "x"}]}',
            )
        ],
        ([(200, {}, {"choices": []})], "JSON"),
    ],
)
def test_a_failure_writes_nothing_shows_in_stats_and_can_be_retried(
    cli, space, model, script, cause
):
    model.script = list(script)
    model.propose("I prefer tabs")
    assert cause in cli("extract", chat("I prefer tabs"), code=1).stderr
    assert space.memories() == [] and "failed" in cli("stats").stdout
    cli("extract", "chat.json")
    assert "saved 1 memory" in cli("stats").stdout


def test_retry_after_is_honoured_and_a_fence_is_accepted(space, model):
    fenced = '```json\n{"memories": [{"fact": "Likes tea", "quote": "like tea"}]}\n```'
    model.script = [(429, {"Retry-After": "1"}, {}), completion(f"Here:\n{fenced}")]
    start = time.monotonic()
    assert texts(space.extract(chat("I like tea")).memories) == ["Likes tea"]
    assert time.monotonic() - start >= 1


def test_a_long_chat_goes_in_pieces(cli, repo, model):
    model.propose("Likes tea", "I like tea")
    result = cli("extract", chat("filler " * 3000 + "I like tea"))
    assert "piece 3 of 3" in result.stderr and result.stdout.count("Saved") == 1
    assert "I like tea" in model.requests[-1] and max(map(len, model.requests)) < 9000


def test_tracked_dotfiles_get_no_automatic_memory(space, model, global_file, tmp_path):
    global_file.symlink_to(write(tmp_path / "dotfiles/GEMINI.md"))
    git(tmp_path / "dotfiles", "init", "-q")
    commit(tmp_path / "dotfiles")
    model.propose("I like tea")
    assert [m.scope for m in space.extract(chat("I like tea")).memories] == ["private"]


def test_a_users_chat_stays_in_their_store_and_is_erased_with_them(space, model, home):
    model.propose("I like tea", category="project")
    assert [m.scope for m in space.extract(chat("I like tea"), user="ana").memories] == ["user"]
    assert space.clear(user="ana").remaining == []
    assert files_below(home / ".gemini/gemmamem/users") == {}


def test_the_hook_extracts_in_the_background_once_unless_the_project_opts_out(
    cli, space, model, repo
):
    assert "at http://127.0.0.1" in cli("install", "claude", "--extract").stderr
    model.propose("I like tea")
    write(".gemmamem.toml", "extract = false")
    assert space.extract(chat("I like tea")).status == "skipped"
    write(".gemmamem.toml")
    event = {"hook_event_name": "SessionEnd", "cwd": str(repo), "transcript_path": "chat.json"}
    for _ in range(3):
        run(PROGRAM, "hook", "claude", input=json.dumps(event))
    eventually(lambda: "saved 1" in cli("stats").stdout)
    assert len(model.requests) == 1


def test_review_steps_through_the_automatic_memories(cli, repo, global_file):
    write(
        global_file,
        section(*(f"{word} <!-- auto -->" for word in ("one", "two", "three", "four", "five"))),
    )
    assert "needs a terminal" in cli("review").stderr
    on_terminal("review", typed=b"k\ne\nmove\nd\n\n", VISUAL="sed -i s/two/2/")
    assert read(global_file) == section("one", "2", "five <!-- auto -->")
    assert read("GEMINI.md") == section("three")


def test_the_evaluation_counts_right_and_wrong_facts(model, repo):
    for fact in ("I like tea", "Fix the bug"):
        model.propose(fact)
    labelled = [{"keywords": ["tea"]}, {"keywords": ["figs"]}]
    messages = [{"role": "user", "content": "I like tea and figs. Fix the bug"}]
    tally = evaluate([{"messages": messages, "facts": labelled}], repo)
    assert (tally["right"], tally["saved"], tally["labelled"]) == (1, 2, 2)
