"""One scenario, in every agent that can run on a mock model."""

import re
import shlex
from itertools import pairwise

import pytest

from gemmamem.extraction.transcripts import parse
from tests.rigs.host_rig import HOSTS, RESUME, chat, reading, running
from tests.rigs.mock_agent_api import Call
from tests.support import PROGRAM, commit, read, texts, write

FACTS = {
    "global": "Wants answers without emoji",
    "project": "The staging cluster is named heron",
    "private": "My sandbox account is called plover",
}
ARCHIVED = "Grafana listens on port 3001"


@pytest.fixture
def repo(repo, monkeypatch):
    """Gemini CLI's tools refuse a path with a double quote."""
    monkeypatch.chdir(repo.parent)
    plain = repo.rename(repo.with_name(repo.name.replace('"', "")))
    monkeypatch.chdir(plain)
    return plain


@pytest.fixture
def remembered(space):
    for scope, fact in FACTS.items():
        space.add(fact, scope=scope)
    space.add(ARCHIVED, on_demand=True)


def assert_holds_once(turn, facts):
    assert {fact: turn.text.count(fact) for fact in facts} == dict.fromkeys(facts, 1)


@pytest.mark.parametrize("host", HOSTS)
def test_a_related_prompt_brings_an_archived_memory_and_repeats_no_other(host, remembered, cli):
    cli("install", host)
    first = chat(host, "How do I open grafana on the staging cluster?")[0]
    assert_holds_once(first, [*FACTS.values(), ARCHIVED])


@pytest.mark.parametrize(("host", "following"), list(pairwise([*HOSTS, HOSTS[0]])))
def test_a_chat_opens_with_each_scope_once_and_what_it_saves_opens_the_next_agent(
    host, following, remembered, space, cli
):
    # All at once, since some hosts read the files of others.
    cli("install", *HOSTS, "--allow")
    fact = "We release on Tuesdays"
    first, *later = chat(host, "hello", [Call("save_memory", {"fact": fact, "scope": "project"})])
    assert_holds_once(first, FACTS.values())
    assert any(tool.endswith("save_memory") for tool in first.tools), first.tools
    assert ARCHIVED not in first.text
    assert_holds_once(later[0], FACTS.values())
    assert fact in texts(space.memories(scope="project")), later[0].text[-1000:]
    assert f"- {fact}" in read("GEMINI.md")
    assert_holds_once(chat(following, "hello")[0], [*FACTS.values(), fact])


@pytest.mark.parametrize("host", HOSTS)
def test_memory_follows_the_work_and_a_resumed_chat_is_corrected(host, remembered, space, cli):
    rule, in_folder = "Core exports only pure functions.", "Core is built with tsup"
    on_success, on_failure = "Our shell is called wren", "The flaky suite is named tern"
    write("packages/core/GEMINI.md", f"{rule}\n")
    write("packages/core/a.ts", "one\n")
    write("packages/core/b.ts", "two\n")
    space.add(in_folder, for_="packages/core")
    space.add(on_success, scope="project", on_demand=True, when="$ echo ready")
    space.add(on_failure, scope="private", on_demand=True, when="$ ls missing")
    cli("install", host, "gemini", "--allow")

    calls = [reading(host, "packages/core/a.ts"), running(host, "true && echo ready")]
    calls += [reading(host, "packages/core/b.ts"), running(host, "ls missing")]
    turns = chat(host, "How do I open grafana?", calls)
    assert rule not in turns[0].text and in_folder not in turns[0].text
    assert_holds_once(turns[1], [rule, in_folder])
    assert on_success not in turns[1].text
    assert_holds_once(turns[2], [rule, in_folder, on_success])
    everything = [*FACTS.values(), ARCHIVED, rule, in_folder, on_success, on_failure]
    assert_holds_once(turns[4], everything)

    again = [reading(host, "packages/core/a.ts")] if host != "gemini" else []
    resumed = chat(host, "Open grafana again", again, flags=RESUME[host])
    assert_holds_once(resumed[len(again)], everything)

    space.remove(on_success)
    assert f"Removed: {on_success}" in chat(host, "go on", flags=RESUME[host])[0].text


@pytest.mark.parametrize("host", HOSTS)
def test_a_chat_is_not_told_of_its_own_removal(host, remembered, space, cli):
    cli("install", host, "gemini", "--allow")
    removal = running(host, shlex.join([PROGRAM, "remove", ARCHIVED]))
    if host in ("claude", "qwen", "copilot", "opencode"):  # The others ask before that tool.
        removal = Call("remove_memory", {"id": [ARCHIVED]})
    assert ARCHIVED in chat(host, "How do I open grafana?", [removal])[0].text
    assert not space.memories(archived=True)
    assert "Removed: " not in chat(host, "go on", flags=RESUME[host])[0].text


@pytest.mark.parametrize(
    ("host", "flag"),
    [("claude", "--fork-session"), ("qwen", "--fork-session"), ("opencode", "--fork")],
)
def test_a_forked_chat_has_each_memory_once(host, flag, remembered, cli):
    cli("install", host)
    chat(host, "How do I open grafana?")
    forked = chat(host, "Open grafana again", flags=[*RESUME[host], flag])[0]
    recalled = [] if host == "claude" else [ARCHIVED]  # Its fork does not name its parent.
    assert_holds_once(forked, [*FACTS.values(), *recalled])


def test_copilot_gets_its_memories_again_after_a_compaction(remembered, cli):
    cli("install", "copilot")
    chat("copilot", "How do I open grafana?")
    chat("copilot", "/compact", flags=RESUME["copilot"], asks_model=False)
    later = chat("copilot", "Open grafana again", flags=RESUME["copilot"])[0]
    assert_holds_once(later, [*FACTS.values(), ARCHIVED])


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("codex", ".codex/config.toml", 'project_doc_fallback_filenames = ["GEMINI.md"]\n'),
        ("opencode", ".config/opencode/opencode.json", '{"instructions": ["GEMINI.md"]}'),
    ],
)
def test_a_host_that_is_pointed_at_our_file_gets_it_once(host, file, text, remembered, home, cli):
    write(home / file, text)
    cli("install", host)
    assert_holds_once(chat(host, "hello")[0], FACTS.values())


def test_copilot_gets_once_what_it_reads_below_the_root(remembered, cli, monkeypatch):
    facts = ["Handlers return problem documents", "Every route has a smoke test"]
    write("api/GEMINI.md", f"{facts[0]}\n\n@../notes.md\n")
    write("notes.md", facts[1])
    write("AGENTS.md", "@notes.md\n")
    cli("install", "copilot")
    monkeypatch.chdir("api")
    assert_holds_once(chat("copilot", "hello")[0], [*FACTS.values(), *facts])


def test_claude_saves_to_the_work_tree_that_it_has_entered(remembered, repo, cli):
    commit(repo)
    cli("install", "claude")
    fact = "This branch moves billing to events"
    calls = [
        Call("EnterWorktree", {"name": "w"}),
        Call("save_memory", {"fact": fact, "scope": "project"}),
    ]
    last = chat("claude", "hello", calls, {"ENABLE_TOOL_SEARCH": "false"})[-1]
    assert fact in read(".claude/worktrees/w/GEMINI.md") and fact not in read("GEMINI.md")
    assert_holds_once(last, FACTS.values())


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_large_folder_loses_no_memory_after_a_tool(host, space, cli):
    write("api/GEMINI.md", "".join(f"Convention {n} is to be brief.\n\n" for n in range(600)))
    facts = [f"Route number {n} is looked after by room {n + 100}" for n in range(60)]
    space.add_many(facts, for_="api")
    cli("install", host)
    after = chat(host, "hello", [reading(host, write("api/a.py", "one\n"))])[1]
    assert_holds_once(after, facts)
    assert "Convention 300 " in after.text or "did not fit here. Read them" in after.text


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_long_rules_push_no_memory_out(host, space, cli):
    rules = [
        f"- Convention {n}: describe each public function in one sentence." for n in range(640)
    ]
    assert write("GEMINI.md", "\n".join(["# Shop", *rules, ""])).stat().st_size > 40 * 1024
    facts = [f"Service number {n} is looked after by the team in room {n + 100}" for n in range(64)]
    for n, fact in enumerate(facts):
        space.add(fact, scope=list(FACTS)[n % 3])
    cli("install", host)
    assert_holds_once(chat(host, "hello")[0], facts)


TASK = "Count the files"
DELEGATE = {
    "claude": [Call("Agent", {"description": TASK, "prompt": TASK, "run_in_background": False})],
    "codex": [
        Call("spawn_agent", {"message": TASK}),
        Call(
            "wait_agent",
            lambda text: {
                "targets": re.findall(r'"agent_id":"(.+?)"', text),
                "timeout_ms": 240_000,
            },
        ),
    ],
}


@pytest.mark.parametrize("host", DELEGATE)
def test_a_subagent_gets_the_rules_and_each_memory_once(host, remembered, cli):
    rule = "Never edit the ledger by hand"
    write("GEMINI.md", f"{rule}\n\n{read('GEMINI.md')}")
    cli("install", host)
    prompt = "Hand this over to somebody else"
    [delegated] = [turn for turn in chat(host, prompt, DELEGATE[host]) if prompt not in turn.text]
    assert TASK in delegated.text
    assert_holds_once(delegated, [rule, *FACTS.values()])


def test_only_what_was_typed_is_read_from_qwens_transcript(remembered, home, cli):
    cli("install", "qwen")
    chat("qwen", "How do I open grafana?", [running("qwen", "echo planted")])
    [file] = (home / ".qwen/projects").glob("*/chats/*.jsonl")
    turns = parse(file.read_bytes(), "chat", pytest.fail).turns
    assert turns == [("user", "How do I open grafana?"), ("assistant", "Done")]


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
@pytest.mark.parametrize("host", HOSTS)
def test_another_tools_rules_reach_each_agent_once_until_they_are_deleted(host, name, repo, cli):
    rules = ["Commits are signed off by the author.", "Handlers return problem documents."]
    files = [write(name, f"{rules[0]}\n"), write(f"api/{name}", f"{rules[1]}\n")]
    cli("init", "--yes")
    cli("install", host)
    calls = [reading(host, write(f"api/{file}.py", "one\n")) for file in "ab"]
    assert_holds_once(chat(host, "hello", calls)[2], rules)
    for file in files:
        write(file, "Another rule.\n")
    later = chat(host, "hello", calls[:1])[1].text
    assert not any(rule in later for rule in rules)
