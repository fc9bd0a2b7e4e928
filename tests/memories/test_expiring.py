import json
import shutil

import pytest

from gemmamem.agents.hook import respond
from gemmamem.markdown.entry import fact_id
from tests.support import commit, read, section, texts, write

OVER = "Grafana is frozen <!-- 2020-01-01 10:00 #ops until:2020-02-01 -->"


def event(name, **fields):
    return respond("claude", {"hook_event_name": name, "session_id": "s", **fields})


def test_an_expired_memory_reaches_no_model_and_a_snapshot_gives_its_last_day(space):
    write("GEMINI.md", section(OVER))
    write("GEMINI.archive.md", section(OVER.replace("frozen", "slow")))
    last_day = space.add("Grafana moves today", scope="project", expires="0d").memory
    given = [space.context(), read(space.refresh()), space.memory_context().context]
    given += [space.memory_context("grafana").context, event("UserPromptSubmit", prompt="grafana")]
    for text in [*given, event("SessionStart", session_id="another")]:
        assert last_day.text in text and "frozen" not in text and "slow" not in text
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    space.snapshot()
    assert "frozen (until 2020-02-01)\n" in read("AGENTS.md")


def test_a_teammates_last_day_in_a_snapshot_is_not_taken_for_typed_text(space, repo, warnings):
    write("GEMINI.md", section(OVER, "b"))
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    space.snapshot()
    commit(repo)
    shutil.rmtree(".git/gemmamem")
    space.edit(space.memories()[0].id, expires="2999-01-01")
    assert "frozen (until 2999-01-01)\n" in read("AGENTS.md") and warnings == []


def test_an_expired_copy_does_not_hide_a_live_one_below_it(space, global_file):
    write(global_file, section(OVER))
    write("GEMINI.md", section("Grafana is frozen"))
    assert space.context().count("frozen") == 1


def test_a_chats_start_removes_it_and_a_plain_undo_passes_over_that(space, global_file):
    write(global_file, section(OVER))
    space.add("mine")
    event("SessionStart")
    assert texts(space.memories()) == ["mine"] and not space.memories(archived=True)
    change = space.history()[0]
    assert (change.actor, change.action) == ("agent:claude", "expire")
    assert texts(space.undo().removed) == ["mine"]
    assert texts(space.undo(change.change).added) == ["Grafana is frozen"]


def test_with_history_off_it_is_archived(space, global_file, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", "0")
    write(global_file, section(OVER))
    event("SessionStart")
    assert texts(space.memories(archived=True)) == ["Grafana is frozen"]


@pytest.mark.parametrize("name", ["GEMINI.md", "GEMINI.archive.md"])
@pytest.mark.parametrize("on_demand", [False, True])
def test_adding_it_again_renews_it(space, global_file, name, on_demand):
    write(global_file.with_name(name), section(OVER))
    result = space.add("grafana is frozen", on_demand=on_demand)
    assert (result.status, result.memory.expires, result.memory.category) == ("added", None, "ops")
    assert texts(space.recall("grafana")) == ["Grafana is frozen"]


def test_expiry_and_cues_date_a_memory_and_survive_moves_and_exports(cli, space):
    write("GEMINI.md", section("a"))
    cli("edit", fact_id("a"), "--expires", "2999-01-01", "--cues", "login, form")
    space.archive(fact_id("a"))
    space.move(fact_id("a"), user="ana")
    backup = write("../backup.json", cli("export", "--user", "ana").stdout)
    cli("import", backup, "--scope", "global")
    [memory] = json.loads(cli("list", "--archived", "--json").stdout)
    assert (memory["expires"], memory["cues"]) == ("2999-01-01", ["login", "form"])
    assert memory["created"] and len(set(space.memories(archived=True))) == 1
    cleared = space.edit(memory["id"], expires="", cues=[])
    assert (cleared.expires, cleared.cues) == (None, ())
