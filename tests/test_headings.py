"""A memory keeps its headings wherever it goes, and wherever it is shown."""

import json
import re

import pytest

from gemmamem import AmbiguousError
from gemmamem.markdown.entry import fact_id
from gemmamem.phrases import full_text
from tests.support import HEADING, TOKEN, read, section, write

NEVER = f"{HEADING}\n- Likes tea\n\n### Git\n\nNever:\n\n- Force-push to the release branch\n"
PUSH = fact_id("Force-push to the release branch")
SHOWN = "Git: Never: Force-push to the release branch"
TWINS = f"{HEADING}\n### Staging\n\n- Needs the VPN\n\n### Production\n\n- Needs the VPN\n"
VPN = fact_id("Needs the VPN")


def shown(memories):
    return list(map(full_text, memories))


def test_json_has_the_headings_beside_the_same_text_and_id(cli, space):
    write("GEMINI.md", NEVER)
    plain, governed = json.loads(cli("list", "--json").stdout)
    assert plain["under"] == [] and governed["under"] == ["Git", "Never:"]
    assert (governed["id"], governed["text"]) == (PUSH, "Force-push to the release branch")


@pytest.mark.parametrize(
    "command",
    [
        ["list"],
        ["recall"],
        ["recall", "force-push"],
        ["recall", "git"],
        ["export", "--format", "gemma"],
        ["context", "--agent", "claude", "--prompt", "may I force-push the release branch?"],
        ["remove", PUSH],
    ],
)
def test_a_memory_that_appears_alone_shows_its_headings(cli, space, command):
    write("GEMINI.archive.md" if "--agent" in command else "GEMINI.md", NEVER)
    assert SHOWN in cli(*command).stdout


def test_a_chat_with_no_room_for_the_rules_gets_the_headings(cli, space):
    write("GEMINI.md", "Long rules. " * 2000 + f"\n\n{NEVER}")
    assert f"- {SHOWN}" in cli("context", "--agent", "claude").stdout


def test_recall_follows_a_change_of_heading(space):
    write("GEMINI.md", NEVER)
    assert shown(space.recall("force-push")) == [SHOWN]
    write("GEMINI.md", NEVER.replace("Never", "Daily"))
    assert shown(space.recall("force-push")) == [SHOWN.replace("Never", "Daily")]


def test_a_credential_in_a_heading_reaches_no_model_and_no_history(space, home):
    write("GEMINI.md", f"{HEADING}### With {TOKEN}\n- Deploy\n- Test\n")
    assert shown(space.recall("deploy")) == ["With [redacted]: Deploy"]
    space.remove(fact_id("Deploy"))
    assert TOKEN not in read(home / ".gemini/gemmamem/history/changes.log")
    space.undo()
    assert read("GEMINI.md") == f"{HEADING}### With {TOKEN}\n- Deploy\n- Test\n"


@pytest.mark.parametrize("route", [{"scope": "global"}, {"scope": "private"}, {"user": "ana"}])
def test_a_move_takes_the_headings_along(space, route):
    write("GEMINI.md", NEVER)
    space.move(PUSH, **route)
    space.add("Likes cake", **route)
    assert shown(space.memories(**route)) == ["Likes cake", SHOWN]


def test_undoing_a_move_leaves_no_heading_in_the_teams_file(space, global_file):
    write(global_file, NEVER)
    write("GEMINI.md", before := section("a") + "\n## Rules\n")
    space.move(PUSH, scope="project")
    space.undo()
    assert (read(global_file), read("GEMINI.md")) == (NEVER, before)


def test_an_archive_has_the_headings_as_long_as_it_has_the_memory(space):
    write("GEMINI.md", NEVER)
    space.archive(PUSH)
    assert shown(space.memories(archived=True)) == [SHOWN]
    space.restore(PUSH)
    assert shown(space.memories()) == ["Likes tea", SHOWN]
    assert read("GEMINI.archive.md") == HEADING


def test_undo_puts_no_memory_under_a_heading_that_has_changed(space):
    write("GEMINI.md", f"{HEADING}### Never\n- a\n- b\n")
    space.remove(fact_id("b"))
    write("GEMINI.md", f"{HEADING}### Always\n- a\n")
    space.undo()
    assert shown(space.memories()) == ["Always: a", "Never: b"]


def test_a_replacement_and_an_edit_stay_under_the_heading(space):
    write("GEMINI.md", TWINS)
    space.add("Needs WireGuard", replaces=VPN, in_="GEMINI.md:9")
    space.edit(VPN, "Needs WireGuard")
    assert shown(space.memories()) == ["Staging: Needs WireGuard", "Production: Needs WireGuard"]


@pytest.mark.parametrize("source", ["export", "memory file"])
def test_an_import_makes_the_headings_again(space, source):
    write("GEMINI.md", TWINS + NEVER)
    expected = {(memory.id, memory.under) for memory in space.memories()}
    file = write("a.json", json.dumps(space.export())) if source == "export" else "GEMINI.md"
    assert space.import_(file, scope="global").added == 4
    assert {(memory.id, memory.under) for memory in space.memories(scope="global")} == expected
    assert space.import_(file, scope="global").added == 0


def test_an_import_of_other_markdown_carries_every_heading(space, warnings):
    space.import_(write("a.md", "## Blue team\n- Meets\n### Never\n- Deploys\n## Red\n- Meets\n"))
    assert shown(space.memories()) == [
        "Blue team: Meets",
        "Blue team: Never: Deploys",
        "Red: Meets",
    ]
    assert warnings == []


def test_the_same_words_under_two_headings_are_two_memories(space, global_file):
    write("GEMINI.md", TWINS)
    write(global_file, section("Needs the VPN"))
    assert space.tidy() == [] and space.context().count("Needs the VPN") == 3
    assert space.add("Needs the VPN", scope="project").status == "added"


def test_delete_takes_one_of_them_and_spares_the_other_and_its_history(space):
    write("GEMINI.md", TWINS)
    with pytest.raises(AmbiguousError) as refusal:
        space.delete(VPN, in_="GEMINI.md")
    staging, production = re.findall("[0-9a-f]{16}", str(refusal.value))
    space.archive(staging)
    assert shown(space.delete(production)) == ["Production: Needs the VPN"]
    space.undo(1)
    assert shown(space.memories()) == ["Staging: Needs the VPN"]


def test_delete_erases_the_history_of_a_memory_whose_heading_was_renamed(space, home):
    write("GEMINI.md", NEVER)
    space.edit(PUSH, pin=True)
    write("GEMINI.md", read("GEMINI.md").replace("Git", "Branches"))
    space.delete(PUSH)
    assert "Force-push" not in read(home / ".gemini/gemmamem/history/changes.log")
