"""One scenario, in every agent that can run on a mock model."""

import re
from itertools import pairwise

import pytest

from tests.rigs.host_rig import HOSTS, chat
from tests.rigs.mock_agent_api import Call
from tests.support import read, texts, write

FACTS = {
    "global": "Wants answers without emoji",
    "project": "The staging cluster is named heron",
    "private": "My sandbox account is called plover",
}
ARCHIVED = "Grafana listens on port 3001"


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
