import json
import shlex
from itertools import permutations

import pytest

from benchmarks.similarity_quality import rates
from gemmamem import NotFoundError, limits
from gemmamem.text.facts import fact_id
from tests.support import FIXTURES, TOKEN, commit, read, section, texts, write


def kinds(space, **options):
    return [(p.kind, p.memories[0].scope, *texts(p.memories)) for p in space.tidy(**options)]


@pytest.fixture
def messy(repo, global_file):
    write("src/billing/tax.py")
    files = {
        global_file: section(
            "Likes tea",
            "The freeze is on <!-- 2020-01-01 until:2020-02-01 -->",
            "likes tea. <!-- pinned -->",
            "Rates are in src/billing/tax.py",
        ),
        repo / "GEMINI.md": section(
            "Deploys go out on Thursdays <!-- 2026-05-04 10:00 -->",
            "Deploys go out on Fridays <!-- 2024-02-01 09:00 -->",
            "The parser is in src/old.py",
        ),
        repo / "a b/GEMINI.md": section("Deploys go out on Thursdays"),
    }
    for path, text in files.items():
        write(path, text)
    commit(repo)
    return files


def test_each_kind_is_found_and_the_older_comes_first(space, messy):
    assert kinds(space) == [
        ("expired", "global", "The freeze is on"),
        ("duplicate", "directory", "Deploys go out on Thursdays", "Deploys go out on Thursdays"),
        ("duplicate", "global", "Likes tea", "likes tea."),
        ("stale", "project", "The parser is in src/old.py"),
        ("similar", "project", "Deploys go out on Fridays", "Deploys go out on Thursdays"),
        ("misfiled", "global", "Rates are in src/billing/tax.py"),
    ]


@pytest.mark.parametrize("source", ["tidy", "check", "tidy backwards"])
def test_every_fix_runs_from_any_folder_in_any_order_and_can_be_undone(cli, space, messy, source):
    if source == "check":
        fixes = [shlex.split(found.message.split("`")[1])[1:] for found in space.check()]
    else:
        fixes = [proposal["fix"] for proposal in json.loads(cli("tidy", "--json").stdout)]
    assert len(fixes) == 6
    for fix in fixes[:: -1 if "backwards" in source else 1]:
        cli("-C", "..", *fix)
    assert space.tidy() == [] and texts(space.memories(all=True)) == [
        "likes tea.",
        "Deploys go out on Thursdays",
        "Rates are in src/billing/tax.py",
    ]
    for _ in fixes:
        space.undo()
    assert {path: read(path) for path in messy} == messy


def test_a_memory_with_several_faults_gets_one_fix(cli, space):
    facts = [f"Deploys run scripts/gone.sh on {day}" for day in ("Mondays", "Mondays", "Fridays")]
    for order in permutations(range(2)):
        write("GEMINI.md", section(*facts))
        fixes = [proposal.fix for proposal in space.tidy()]
        assert len(fixes) == 2
        for number in order:
            cli(*fixes[number])
        assert texts(space.memories()) == facts[:1]


@pytest.mark.parametrize(
    ("upper", "lower", "scope", "found"),
    [
        ("global", "", "project", False),
        ("global", "", "private", True),
        ("project", "", "private", True),
        ("project", "pin", "private", False),
        ("project", "outlasts", "private", False),
    ],
)
def test_only_a_copy_that_adds_nothing_is_a_duplicate(space, upper, lower, scope, found):
    space.add("Uses pnpm", scope=upper, expires="7d" if lower == "outlasts" else None)
    space.add("Uses pnpm", scope=scope, pin=lower == "pin")
    assert kinds(space) == ([("duplicate", scope, "Uses pnpm", "Uses pnpm")] if found else [])


@pytest.mark.git
def test_a_teams_copy_stays_beside_an_ignored_or_a_sibling_one(space):
    write(".gitignore", "/GEMINI.md\n")
    for folder in (".", "a", "b"):
        write(f"{folder}/GEMINI.md", section("Uses pnpm"))
    assert space.tidy() == []


def test_check_quotes_both_and_offers_no_command_against_the_teams_memory(cli, space):
    write("GEMINI.md", section("Deploys go out on Fridays <!-- 2024-02-01 -->"))
    space.add("Deploys go out on Thursdays")
    said = cli("check", "--strict", code=1).stdout
    assert "Fridays" in said and "Thursdays" in said and "team's" in said and "`" not in said
    cli("check")


@pytest.mark.parametrize(("extra", "whose"), [(TOKEN, []), ("", ["--user", "ana b"])])
def test_what_could_not_come_back_is_only_archived(cli, space, extra, whose):
    for day in ("Fridays", "Mondays"):
        cli("add", "--allow-secret", *whose, f"Deploys go out on {day} {extra}")
    said = cli("check", *whose).stdout
    cli(*shlex.split(said.split("`")[1])[1:])
    assert TOKEN not in said and "Fridays" in cli("list", "--archived", *whose).stdout


def test_yes_takes_only_certain_ones_out_of_the_users_files_as_one_change(cli, space, messy):
    said = cli("tidy", "--yes").stderr
    assert "saves about 18 tokens" in said and "gemmamem undo 1" in said
    assert [kind for kind, *_ in kinds(space)] == ["duplicate", "stale", "similar", "misfiled"]
    assert texts(space.undo().added) == ["Likes tea", "The freeze is on"]


def test_keep_stops_the_proposal_about_just_those_memories(cli, space):
    days = [f"Deploys go out on {day}" for day in ("Fridays", "Mondays", "Sundays")]
    space.add_many(days[:2])
    with pytest.raises(NotFoundError, match="all the ids"):
        space.tidy_keep(fact_id(days[0]))
    cli("tidy", "--keep", fact_id(days[1])[:4], fact_id(days[0]))
    assert space.tidy() == [] == space.check()
    space.add(days[2])
    assert {proposal.memories[1].text for proposal in space.tidy()} == {days[2]}


@pytest.mark.parametrize(("people", "least", "most"), [("abc", 0.55, 20), ("def", 0.42, 20)])
def test_most_repeats_and_replacements_are_found_with_few_strays(
    repo, tmp_path, monkeypatch, people, least, most
):
    """Nothing was tuned on d, e and f, which miss the goal of 55%."""
    results = []
    for person in people:
        monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / person))
        results.append(rates(json.loads(read(FIXTURES / f"months-{person}.json")), repo))
    for command in ("add", "tidy"):
        found, wanted, strays = map(sum, zip(*(r[command] for r in results), strict=True))
        assert found / wanted >= least and strays <= most, (command, found, strays)


def test_the_private_copy_of_a_misfiled_memory_is_not_removed_as_well(cli, space):
    write("src/billing/tax.py")
    for scope in ("global", "private"):
        space.add("Rates are in src/billing/tax.py", scope=scope)
    for proposal in reversed(space.tidy()):
        cli(*proposal.fix)
    assert [memory.scope for memory in space.memories()] == ["private"]


@pytest.mark.parametrize(("limit", "room"), [("TIDIED_MEMORIES", 2), ("TIDIED_CHARACTERS", 2)])
def test_past_the_limit_the_earliest_of_the_longest_file_are_left_out_aloud(
    space, global_file, warnings, monkeypatch, limit, room
):
    monkeypatch.setattr(limits, limit, room)
    over = "<!-- 2020-01-01 until:2020-02-01 -->"
    write(global_file, section(f"a {over}", f"b {over}", f"c {over}"))
    write("GEMINI.md", section(f"d {over}"))
    assert kinds(space) == [("expired", "global", "c"), ("expired", "project", "d")]
    assert "Only 2 of 4 memories" in warnings[0]


def test_with_history_off_no_suggested_command_loses_a_memory(cli, space, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", "0")
    space.add("Deploys go out on Fridays")
    assert "gemmamem archive" in cli("add", "Deploys go out on Mondays").stderr
    cli(*space.tidy()[0].fix)
    assert texts(space.memories(archived=True)) == ["Deploys go out on Fridays"]


def test_when_one_proposal_is_outdated_none_is_applied(space, messy):
    proposals = space.tidy()
    space.remove(fact_id("The freeze is on"))
    before = space.memories(all=True)
    with pytest.raises(NotFoundError, match="nothing was tidied"):
        space.tidy_apply(proposals)
    assert space.memories(all=True) == before
