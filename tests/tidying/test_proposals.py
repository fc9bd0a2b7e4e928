import json
import shlex
import shutil
from itertools import permutations

import pytest

from benchmarks.similarity_quality import rates
from gemmamem import NotFoundError, RefusedError, limits
from gemmamem.markdown.entry import fact_id
from tests.support import FIXTURES, TOKEN, commit, git, read, section, texts, write

#: Two facts with the id 4454a800.
SHELF, TICKET = "Backups are kept on shelf 3505", "Ticket 50905 needs a review"
OVER = "<!-- 2020-01-01 until:2020-02-01 -->"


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
def test_only_a_copy_that_adds_nothing_is_a_duplicate(repo, space, upper, lower, scope, found):
    write("README.md")
    space.add("Uses pnpm", scope=upper, expires="7d" if lower == "outlasts" else None)
    commit(repo)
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
    said = cli("check").stdout
    assert "Fridays" in said and "Thursdays" in said and "team's" in said and "`" not in said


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
    write(global_file, section(f"a {OVER}", f"b {OVER}", f"c {OVER}"))
    write("GEMINI.md", section(f"d {OVER}"))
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


def test_of_several_versions_the_last_stays_whichever_fixes_run(cli, space):
    days = [f"Deploys go out on {day}" for day in ("Fridays", "Mondays", "Sundays")]
    write("GEMINI.md", section(*days))
    proposals = space.tidy()
    assert sorted(texts(p.memories) for p in proposals) == [[day, days[2]] for day in days[:2]]
    for proposal in proposals:
        cli(*proposal.fix)
    assert texts(space.memories()) == days[2:]


@pytest.mark.parametrize(
    ("root", "below", "left"),
    [
        (["Run src/a.py on Fridays"], ["Run src/a.py on Fridays"], ["Run src/a.py on Fridays"]),
        (
            ["Tabs are 2 wide", "Tabs are 4 wide"],
            ["Tabs are 2 wide"],
            ["Tabs are 2 wide", "Tabs are 4 wide"],
        ),
        (
            ["Reports come from Metabase", "Reports now come from src/a.py"],
            [],
            ["Reports come from Metabase"],
        ),
    ],
)
def test_all_proposals_together_leave_one_side_of_each_pair(space, root, below, left):
    write("GEMINI.md", section(*root))
    write("api/GEMINI.md", section(*below))
    space.tidy_apply(space.tidy())
    assert texts(space.memories(all=True)) == left


def test_proposals_that_would_remove_both_sides_are_refused(space):
    fridays, mondays = "Deploys go out on Fridays", "Deploys go out on Mondays"
    write("GEMINI.md", section(fridays, mondays))
    earlier = space.tidy()
    write("GEMINI.md", section(mondays, fridays))
    with pytest.raises(RefusedError, match="would go"):
        space.tidy_apply(earlier + space.tidy())
    space.remove(fact_id(mondays))
    with pytest.raises(NotFoundError, match="nothing was tidied"):
        space.tidy_apply(earlier)
    assert texts(space.memories()) == [fridays]


def test_swapped_proposals_may_name_one_memory_twice(space):
    days = [f"Deploys go out on {day}" for day in ("Fridays", "Mondays", "Sundays")]
    write("GEMINI.md", section(*days))
    space.tidy_apply(space.tidy(), swap=True)
    assert texts(space.memories()) == days[:2]


def test_a_memory_that_will_expire_replaces_no_lasting_one(space):
    space.add("Deploys go out on Fridays")
    space.add("Deploys go out on Mondays", expires="7d")
    assert space.tidy() == []


def test_imported_rules_are_not_alike_for_their_headings(space):
    rules = "# Kiln handbook\n## Glaze firing limits\n- Takes nine hours\n- Needs a spare shelf\n"
    write(
        "CLAUDE.md", rules + "## Studio opening times\n- Shut in August\n- Keys hang by the door\n"
    )
    space.import_(from_="claude")
    write("GEMINI.md", "Our own rules leave the other file unread.\n")
    assert len(space.memories()) == 4 and space.tidy() == []


def test_memories_are_not_alike_for_naming_the_project(tmp_path, cli):
    facts = section("Prices in acme-fern-shop are net", "Oslo hosts acme-fern-shop")
    for folder, alike in (("acme-fern-shop", False), ("other", True)):
        root = write(tmp_path / folder / "GEMINI.md", facts).parent
        assert ("similar" in cli("-C", root, "tidy").stdout) == alike


@pytest.mark.parametrize("scope", ["global", "private", "project"])
def test_keeping_an_expired_memory_lifts_its_last_day(cli, space, scope):
    file = space.add("The freeze is on", scope=scope).memory.file
    write(file, section("The freeze is on <!-- 2020-01-01 09:00 #ops until:2020-02-01 -->"))
    assert "no longer expires" in cli("tidy", "--keep", fact_id("The freeze is on")).stdout
    cli(
        "hook",
        "claude",
        input=json.dumps({"hook_event_name": "SessionStart", "cwd": str(space.root)}),
    )
    assert read(file) == section("The freeze is on <!-- 2020-01-01 09:00 #ops -->")
    assert space.tidy() == []
    space.undo()
    assert [proposal.kind for proposal in space.tidy()] == ["expired"]


def test_an_expiry_is_proposed_whatever_was_kept_before(space, global_file):
    write(global_file, section("Likes tea", "Likes tea"))
    space.tidy_keep(fact_id("Likes tea"))
    write(global_file, section(f"Likes tea {OVER}"))
    assert kinds(space) == [("expired", "global", "Likes tea")]


@pytest.mark.git
def test_a_private_copy_stays_until_the_teams_is_on_the_default_branch(repo, space):
    write("GEMINI.md", section("Likes tea"))
    commit(repo)
    git(repo, "switch", "-qc", "feature")
    space.add("Uses pnpm", scope="private")
    space.add("Uses pnpm", scope="project")
    assert space.tidy() == []
    commit(repo)
    assert space.tidy() == []
    git(repo, "update-ref", "refs/remotes/origin/trunk", "main")
    git(repo, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    git(repo, "branch", "-f", "main")
    assert space.tidy() == []
    git(repo, "update-ref", "refs/remotes/origin/trunk", "main")
    assert kinds(space) == [("duplicate", "private", "Uses pnpm", "Uses pnpm")]


@pytest.mark.parametrize(
    ("committed", "ignored"), [("", "GEMINI.md"), ("<!-- 2026-01-01 until:2999-01-01 -->", "")]
)
def test_a_private_copy_stays_beside_one_that_git_will_not_keep(repo, space, committed, ignored):
    write(".gitignore", ignored)
    write("GEMINI.md", section(f"Uses pnpm {committed}"))
    commit(repo)
    write("GEMINI.md", section("Uses pnpm"))
    space.add("Uses pnpm", scope="private")
    assert space.tidy() == []


def test_without_git_the_projects_file_is_lasting(repo, space):
    shutil.rmtree(repo / ".git", ignore_errors=True)
    for scope in ("project", "private"):
        space.add("Uses pnpm", scope=scope)
    assert kinds(space) == [("duplicate", "private", "Uses pnpm", "Uses pnpm")]


def test_a_copy_stays_beside_one_that_awaits_review(space, global_file):
    space.add("Uses pnpm", scope="private")
    write(global_file, section("Uses pnpm <!-- 2026-01-01 auto -->"))
    assert space.tidy() == []


def test_two_facts_with_one_id_are_no_duplicates(space, global_file):
    assert fact_id(SHELF) == fact_id(TICKET)
    space.add(TICKET, scope="private")
    write(global_file, section(SHELF))
    assert space.tidy() == []
    write(global_file, section(SHELF, TICKET))
    assert kinds(space) == [("duplicate", "private", TICKET, TICKET)]


@pytest.mark.parametrize("by_command", [True, False])
@pytest.mark.parametrize(
    ("items", "left"),
    [([SHELF, TICKET, TICKET], [SHELF, TICKET]), ([SHELF, f"{TICKET} {OVER}"], [SHELF])],
)
def test_a_fix_spares_another_fact_with_the_same_id(
    cli, space, global_file, by_command, items, left
):
    write(global_file, section(*items))
    [proposal] = space.tidy()
    cli(*(proposal.fix if by_command else ["tidy", "--yes"]))
    assert read(global_file) == section(*left)
