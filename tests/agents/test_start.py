import json
import sys

import pytest

from gemmamem.agents.hook import respond
from gemmamem.hosts import HOSTS
from gemmamem.project.project import Project
from tests.support import PROGRAM, TOKEN, run, section, write

LONG_RULES = "".join(f"Rule {n}: give every function exactly one job.\n\n" for n in range(900))
HOOKED = [name for name, host in HOSTS.items() if host.hooks]


@pytest.fixture(autouse=True)
def trusted(repo, home):
    write(home / ".gemini/trustedFolders.json", json.dumps({str(repo): "TRUST_FOLDER"}))


def send(host, name="SessionStart", tell=lambda _: None, **keys):
    return respond(host, {"hook_event_name": name, "session_id": "s"} | keys, tell)


def facts(amount):
    return [f"Service svc{n:03} {'is looked after by its own team ' * 3}" for n in range(amount)]


@pytest.mark.parametrize("host", ["claude", "codex", "qwen", "opencode"])
def test_long_rules_are_named_and_crowd_no_memory_out(repo, host):
    write("GEMINI.md", LONG_RULES + section(*facts(64)))
    told = []
    text = send(host, tell=told.append)
    assert [text.count(fact.strip()) for fact in facts(64)] == [1] * 64
    assert f"`{repo / 'GEMINI.md'}`" in text and "Rule 1:" not in text
    assert len(told) == 1 and "the rules in `GEMINI.md`" in told[0]


def test_pinned_then_near_and_new_memories_fit_and_the_rest_wait_for_a_prompt(global_file):
    write(global_file, section("Signs commits <!-- pinned -->", *facts(200)))
    write("GEMINI.md", "A short rule.\n\n" + section("A near fact"))
    told = []
    text = send("claude", tell=told.append)
    assert 9_000 < len(text) < 10_000
    assert all(part in text for part in ("Signs commits", "A short rule.", "A near fact", "svc199"))
    assert "svc000" not in text and f"{200 - text.count('svc')} memories" in told[0]
    assert send("claude", source="resume") == ""
    assert "svc000" in send("claude", "UserPromptSubmit", prompt="Restart svc000")
    assert send("claude", "UserPromptSubmit", prompt="Restart svc199") == ""


def test_memories_beside_long_rules_are_still_blanked_and_expired():
    memories = section(f"The mirror uses {TOKEN}", "A freeze <!-- 2020-01-01 until:2020-02-01 -->")
    write("GEMINI.md", LONG_RULES + memories)
    text = send("claude")
    assert "The mirror uses [redacted]" in text and "freeze" not in text


def test_codex_gets_more_than_its_own_limit_which_our_hooks_lift(cli, home, global_file):
    write(global_file, section(*(f"{n} {'日本語' * 20}" for n in range(100))))
    cli("install", "codex")
    hooks = json.loads((home / ".codex/hooks.json").read_text(encoding="utf-8"))["hooks"]
    assert {groups[0]["hooks"][0]["additionalContextLimit"] for groups in hooks.values()} == {0}
    assert send("codex").count("\n- ") == 100


def test_what_codex_cuts_off_is_not_taken_for_given(repo):
    write("GEMINI.md", section("an early fact") + f"\n## Rules\n\n{LONG_RULES}" + section("late"))
    (repo / "AGENTS.md").symlink_to("GEMINI.md")
    text = send("codex")
    assert "- late" in text and "early" not in text


def test_a_claude_md_above_the_repository_turns_the_snapshot_off(space, repo):
    write("GEMINI.md", "A team rule.")
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    space.snapshot()
    assert send("claude") == ""
    write(repo.parent / "CLAUDE.md", "Above.")
    assert "A team rule." in send("claude", source="clear")


def test_copilot_gets_only_the_imports_of_gemini_md_but_its_subagent_gets_all():
    write("GEMINI.md", "@./style.md\n\n" + section("a team fact"))
    write("style.md", "Use tabs.")
    text = send("copilot", source="new")
    assert "Use tabs." in text and "team" not in text
    reply = run(PROGRAM, "hook", "copilot", input='{"sessionId": "s", "agentId": "a"}')
    assert "a team fact" in json.loads(reply.stdout)["additionalContext"]
    write(".gemini/GEMINI.md", section("Grafana runs on port 3001"))
    respond("copilot", {"sessionId": "s", "agentId": "b"})
    assert send("copilot", "UserPromptSubmit", session_id="b", agent_id="b", prompt="grafana") == ""


def test_a_global_file_that_the_host_links_to_is_not_given_again(space, home, global_file):
    space.add("mine")
    (home / ".codex").mkdir()
    (home / ".codex/AGENTS.md").symlink_to(global_file)
    assert send("codex") == ""


def test_a_subagent_gets_the_opening_and_uses_up_nothing_of_its_parents(space):
    write("GEMINI.md", "A team rule.")
    space.add("Grafana runs on port 3001", on_demand=True)
    send("codex")
    assert "A team rule." in send("codex", "SubagentStart", agent_id="a")
    assert "3001" in send("codex", "UserPromptSubmit", prompt="grafana", agent_id="a")
    assert "3001" in send("codex", "UserPromptSubmit", prompt="grafana")


def test_a_fork_does_not_get_the_opening_again(space):
    space.add("Grafana runs on port 3001")
    assert send("claude", source="fork") == ""
    assert send("claude", "UserPromptSubmit", prompt="grafana") == ""


def test_a_start_after_the_first_prompt_does_not_repeat_it(space):
    space.add("Grafana runs on port 3001")
    assert "3001" in send("copilot", "UserPromptSubmit", prompt="grafana")
    assert "3001" not in send("copilot", source="new")


def test_memories_return_once_after_gemini_compresses(space, home):
    write(".gemini/GEMINI.md", section("tucked away"))
    space.add("Grafana runs on port 3001", on_demand=True)
    log = write(home / "chat.jsonl", "{}\n")

    def ask():
        return send("gemini", "BeforeAgent", prompt="grafana", transcript_path=str(log))

    send("gemini")
    assert "3001" in ask() and ask() == ""
    write(log, '{"content": "<state_snapshot>So far</state_snapshot>"}\n')
    text = ask()
    assert "tucked away" in text and "3001" in text and ask() == ""


def test_on_macos_a_trusted_folder_matches_in_any_case(repo, home, monkeypatch):
    project = Project(repo, print)
    write(home / ".gemini/trustedFolders.json", json.dumps({str(repo).upper(): "TRUST_FOLDER"}))
    monkeypatch.setattr(sys, "platform", "darwin")
    assert HOSTS["gemini"].trusts(project)


@pytest.mark.parametrize("host", HOOKED)
def test_a_preview_and_a_dry_run_match_the_hook_and_change_nothing(
    cli, space, home, global_file, host
):
    space.add("a private fact", scope="private")
    write(global_file, section("A freeze <!-- 2020-01-01 until:2020-02-01 -->", "mine"))
    write(".gemini/GEMINI.md", section("tucked away"))
    write("GEMINI.archive.md", section("Grafana runs on port 3001"))

    def files():
        return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}

    def chat(**keys):
        return [send(host, **keys), send(host, "UserPromptSubmit", prompt="grafana", **keys)]

    before = files()
    shown = json.loads(cli("context", "--agent", host, "--format", "json").stdout)
    recalled = cli("context", "--agent", host, "--prompt", "grafana").stdout
    dry = chat(gemmamem_dry_run=True)
    assert files() == before
    assert [shown["context"], recalled] == dry == chat()
    assert "tucked away" in [memory["text"] for memory in shown["given"]] and "3001" in recalled


def test_no_variable_makes_a_hook_a_dry_run(space, monkeypatch):
    space.add("Grafana runs on port 3001", on_demand=True)
    write(".env", "GEMMAMEM_DRY_RUN=1\n")
    replies = []
    for _ in range(2):
        monkeypatch.setenv("GEMMAMEM_DRY_RUN", "1")
        replies.append(send("gemini", "BeforeAgent", prompt="grafana"))
    assert "3001" in replies[0] and replies[1] == ""


@pytest.mark.parametrize("layout", ["one file", "short rules too", "imports", "deeper files"])
def test_64_memories_of_140_characters_reach_claude_code(space, global_file, layout):
    texts = [
        f"Service svc{n:03} {'is looked after by its own team ' * 5}"[:139] + "." for n in range(64)
    ]
    rules = LONG_RULES
    if layout == "imports":
        files = [write(f"docs/rules-{n}.md", f"Part {n}\n\n{rules[:2000]}") for n in range(20)]
        rules = "".join(f"@./docs/{file.name}\n\n" for file in files)
    if layout == "deeper files":
        for n in range(30):
            write(f"packages/a-service-with-a-long-name-{n}/GEMINI.md", "A rule.")
    short = "Be brief.\n\n" * 150 if layout == "short rules too" else ""
    write(global_file, short + section(*texts[:30]))
    write("GEMINI.md", rules + section(*texts[30:60]))
    for fact in texts[60:]:
        space.add(fact, scope="private")
    told = []
    text = send("claude", tell=told.append)
    assert [text.count(fact) for fact in texts] == [1] * 64 and len(text) < 10_000
    assert len(told) == 1 and "memor" not in told[0].lower()


def test_no_file_is_shut_out_and_those_with_a_when_go_last(space):
    space.add_many(["An old global one", "Never push without asking me first"])
    space.add("Only for pushing " + "x" * 100, when="$ git push")
    space.add("Pinned and for pushing", when="$ git push", pin=True)
    write("GEMINI.md", section(*(f"Team fact {n:03} " + "x" * 70 for n in range(135))))
    text = send("claude")
    assert all(part in text for part in ("An old global", "Never push", "Pinned and", "fact 134"))
    assert "fact 000" not in text and "Only for pushing" not in text


@pytest.mark.parametrize("host", ["copilot", "qwen", "opencode"])
def test_a_host_that_drops_the_opening_gets_it_again_without_what_it_keeps(space, host):
    space.add("Loaded")
    space.add("Grafana runs on port 3001", on_demand=True)
    send(host)
    assert "3001" in send(host, "UserPromptSubmit", prompt="grafana")
    assert "Loaded" in send(host, source="resume")
    assert send(host, "UserPromptSubmit", prompt="grafana") == ""
    send(host, "PreCompact")
    again = send(host, "UserPromptSubmit", prompt="grafana")
    assert "Loaded" in again and "3001" in again
    assert send(host, "UserPromptSubmit", prompt="grafana") == ""


def test_copilot_is_warned_by_a_line_of_progress(global_file, repo):
    write(global_file, section("a") + "<<<<<<< ours\n- b\n=======\n- c\n>>>>>>> theirs\n")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    warning, reply = map(
        json.loads, run(PROGRAM, "hook", "copilot", input=event).stdout.splitlines()
    )
    assert warning["type"] == "progress" and "conflict" in warning["message"]
    assert list(reply) == ["additionalContext"]


@pytest.mark.parametrize("order", [1, -1])
def test_hooks_that_race_after_a_compaction_give_one_opening(space, order):
    space.add("Loaded")
    send("copilot", timestamp="2026-01-01T10:00:00Z")
    send("copilot", "PreCompact")
    hooks = [
        lambda: send("copilot", source="resume", timestamp="2026-01-01T11:00:00Z"),
        lambda: send("copilot", "UserPromptSubmit", prompt="hi", timestamp="2026-01-01T11:00:01Z"),
    ]
    assert "".join(hook() for hook in hooks[::order]).count("Loaded") == 1
