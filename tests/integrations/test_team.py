import json
import random
import re
import subprocess
from itertools import combinations

import pytest
import yaml

from benchmarks.samples import facts
from gemmamem import Workspace
from gemmamem.agents.hook import respond
from tests.support import HEADING, TOKEN, commit, files_below, git, read, section, texts, write

pytestmark = pytest.mark.git
SORTED = 'insert = "sorted"\n'


def test_plain_init_changes_no_file_of_the_team_and_points_to_team(repo, cli):
    write("AGENTS.md", "A rule.\n")
    commit(repo)
    assert "--team" not in cli("init", "--yes").stdout
    git(repo, "remote", "add", "origin", "https://example.com/shop.git")
    assert "init --team" in cli("init", "--yes").stdout
    assert git(repo, "status", "--porcelain") == ""


def test_with_agents_md_the_teams_memories_go_there(space, repo, cli):
    write("AGENTS.md", "A rule.\n")
    write(".gemini/settings.json", '{"theme": "dark"}')
    before = files_below(repo)
    assert "Save the team's memories in AGENTS.md" in cli("init", "--team", code=1).stdout
    assert files_below(repo) == before
    cli("init", "--team", "--yes")
    assert json.loads(read(".gemini/settings.json"))["theme"] == "dark"
    assert space.add("A fact", scope="project").memory.file == repo / "AGENTS.md"
    assert read(".gemmamem.toml") == SORTED and "AGENTS.md merge" in read(".git/info/attributes")
    assert "nothing to set up" in cli("init", "--team", "--yes").stdout


def test_otherwise_a_snapshot_is_set_up(space, cli):
    space.add("A fact", scope="project")
    cli("init", "--team", "--yes")
    assert "- A fact" in read("AGENTS.md") and SORTED in read(".gemmamem.toml")
    assert "nothing to set up" in cli("init", "--team", "--yes").stdout


@pytest.mark.parametrize(
    "config",
    [
        "repos:\n  - repo: meta # ours\n    hooks:\n      - id: identity\nci:\n  skip: []\n",
        "repos:\r\n- repo: meta\r\n  hooks: [{id: identity}]",
    ],
)
def test_our_hook_joins_those_of_the_pre_commit_framework(repo, cli, config):
    file = write(".pre-commit-config.yaml", config)
    cli("init", "--team", "--yes")
    before, after = yaml.safe_load(config), yaml.safe_load(read(file))
    assert after["repos"].pop()["hooks"][0]["id"] == "gemmamem" and after == before
    assert read(file).startswith(config.partition("ci:")[0])


@pytest.mark.parametrize(
    ("before", "facts", "after"),
    [
        ("- b\n- d\n", "e a c", "- a\n- b\n- c\n- d\n- e\n"),
        ("* d\r\n* B\r\n", "c e", "* d\r\n* e\r\n* B\r\n* c\r\n"),
        ("- b\n  more\n- d\n\nNever:\n- c0\n", "c1", "- b\n  more\n- c1\n- d\n\nNever:\n- c0\n"),
        ("1. b\n2. d\n", "a", "1. a\n1. b\n2. d\n"),
    ],
)
def test_a_sorted_memory_goes_below_its_predecessor_and_nothing_else_moves(
    space, before, facts, after
):
    write(".gemmamem.toml", SORTED)
    write("GEMINI.md", HEADING + before)
    space.add_many(facts.split(), scope="project")
    assert re.sub(" <!--.*?-->", "", read("GEMINI.md")) == HEADING + after
    space.undo()
    assert read("GEMINI.md") == HEADING + before


def test_only_a_project_can_sort_and_only_the_teams_files(space, home, warnings):
    write(home / ".gemini/gemmamem.toml", SORTED)
    space.add_many(["b", "a"], scope="project")
    assert "insert is not used here" in warnings[0]
    write(".gemmamem.toml", SORTED)
    space.add_many(["d", "c"], scope="private")
    assert texts(space.memories()) == ["b", "a", "d", "c"]


def test_few_pairs_of_branches_conflict_without_the_driver(space, repo, tmp_path):
    write(".gemmamem.toml", f'{SORTED}snapshots = ["AGENTS.md"]\n')
    space.add_many(facts(30), scope="project")
    space.snapshot()
    commit(repo)
    names = ("GEMINI.md", "AGENTS.md")
    for name in names:
        write(tmp_path / "base" / name, read(name))
    for number, fact in enumerate(facts(40, seed=1)):
        space.add(fact, scope="project")
        for name in names:
            write(tmp_path / str(number) / name, read(name))
            write(name, read(tmp_path / "base" / name))

    def conflicts(ours, theirs):
        sides = ([tmp_path / str(side) / name for side in (ours, "base", theirs)] for name in names)
        merges = (
            subprocess.run(["git", "merge-file", "-p", *s], capture_output=True) for s in sides
        )
        return any(merge.returncode for merge in merges)

    pairs = random.Random(0).sample(list(combinations(range(40), 2)), 200)
    assert 0 < sum(conflicts(*pair) for pair in pairs) <= 20


def test_history_gives_the_commit_that_added_a_teams_memory(space, repo, cli):
    write("GEMINI.md", section("Deploys go out on Fridays"))
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "a", "--author=Ana <a@example.com>", "--date=2026-03-02T09:10")
    hash = git(repo, "rev-parse", "HEAD").strip()
    space.edit("Deploys go out on Fridays", pin=True)
    space.archive("Deploys go out on Fridays")
    commit(repo)
    change = space.history("Deploys go out on Fridays")[-1]
    assert (change.commit, change.actor, change.time) == (hash, "Ana", "2026-03-02 09:10")
    assert f"{hash[:10]}  2026-03-02 09:10  Ana" in cli("history", "b02d").stdout


def test_history_covers_the_worktrees_and_a_bare_undo_stays_here(space, repo, tmp_path):
    space.add("Here", scope="project")
    commit(repo)
    git(repo, "worktree", "add", "-q", tmp_path / "other")
    Workspace(tmp_path / "other").add("There", scope="project")
    assert [texts(change.added) for change in space.history()] == [["There"], ["Here"]]
    assert texts(space.undo().removed) == ["Here"]


def test_a_chat_is_told_when_our_hook_has_been_replaced(repo, cli):
    def told():
        said = []
        respond("claude", {"hook_event_name": "SessionStart"}, said.append)
        return any("no credential is stopped" in line for line in said)

    assert not told()
    cli("install", "git")
    assert not told()
    git(repo, "config", "core.hooksPath", "elsewhere")
    assert told()


@pytest.mark.parametrize("obstacle", ["ignored settings", "the user's names", "a link"])
def test_every_clone_saves_to_the_same_file(space, repo, home, tmp_path, cli, obstacle):
    write("AGENTS.md", "A rule.\n")
    if obstacle == "ignored settings":
        write(".gitignore", "*.json\n")
    elif obstacle == "a link":
        (repo / "GEMINI.md").symlink_to("AGENTS.md")
    else:
        write(home / ".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    cli("init", "--team", "--yes")
    file = space.add("A fact", scope="project").memory.file
    commit(repo)
    write(home / ".gemini/settings.json", "{}")
    git(tmp_path, "clone", "-q", repo, "clone")
    [memory] = Workspace(tmp_path / "clone").memories()
    assert memory.file.name == file.name and "A fact" in read(tmp_path / "clone/AGENTS.md")


@pytest.mark.parametrize(
    ("own", "fact", "code"),
    [
        ("exec true", TOKEN, 1),
        ("true\nexit 0", TOKEN, 1),
        ("false && true", "x", 1),
        ("true", "x", 0),
    ],
)
def test_our_lines_in_a_tracked_hook_run_and_keep_its_verdict(repo, cli, own, fact, code):
    write(".husky/pre-commit", f"#!/bin/sh\n{own}\n").chmod(0o755)
    git(repo, "config", "core.hooksPath", ".husky")
    cli("init", "--team", "--yes")
    assert "hook merge" in git(repo, "config", "merge.gemmamem.driver")
    write("GEMINI.md", section(f"The key is {fact}"))
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "work", code=code)


def test_committing_just_the_files_that_init_names_gives_the_team_its_memories(space, repo, cli):
    space.add("Deploys go out on Fridays", scope="project")
    said = cli("init", "--team", "--yes").stdout
    git(repo, "add", *said.partition("Commit ")[2].splitlines()[0].split(", "))
    git(repo, "commit", "-qm", "Share memories")
    assert "Fridays" in git(repo, "show", "HEAD:AGENTS.md")
