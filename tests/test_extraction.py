import json
import time

import pytest

from benchmarks.extraction_quality import evaluate
from gemmamem.extraction.guards import Candidate, quoted_turn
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
    ("fact", "quote", "kept"),
    [
        ("The user prefers tabs for indentation", "i  PREFER tabs.", True),
        ("Avoids default exports", "Never use default exports", True),
        ("回答は日本語で書く", "回答は日本語で", True),
        ("Prefers tabs", "I love tabs", False),
        ("Prefers tabs", "", False),
        ("Lives in Paris", "I prefer tabs", False),
        ("Uses MySQL 16", "We use PostgreSQL 16", False),
        ("Uses PostgreSQL 17", "We use PostgreSQL 16", False),
        ("Prefers default exports", "Never use default exports", False),
    ],
)
def test_a_fact_needs_a_real_quote_that_shares_its_substance(fact, quote, kept):
    typed = [
        "I prefer tabs. Never use default exports",
        "We use PostgreSQL 16. 回答は日本語で書いて",
    ]
    assert (quoted_turn(Candidate(fact, "", quote), typed) is not None) == kept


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
            for text in ("", None, '{"memories": [{"fa', '{"memories": 1}')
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
