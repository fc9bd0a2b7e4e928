import json
import shlex

import pytest

from gemmamem.markdown.entry import fact_id
from tests.support import TOKEN, section, texts, write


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
        "line": 3,
        "under": [],
        "when": [],
        "expires": None,
        "cues": [],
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


def hints(said):
    return [shlex.split(line.partition(": gemmamem ")[2]) for line in said if ": gemmamem " in line]


def test_the_hint_picks_its_copy_from_a_folder_with_the_same_fact(cli, repo, space, monkeypatch):
    for path in ("GEMINI.md", "a b/GEMINI.md"):
        write(path, section("Deploys go out on Fridays"))
    monkeypatch.chdir("a b")
    said = cli("add", "--scope", "private", "Deploys go out on Mondays").stderr
    for command in hints(said.splitlines()):
        cli(*command)
    assert texts(space.memories(all=True)) == ["Deploys go out on Mondays"]


def test_the_hint_runs_where_the_user_stands(cli, repo, space, home, monkeypatch):
    write("GEMINI.md", section("Deploys go out on Fridays"))
    monkeypatch.chdir(home)
    said = cli("-C", repo, "add", "--scope", "project", "Deploys go out on Mondays").stderr
    cli(*hints(said.splitlines())[0])
    assert texts(space.memories()) == ["Deploys go out on Mondays"]


def test_the_hint_archives_what_no_undo_would_bring_back(cli, space, global_file):
    write(global_file, section(f"The deploy bot signs in with {TOKEN}"))
    space.add("The deploy bot signs in with a key", user="ann")
    for whose in ({}, {"user": "ann"}):
        flags = [f"--user={name}" for name in whose.values()]
        said = cli("add", *flags, "The deploy bot signs in with OIDC").stderr
        assert TOKEN not in said
        cli(*hints(said.splitlines())[0])
        assert len(space.memories(**whose)) == len(space.memories(archived=True, **whose)) == 1


def test_no_hint_takes_out_the_teams_copy_or_commits_a_credential(cli, repo):
    write("GEMINI.md", section("Deploys go out on Fridays"))
    assert "remove" not in cli("add", "Deploys go out on Fridays").stderr
    assert "gemmamem move" not in cli("add", "--allow-secret", TOKEN).stderr


@pytest.mark.git
def test_the_hint_at_a_move_picks_the_global_copy(cli, space):
    space.add("Likes tea", scope="private")
    *_, private, project = hints(cli("add", "Likes tea").stderr.splitlines())
    assert private == [*project[:-1], "private"]
    cli(*project)
    assert [memory.scope for memory in space.memories()] == ["project", "private"]
