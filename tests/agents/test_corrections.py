import json
from datetime import datetime, timedelta

import pytest
import time_machine

from gemmamem.agents.hook import respond
from gemmamem.markdown.entry import fact_id
from gemmamem.phrases import CORRECTIONS_TITLE
from tests.support import TOKEN, files_below, section, write

pytestmark = pytest.mark.git


def send(name, session="s", **fields):
    return respond("claude", {"hook_event_name": name, "session_id": session} | fields)


def news(session="s"):
    lines = send("UserPromptSubmit", session, prompt="go on").splitlines()
    assert lines[:1] in ([], [CORRECTIONS_TITLE])
    return lines[1:]


def stored(home):
    return b"".join(path.read_bytes() for path in (home / ".gemini/gemmamem/sessions").iterdir())


def test_a_chat_is_told_once_what_was_removed_or_replaced(space):
    space.add_many(["Uses npm", "Deploys on Friday", "Likes tea", "Stays"])
    write("GEMINI.md", section("Typed by hand", "Also stays"))
    send("SessionStart")
    space.add("Came and went")
    space.remove("Came and went", "Likes tea")
    space.add("Uses pnpm", replaces="Uses npm")
    space.edit("Uses pnpm", "Uses bun")
    space.edit("Deploys on Friday", "Deploys on Monday")
    write("GEMINI.md", section("Also stays"))
    assert news() == [
        "- Replaced: Uses npm",
        "- Holds in its place: Uses bun",
        "- Replaced: Deploys on Friday",
        "- Holds in its place: Deploys on Monday",
        "- Removed: Likes tea",
        "- Removed: Typed by hand",
    ]
    assert news() == []
    space.remove("Uses bun")
    assert news() == ["- Removed: Uses bun"]
    space.undo()
    assert news() == ["- Holds again: Uses bun"]
    assert news() == []


def test_what_has_only_moved_still_holds_and_is_still_watched(space):
    space.add_many(["Archived", "Moved", "Pinned"])
    write("api/GEMINI.md")
    send("SessionStart")
    space.archive("Archived")
    space.move("Moved", for_="api")
    space.edit("Pinned", pin=True)
    assert news() == []
    space.remove("Archived", "Moved")
    assert sorted(news()) == ["- Removed: Archived", "- Removed: Moved"]


def test_a_file_that_cannot_be_read_just_now_has_lost_nothing(global_file):
    write(global_file, section("Stays"))
    send("SessionStart")
    write(global_file, b"\xff")
    assert news() == []


def test_an_expiry_is_told_though_no_file_has_changed(space):
    space.add("The freeze is on", scope="project", expires="1d")
    send("SessionStart")
    assert news() == []
    with time_machine.travel(datetime.now() + timedelta(days=3)):
        assert news() == ["- Expired: The freeze is on"]


def test_what_came_with_a_folder_a_moment_or_a_prompt_is_retracted_too(space):
    write("api/GEMINI.md", section("Of the folder"))
    space.add("Of the moment", on_demand=True, when="*.py")
    space.add("Grafana of the prompt", on_demand=True)
    send("SessionStart")
    send("PostToolUse", tool_input={"file_path": "api/a.py"})
    send("UserPromptSubmit", prompt="Open grafana")
    space.remove("Of the folder", "Of the moment", "Grafana of the prompt")
    assert len(news()) == 3


def test_deleted_text_is_neither_repeated_nor_left_in_a_record(space, home):
    space.add_many(["The first wording", "Removed"])
    send("SessionStart")
    space.remove("Removed")
    space.edit("The first wording", "The second wording")
    space.delete("The second wording")
    assert b"wording" not in b"".join(files_below(home).values())
    removed, deleted = news()
    assert removed == "- Removed: Removed"
    assert "`~/.gemini/GEMINI.md`" in deleted and "1 memory" in deleted and "wording" not in deleted


def test_a_record_has_no_credential_and_without_history_no_text(home, global_file, monkeypatch):
    write(global_file, section(f"The key is {TOKEN}", "Likes tea"))
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", "0")
    send("SessionStart")
    assert b"tea" not in stored(home)
    monkeypatch.delenv("GEMMAMEM_HISTORY_DAYS")
    send("SessionStart", "t")
    assert b"tea" in stored(home) and TOKEN.encode() not in stored(home)


@pytest.mark.parametrize(
    "call",
    [
        {"tool_name": "mcp__gemmamem__remove_memory", "tool_input": {"id": ["By the chat"]}},
        {
            "tool_input": {"command": "gemmamem remove 'By the chat'"},
            "tool_response": {"stdout": f"Done.\n{fact_id('By the chat')} is gone"},
        },
    ],
)
def test_only_the_chat_that_made_a_change_is_not_told_of_it(space, call):
    space.add_many(["By the chat", "By the user"])
    send("SessionStart")
    send("SessionStart", "other")
    space.remove("By the chat", "By the user")
    send("PostToolUse", **call)
    assert news() == ["- Removed: By the user"]
    assert news("other") == ["- Removed: By the chat", "- Removed: By the user"]


def test_what_the_chat_has_saved_is_not_recalled_and_is_retracted(space):
    send("SessionStart")
    id = space.add("Grafana is on port 3001").memory.id
    send("PostToolUse", tool_name="mcp__gemmamem__save_memory", tool_response=f"Saved {id} in x")
    assert send("UserPromptSubmit", prompt="Open grafana") == ""
    space.remove(id)
    assert news() == ["- Removed: Grafana is on port 3001"]


def test_many_removals_stay_under_every_cap(space, global_file):
    space.add_many([f"Fact {n} " + "x" * 100 for n in range(80)])
    send("SessionStart")
    write(global_file)
    lines = news()
    assert len("\n".join(lines)) < 7000 and f"{80 - len(lines) + 1} memories" in lines[-1]


def test_a_record_of_format_2_still_counts(space, home):
    key = space.add("Grafana is on port 3001", on_demand=True).memory.id
    send("UserPromptSubmit", prompt="Open grafana")
    [path] = (home / ".gemini/gemmamem/sessions").iterdir()
    [key] = [each for each in json.loads(path.read_text())["recalled"] if each.startswith(key)]
    old = {
        "format": 2,
        "at_start": [key],
        "recalled": None,
        "warned": [],
        "left_out": [],
        "summary": 0,
    }
    write(path, json.dumps(old))
    assert send("UserPromptSubmit", prompt="Open grafana") == ""
    assert "3001" in send("UserPromptSubmit", "new", prompt="Open grafana")


def test_a_new_heading_replaces_a_memory_and_does_not_remove_it():
    write("GEMINI.md", section("Use make"))
    send("SessionStart")
    write("GEMINI.md", section("Use make").replace("- ", "### Build\n- "))
    assert news() == ["- Replaced: Use make", "- Holds in its place: Build: Use make"]
    assert news() == []


def test_what_the_user_does_after_the_chats_own_change_is_told(space):
    space.add_many(["Pinned by the chat", "Removed by the chat"])
    send("SessionStart")
    space.edit("Pinned by the chat", pin=True)
    send("PostToolUse", tool_name="gemmamem_update_memory", tool_input={"id": "Pinned by the chat"})
    space.remove("Removed by the chat")
    send(
        "PostToolUse", tool_name="gemmamem_remove_memory", tool_input={"id": "Removed by the chat"}
    )
    space.undo()
    space.remove("Pinned by the chat")
    assert news() == ["- Removed: Pinned by the chat", "- Holds again: Removed by the chat"]


def test_a_memory_that_moves_there_and_back_is_no_news(space):
    space.add("Stays true")
    send("SessionStart")
    for scope in ("project", "global"):
        space.move("Stays true", scope=scope)
        assert news() == []


def test_what_get_context_gave_does_not_come_again_and_is_retracted(space):
    write("api/GEMINI.md", section("Grafana is here"))
    send("SessionStart")
    send("PostToolUse", tool_name="mcp__gemmamem__get_context", tool_input={"path": "api"})
    assert send("PostToolUse", tool_input={"file_path": "api/a.py"}) == ""
    assert send("UserPromptSubmit", prompt="Open grafana") == ""
    space.remove("Grafana is here")
    assert news() == ["- Removed: Grafana is here"]
