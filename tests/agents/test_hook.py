import json
import re

import pytest

from benchmarks.prompt_quality import rates
from gemmamem.agents.hook import respond
from gemmamem.language.words import estimate_tokens
from tests.support import FIXTURES, PROGRAM, TOKEN, read, run, section, write


@pytest.fixture(autouse=True)
def trusted(repo, home):
    write(home / ".gemini/trustedFolders.json", json.dumps({str(repo): "TRUST_FOLDER"}))


def start(host, cwd=".", source="startup"):
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": cwd, "source": source}
    return respond(host, event)


def prompt(text, host="gemini", session="s"):
    return respond(host, {"hook_event_name": "BeforeAgent", "session_id": session, "prompt": text})


@pytest.mark.git
def test_gemini_gets_at_the_start_only_what_it_does_not_load(space, global_file):
    space.add("loaded globally")
    space.add("mail me@home", scope="private")
    write("GEMINI.md", section("loaded from the root"))
    write(".gemini/GEMINI.md", section("tucked away", "Loaded from the root."))
    write("sub/x")
    assert start("gemini", "sub") == "Memories that apply here:\n- tucked away\n- mail me\\@home"
    assert start("gemini", "sub") == ""
    assert start("gemini", source="clear") == "Memories that apply here:\n- tucked away"


def test_a_prompt_gets_what_is_relevant_and_not_yet_in_the_chat(space):
    space.add("Grafana dashboards are edited as JSON")
    space.add("Grafana runs on port 3001", on_demand=True)
    start("gemini")
    space.add("Kafka topics are prefixed by team")
    assert prompt("Fix the typo in this function") == ""
    assert prompt("<hook_context>grafana</hook_context> hello") == ""
    assert prompt("Open grafana").splitlines()[1:] == ["- Grafana runs on port 3001"]
    assert prompt("Open grafana") == ""
    assert "Kafka" in prompt("Add a kafka topic")
    assert prompt("Open grafana", session="t").splitlines()[1:] == ["- Grafana runs on port 3001"]


def test_a_prompt_gets_at_most_400_tokens(space):
    space.add_many([f"Grafana {n} " + "word " * 140 for n in range(5)], on_demand=True)
    assert 200 < estimate_tokens(prompt("grafana")) <= 400


@pytest.mark.parametrize("rules", [{}, {"{}": "DO_NOT_TRUST", "/": "TRUST_FOLDER"}])
def test_an_untrusted_folder_gives_no_project_file(space, repo, home, rules):
    trust = {path.format(repo): level for path, level in rules.items()}
    write(home / ".gemini/trustedFolders.json", json.dumps(trust))
    for name in ("GEMINI.md", ".gemini/GEMINI.md", "GEMINI.archive.md"):
        write(name, section("Grafana is planted"))
    space.add("Grafana is mine", on_demand=True)
    assert start("gemini") == ""
    assert prompt("grafana").splitlines()[1:] == ["- Grafana is mine"]


@pytest.mark.parametrize(("host", "snapshot"), [("claude", "CLAUDE.md"), ("codex", "AGENTS.md")])
def test_other_hosts_get_the_rules_less_what_a_snapshot_gives(space, host, snapshot):
    space.add("mine")
    write("GEMINI.md", "A team rule.\n\n" + section("a team fact"))
    write("api/GEMINI.md", "Deeper.")
    text = start(host)
    assert all(part in text for part in ("- mine", "A team rule."))
    assert "Deeper." not in text and start(host, source="resume") == ""
    write(".gemmamem.toml", f'snapshots = ["{snapshot}"]')
    space.snapshot()
    text = start(host, source="compact")
    assert "- mine" in text and "team" not in text
    write("GEMINI.md", "A newer rule.")
    assert "A newer rule." in start(host, source="clear")


@pytest.mark.parametrize(
    "event",
    [
        "",
        "[]",
        '{"hook_event_name": "BeforeAgent"}',
        '{"hook_event_name": "SessionStart", "cwd": 3}',
    ],
)
def test_the_hook_never_fails(event):
    assert run(PROGRAM, "hook", "gemini", input=event).stdout == "{}\n"


@pytest.mark.parametrize(
    ("name", "least_served", "least_silent"),
    [
        ("prompts-shop", 0.88, 0.98),
        ("prompts-logistics", 0.78, 0.96),
        ("prompts-held-out", 0.82, 0.96),
        ("prompts-languages", 1, 0.94),
        ("cued-1", 0.88, 0.98),
        ("cued-2", 0.78, 0.98),
        ("cued-3", 0.80, 0.88),  # Nothing was tuned on it, and it misses the goal of 90% silence.
    ],
)
def test_the_hook_is_mostly_silent_and_mostly_helpful(repo, name, least_served, least_silent):
    served, silent = rates(json.loads(read(FIXTURES / f"{name}.json")), repo)
    assert served >= least_served
    assert silent >= least_silent


def test_of_memories_that_match_equally_the_hook_gives_the_newest(space):
    space.add_many([f"Grafana has board b{n}" for n in range(6)], on_demand=True)
    assert re.findall(r"b\d", prompt("grafana")) == ["b5", "b4", "b3", "b2"]


def test_what_gemini_drops_on_resume_is_given_again(space):
    write(".gemini/GEMINI.md", section("tucked away"))
    space.add("Grafana runs on port 3001", on_demand=True)
    for source in ("startup", "resume"):
        assert "tucked away" in start("gemini", source=source)
        assert "3001" in prompt("grafana")


def told(cwd="."):
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": cwd}
    reply = json.loads(run(PROGRAM, "hook", "claude", input=json.dumps(event)).stdout)
    return reply.get("systemMessage", "")


def test_the_person_is_told_once_what_another_program_took_out(cli, space, global_file):
    before = section("a <!-- pinned -->", "b")
    write(global_file, before)
    assert not told()
    write(global_file, section("b"))
    space.add("c", scope="project")
    message = told()
    assert "1 memory (1 pinned) out of ~/.gemini/GEMINI.md" in message and not told()
    cli(*message.split("`")[1].split()[1:])
    assert read(global_file) == before


def test_a_file_that_is_left_out_is_named_to_the_person_once_a_chat(global_file):
    write(global_file, b"## Gemini Added Memories\n- caf\xe9\n")
    assert "~/.gemini/GEMINI.md:2 is not UTF-8" in told()
    write(global_file.with_name("GEMINI.archive.md"), b"\xff")
    said = []
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "coffee"}
    for _ in range(2):
        respond("claude", event, said.append)
    assert [message.split(":")[0] for message in said] == ["~/.gemini/GEMINI.archive.md"]


@pytest.mark.parametrize("host", ["gemini", "claude"])
def test_a_typed_credential_is_blanked(host):
    write(".gemini/GEMINI.md", section(f"The mirror uses {TOKEN}"))
    write("GEMINI.archive.md", section(f"Grafana signs in with {TOKEN}"))
    assert "The mirror uses [redacted]" in start(host)
    assert "Grafana signs in with [redacted]" in prompt("open grafana", host)
