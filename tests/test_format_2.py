"""Whatever release 0.2.0 stored still opens whole."""

import json
import re
import shlex
import shutil

import pytest

from gemmamem import Workspace
from gemmamem.markdown.entry import fact_id
from gemmamem.state import last_runs
from tests.rigs.format_1 import as_of_then
from tests.rigs.format_2 import (
    CHECKOUTS,
    STORED,
    exported,
    make_checkout,
    unpack,
)
from tests.support import files_below, git, read, texts, write
from tests.sync.machines import tamper

EXPORTS = [("export.json", None), ("export-ana.json", "ana")]
GLOBAL = ["Prefers pnpm to npm", "Is away every August", "Works from Oslo"]
SHOP = ["My dev port is 5055", "The second clone is for reviews"]
BAKERY, DENTIST = ["The bakery is three invoices behind"], ["The dentist wants calls after five"]


@pytest.fixture
def root(home):
    return home.parent


@pytest.fixture
def at(root, warnings):
    return lambda name: Workspace(root / name, on_warning=warnings.append)


@pytest.fixture
def stored(root):
    unpack(root)


@pytest.fixture
def private(at):
    return lambda name: sorted(m.text for m in at(name).memories() if m.scope == "private")


def memory_files(root):
    return {path: data for path, data in files_below(root).items() if path.suffix == ".md"}


def in_any_order(memories):
    return sorted(json.dumps(memory | {"line": None}, sort_keys=True) for memory in memories)


@pytest.mark.parametrize(("name", "user"), EXPORTS)
def test_every_memory_reads_as_it_did_and_no_byte_changes(stored, root, at, warnings, name, user):
    before, then = memory_files(root), exported(name)
    assert as_of_then(at("shop").export(user=user), then) == then["memories"]
    assert memory_files(root).items() >= before.items()
    assert warnings == []


def test_a_stamp_keeps_its_last_day_and_its_cues(stored, at):
    [found] = [memory for memory in at("shop").memories() if memory.text == GLOBAL[1]]
    assert (found.expires, found.cues) == ("2099-12-31", ("holiday", "vacation"))


def test_the_history_reads_as_it_did(stored, at):
    def outline(change):
        return change.change, change.action, texts(change.removed), texts(change.added)

    assert list(map(outline, at("shop").history(limit=0))) == [
        (c["change"], c["action"], *([m["text"] for m in c[key]] for key in ("removed", "added")))
        for c in exported("history.json")
    ]


def test_a_removal_and_an_edit_can_be_undone(stored, at):
    changes = {change.action: change.change for change in at("shop").history(limit=0)}
    [back] = at("shop").undo(changes["remove"]).added
    assert (back.text, back.expires, back.cues) == ("Likes green tea", "2098-06-30", ("drink",))
    at("shop").undo(changes["edit"])
    assert texts(at("shop").memories())[:4] == [*GLOBAL[:2], "Works from Bergen", back.text]


def test_a_proposal_that_was_kept_does_not_come_again(stored, at, home):
    assert at("shop").tidy() == []
    (home / ".gemini/gemmamem/kept.json").unlink()
    [proposal] = at("shop").tidy()
    assert sorted(text[-4:] for text in texts(proposal.memories)) == ["8080", "9090"]


def test_the_snapshot_still_passes(stored, root, cli):
    before = read(root / "shop/AGENTS.md")
    assert "up to date" in cli("-C", root / "shop", "snapshot", "--check").output
    assert read(root / "shop/AGENTS.md") == before


@pytest.mark.parametrize("same_disk", [True, False])
def test_two_clones_still_share_and_two_projects_from_one_starter_are_each_told_once(
    root, at, private, warnings, cli, same_disk
):
    unpack(root, same_disk=same_disk)
    for _ in range(2):
        assert list(map(private, CHECKOUTS)) == [SHOP, SHOP, BAKERY, DENTIST]
    to_bakery, to_dentist = warnings
    assert str(root / "dentist") in to_bakery and str(root / "bakery") in to_dentist
    for command in re.findall("`gemmamem (.*?)`", to_dentist):
        cli("-C", root / "dentist", *shlex.split(command))
    then, copied = exported("export-bakery.json"), at("dentist").export(scope="private")
    assert in_any_order(as_of_then(copied, then)) == in_any_order(then["memories"])
    at("dentist").clear(scope="private")
    assert (private("bakery"), private("dentist")) == (BAKERY, [])


def test_a_dotfiles_repository_no_longer_stages_the_private_folders(stored, at, home):
    git(home, "init", "-q")
    at("shop").memories()
    git(home, "add", "-A")
    assert git(home, "ls-files", ".gemini").split() == [
        ".gemini/GEMINI.archive.md",
        ".gemini/GEMINI.md",
        ".gemini/gemmamem.toml",
    ]


def test_sync_goes_on_and_parts_the_two_projects(stored, root, at, private, warnings):
    before = memory_files(root / "home/.gemini/tmp")
    assert last_runs.last_sync(at("shop")._project(dry_run=True)).ok
    result = at("shop").sync()
    assert not (result.first or result.came or result.held_back or result.waiting)
    assert memory_files(root / "home/.gemini/tmp") == before
    assert not at("shop").sync().went
    [warning] = warnings
    assert "example.org/bakery/site and example.org/dentist/site" in warning
    manifest = json.loads(git(root / "memories.git", "show", "HEAD:gemmamem.json"))
    deleted = {row[:8] for row in manifest["tombstones"]["global"] if " deleted " in row}
    assert deleted == {"592d49fd", "b6c59815"}
    assert "b6c59815" not in str(manifest["memories"])


@pytest.mark.parametrize("order", [("home", "laptop"), ("laptop", "home")])
def test_two_machines_upgrade_with_what_they_had_not_sent(stored, root, at, monkeypatch, order):
    laptop = shutil.copytree(root / "home/.gemini", root / "laptop/.gemini")
    shutil.rmtree(laptop / "gemmamem/sync/deleted")
    state = json.loads(read(path := laptop / "gemmamem/sync/state.json"))
    # It has yet to learn of the first machine's deletion.
    name = "global/GEMINI.md"
    synced = git(root / "memories.git", "show", f"HEAD:{name}")
    write(path, json.dumps(state | {"machine": "laptop", "bases": state["bases"] | {name: synced}}))
    assert "b6c59815" in map(fact_id, re.findall("- (.*) <!--", synced))
    write(laptop / "GEMINI.md", re.sub("- Works from Oslo.*", "- Plays chess", synced))
    at("shop").edit(fact_id(GLOBAL[1]), pin=True)
    for home in order * 2:
        monkeypatch.setenv("GEMINI_CLI_HOME", str(root / home))
        assert not at("shop").sync().held_back
    assert read(laptop / "GEMINI.md") == read(root / "home/.gemini/GEMINI.md")
    found = [(m.text, m.pinned) for m in at("shop").memories(scope="global")]
    assert found == [(GLOBAL[0], True), (GLOBAL[1], True), ("Plays chess", False)]


def test_a_memory_that_was_deleted_and_added_again_elsewhere_stays(stored, root, at):
    def edit(work):
        data = json.loads(read(work / "gemmamem.json"))
        data["deleted"].append(f"global {fact_id(GLOBAL[2])} 1798556400.0")
        write(work / "gemmamem.json", json.dumps(data))

    tamper(root / "memories.git", edit)
    assert not at("shop").sync().erased and texts(at("shop").memories())[:3] == GLOBAL


def test_a_removal_outlasts_a_stop_right_after_the_upgrade(stored, root, at, home):
    write(file := home / ".gemini/GEMINI.md", re.sub("- Works from Oslo.*\n", "", read(file)))
    at("shop").sync_stop()
    at("shop").sync(root / "memories.git")
    assert texts(at("shop").memories(scope="global")) == GLOBAL[:2]


@pytest.mark.parametrize("upgraded", [True, False])
def test_a_new_machine_gets_all_that_was_synced(root, at, private, warnings, monkeypatch, upgraded):
    unpack(root)
    if upgraded:
        at("shop").sync()
        warnings.clear()
    monkeypatch.setenv("GEMINI_CLI_HOME", str(root / "laptop"))
    for name in ("shop", "bakery", "dentist"):
        at(name).sync(root / "memories.git")
    assert texts(at("shop").memories())[:3] == GLOBAL and private("shop") == SHOP
    assert texts(at("bakery").memories(archived=True))[-1] == "The bakery's old logo was green"
    if upgraded:
        assert (private("bakery"), private("dentist"), warnings) == (BAKERY, DENTIST, [])
    else:
        assert private("bakery") == private("dentist") == BAKERY + DENTIST
        assert len(warnings) == 1 and "already mixed is kept" in warnings[0]
    at("bakery").add("New", scope="private")
    at("bakery").sync()
    assert "New" not in private("dentist")


@pytest.mark.parametrize(("name", "user"), EXPORTS)
def test_an_export_is_imported_whole(root, at, warnings, name, user):
    (make_checkout(root / "shop", *CHECKOUTS["shop"]) / "api").mkdir()
    then = exported(name)
    at("shop").import_(STORED / name)
    now = as_of_then(at("shop").export(user=user), then)
    assert (in_any_order(now), warnings) == (in_any_order(then["memories"]), [])


def test_an_export_draws_a_warning_in_another_project_from_its_starter(root, at, warnings):
    make_checkout(root / "dentist", *CHECKOUTS["dentist"])
    at("dentist").import_(STORED / "export-bakery.json")
    assert "another project, 'example.org/bakery/site'" in warnings[0]
