import json

from benchmarks.extraction_quality import evaluate
from tests.extraction.samples import chat
from tests.support import TOKEN, files_below, texts, write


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


def test_a_users_chat_stays_in_their_store_and_is_erased_with_them(space, model, home):
    model.propose("I like tea", category="project")
    assert [m.scope for m in space.extract(chat("I like tea"), user="ana").memories] == ["user"]
    assert space.clear(user="ana").remaining == []
    assert files_below(home / ".gemini/gemmamem/users") == {}


def test_the_evaluation_counts_right_and_wrong_facts(model, repo):
    for fact in ("I like tea", "Fix the bug"):
        model.propose(fact)
    labelled = [{"keywords": ["tea"]}, {"keywords": ["figs"]}]
    messages = [{"role": "user", "content": "I like tea and figs. Fix the bug"}]
    tally = evaluate([{"messages": messages, "facts": labelled}], repo)
    assert (tally["right"], tally["saved"], tally["labelled"]) == (1, 2, 2)


def test_a_fork_of_a_chat_brings_no_deleted_memory_back(space, model):
    def transcript(session, *typed):
        records = [{"type": "user", "sessionId": session, "message": {"content": t}} for t in typed]
        return write("chat.jsonl", "\n".join(map(json.dumps, records)))

    for fact in ("I like figs", "I like tea"):
        model.propose(fact)
    [figs] = space.extract(transcript("first", "I like figs")).memories
    space.delete(figs.id)
    space.extract(transcript("fork", "I like figs", "I like tea"))
    assert texts(space.memories()) == ["I like tea"]
