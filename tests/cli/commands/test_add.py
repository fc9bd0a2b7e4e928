import json

import pytest

from gemmamem.text.facts import fact_id
from tests.support import section, texts, write


def test_json_has_one_line_for_each_fact_of_the_input(cli, repo, global_file):
    out = cli("add", "--json", "-", input="\ufeffUse tabs\r\n\r\nuse  TABS.\r\n").stdout
    first, second = map(json.loads, out.splitlines())
    assert (first["status"], second["status"]) == ("added", "duplicate")
    assert list(first) == ["status", "memory", "evicted", "similar", "replaced"]
    assert first["memory"] | {"id": "", "created": ""} == {
        "id": "",
        "text": "Use tabs",
        "category": None,
        "created": "",
        "source": "explicit",
        "pinned": False,
        "archived": False,
        "scope": "global",
        "file": str(global_file),
        "line": 2,
    }


def test_a_sentence_may_start_with_a_dash_but_a_mistyped_option_is_no_fact(cli, space):
    cli("add", "--force is banned")
    cli("add", "--scpoe", "project", "x", code=2)
    cli("add", "--scope", "project", "--for", ".", "x", code=2)
    assert texts(space.memories()) == ["--force is banned"]


@pytest.mark.parametrize(
    "words",
    [
        "add Run pip with --user flag set",
        "add --scope project Run pytest with --json flag",
        "edit abcd Deploy with --keep flag",
        "recall the --all flag",
    ],
)
def test_an_option_inside_the_text_is_refused(cli, repo, home, words):
    assert "put -- before" in cli(*words.split(), code=2).stderr
    assert not (home / ".gemini").exists() and not (repo / "GEMINI.md").exists()


def test_options_may_stand_around_the_text(cli, space):
    cli(*"add --category a a b --pin".split())
    cli(*"add --pin -- Run pytest with --json -- x".split())
    assert [m.text for m in space.memories()] == ["a b", "Run pytest with --json -- x"]


@pytest.mark.git
def test_add_shows_similar_memories_and_how_to_replace_one(cli, repo):
    write("GEMINI.md", section("Use npm", "Deploys go out on Fridays", "回答は日本語で書く"))
    said = cli("add", "Use pnpm, not npm").stderr
    assert f"gemmamem remove {fact_id('Use npm')}" in said and "Deploys" not in said
    assert "gemmamem move" in said
    assert "日本語で書く" in cli("add", "--scope", "project", "回答は日本語で").stderr
    assert "Similar" not in cli("add", "Use tabs").stderr


def test_a_duplicate_says_that_its_pin_was_not_applied(space, warnings):
    space.add("a")
    assert not space.add("a", pin=True).memory.pinned and "Edit it" in warnings[0]
