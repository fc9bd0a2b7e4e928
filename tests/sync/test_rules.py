"""What two machines did to one memory without knowing of each other, in either order of syncs."""

import json
import re
import shlex
import shutil

import pytest

from gemmamem.agents import hook
from gemmamem.markdown.entry import fact_id
from tests.support import git, read, section, texts, write
from tests.sync.machines import Machine, settle, tamper
from tests.sync.test_deleting import traces

FACT, OTHER = "The mascot is a quokka", "The mascot is a wombat"
ID = fact_id(FACT)


@pytest.fixture(params=["ab", "ba"])
def meet(request, a, b):
    """Sync both to the end. Return the memories, which must be the same."""
    order = (a, b) if request.param == "ab" else (b, a)

    def run():
        settle(*order)
        assert a.everything() == b.everything()
        assert [m.pinned for m in a.all()] == [m.pinned for m in b.all()]
        return a.all()

    run.second = order[1]
    return run


@pytest.fixture
def shared(a, b):
    def save(**labels):
        a.add(FACT, **labels)
        settle(a, b)

    return save


def start_chat(machine):
    with machine.here():
        hook.respond("claude", {"hook_event_name": "SessionStart", "cwd": str(machine.project)})


def by_hand(machine, old, new):
    assert old in machine.text
    write(machine.file, machine.text.replace(old, new))


CHANGES = {
    "cues": lambda m: m.edit(ID, cues="zoo"),
    "rewording": lambda m: m.edit(ID, OTHER),
    "rewording by hand": lambda m: by_hand(m, FACT, OTHER),
    "replacing": lambda m: m.add(OTHER, replaces=ID),
    "move": lambda m: m.move(ID, scope="private"),
    "heading": lambda m: by_hand(m, f"- {FACT}", f"### Zoo\n- {FACT}"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_labels_merge_one_by_one_and_follow(a, b, shared, meet, change):
    shared()
    a.edit(ID, pin=True, category="pets", expires="2099-01-01")
    CHANGES[change](b)
    [memory] = meet()
    assert (memory.pinned, memory.category, memory.expires) == (True, "pets", "2099-01-01")
    assert memory.cues == (("zoo",) if change == "cues" else ())
    assert memory.scope == ("private" if change == "move" else "global")


def test_in_a_conflict_the_pin_and_the_later_day_win_and_else_the_second(a, b, shared, meet):
    shared(pin=True, expires="2090-01-01")
    a.edit(ID, pin=False, expires="2099-01-01", category="a")
    b.edit(ID, pin=False, expires="2095-01-01", category="b"), b.edit(ID, pin=True)
    [memory] = meet()
    assert (memory.pinned, memory.expires) == (True, "2099-01-01")
    assert memory.category == ("a" if meet.second is a else "b")
    a.edit(ID, pin=False, expires="2091-01-01")
    assert [(m.pinned, m.expires) for m in meet()] == [(False, "2091-01-01")]


def test_one_fact_saved_on_both_has_the_labels_of_both(a, b, meet):
    meet()
    a.add(FACT, category="pets"), b.add(FACT, pin=True, expires="2099-01-01")
    assert [(m.category, m.pinned, m.expires) for m in meet()] == [("pets", True, None)]


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("labels", [{"expires": "never"}, {"pin": True}, {"cues": "zoo"}])
def test_a_renewal_or_a_pin_beats_an_expiry(a, b, shared, meet, labels, moved):
    shared(expires="2020-01-01")
    a.edit(ID, **labels)
    if moved:
        b.move(ID, scope="private")
    start_chat(b)
    assert b.all() == [] and texts(meet()) == ([] if "cues" in labels else [FACT])


@pytest.mark.parametrize("labels", [{"expires": "2099-01-01"}, {"pin": True}, {"cues": "zoo"}])
def test_a_renewal_or_a_pin_beats_an_eviction(a, b, shared, meet, monkeypatch, labels):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    shared()
    a.edit(ID, **labels)
    assert b.add("newer").evicted
    assert [m.archived for m in meet() if m.id == ID] == ["cues" in labels]


@pytest.mark.parametrize("verb", ["remove", "delete", "archive"])
def test_a_pin_does_not_beat_what_a_person_did(a, b, shared, meet, verb):
    shared()
    a.edit(ID, pin=True, expires="2099-01-01")
    getattr(b, verb)(ID)
    assert [m.archived for m in meet()] == ([True] if verb == "archive" else [])


@pytest.mark.parametrize("days", ["0", "30"])
@pytest.mark.parametrize("verb", ["remove", "delete"])
def test_a_duplicate_add_beats_a_removal_that_had_not_seen_it(
    a, b, shared, meet, monkeypatch, verb, days
):
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", days)
    shared()
    getattr(a, verb)(ID)
    assert b.add(FACT).status == "duplicate"
    assert texts(meet()) == [FACT]
    getattr(a, verb)(ID)
    assert meet() == []


def test_an_import_beats_only_a_removal_that_it_has_seen(a, b, meet, tmp_path):
    meet()
    a.add(FACT), a.remove(ID)
    b.import_(notes := write(tmp_path / "notes.md", f"- {FACT}\n"))
    assert meet() == []
    b.import_(notes, again=True)
    assert texts(meet()) == [FACT]


@pytest.mark.parametrize("to", ["private", "project", "a project that is not on the other"])
@pytest.mark.parametrize("seen", [False, True])
def test_delete_follows_a_move(a, b, shared, meet, to, seen):
    shared()
    if to not in ("private", "project"):
        Machine.clone(b.project.with_name("job"), "git@example.com:me/job.git")
        b.project, to = b.project.with_name("job"), "private"
    [moved] = b.move(ID, scope=to)
    if seen:
        settle(b, a)
    a.delete(ID)
    assert meet() == [] and traces(a) == traces(b) == []
    assert "mascot" not in read(moved.memory.file)


def test_delete_spares_the_same_words_saved_separately(a, b, shared, meet):
    shared()
    b.add(FACT, scope="private")
    a.delete(ID)
    assert [m.scope for m in meet()] == ["private"]


def test_the_same_words_under_two_headings_are_two_memories(a, b, meet):
    write(a.file, section() + f"### Staging\n- {FACT}\n\n### Production\n- {FACT}\n")
    meet()
    a.delete(ID, in_=f"{a.file}:{a.memories()[0].line}")
    assert [m.under for m in meet()] == [m.under for m in b.all()] == [("Production",)]


def test_of_two_copies_that_two_moves_made_one_can_go(a, b, meet):
    Machine.clone(b.project.with_name("job"), "git@example.com:me/job.git")
    a.add(FACT)
    settle(a, b)
    a.move(ID, scope="private")
    shop, b.project = b.project, b.project.with_name("job")
    b.move(ID, scope="private")
    settle(a, b)
    b.delete(ID)
    b.project = shop
    assert texts(meet()) == [FACT]


def test_two_rewordings_are_named_once_with_a_command_that_settles_them(cli, a, b, shared):
    shared()
    a.edit(ID, OTHER), b.edit(ID, "The mascot is a numbat")
    a.sync()
    assert b.sync(unattended=True).wordings
    with b.here():
        said = cli("-C", b.project, "sync").stderr
        assert "wombat" in said and "numbat" in said and "mascot" not in cli("sync").output
    assert sorted(texts(*a.sync().wordings)) == sorted(a.facts())
    with b.here():
        cli(*shlex.split(re.search("wombat\n *`gemmamem (.*)`", said)[1]))
    settle(b, a)
    assert a.facts() == ["The mascot is a numbat"] and not a.sync().wordings


def test_deleting_one_of_two_wordings_spares_the_other(a, b, shared, meet):
    shared()
    a.edit(ID, OTHER), b.edit(ID, "The mascot is a numbat")
    meet()
    a.delete(fact_id(OTHER))
    assert texts(meet()) == ["The mascot is a numbat"]


def test_a_rewording_outlives_a_delete_and_is_named(a, b, shared):
    shared()
    a.delete(ID), b.edit(ID, OTHER)
    a.sync()
    assert texts(b.sync().reworded) == texts(a.sync().reworded) == a.facts() == [OTHER]


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("copied", [False, True])
def test_a_memory_deleted_before_joining_stays_deleted(a, b, order, copied):
    a.add_many(["stays", FACT])
    write(b.file, a.text if copied else section(FACT))
    a.delete(ID)
    settle(*((a, b) if order == "ab" else (b, a)))
    assert a.facts() == b.facts() == ["stays"] and traces(a) == traces(b) == []


def test_what_was_deleted_and_saved_again_before_joining_stays(a, b, meet):
    a.add(FACT), a.delete(ID), a.add(FACT)
    assert texts(meet()) == [FACT]


def test_a_file_copied_by_hand_is_no_new_add(a, b):
    a.add_many(["stays", FACT])
    write(b.file, a.text)
    a.sync(), b.sync()
    a.remove(ID)
    settle(a, b)
    assert b.facts() == ["stays"]


@pytest.mark.parametrize("way", ["backup", "stop"])
def test_a_repository_that_goes_back_brings_no_old_memory_label_or_prose(a, b, remote, way):
    write(a.file, "Old rules\n\n" + section("removed", "old words", "x <!-- pinned -->"))
    settle(a, b)
    backup = shutil.copytree(remote, remote.with_name("backup"))
    a.remove(fact_id("removed")), a.edit(fact_id("old words"), "new words")
    a.edit(fact_id("x"), pin=False), by_hand(a, "Old rules", "New rules")
    if way == "stop":
        a.sync(), a.sync_stop()
    else:
        settle(a, b)
    shutil.rmtree(remote)
    backup.rename(remote)
    settle(b, a)
    assert a.text == b.text == "New rules\n\n" + section("new words", "x")


@pytest.mark.parametrize("way", ["stop", "exchange", "backup", "new origin"])
def test_prose_and_notes_that_went_stay_away_when_the_two_sides_part_for_a_time(a, b, remote, way):
    file = a.add("x", scope="private").memory.file
    write(file, "Tabs.\n\nNo semicolons.\n\nBe brief.\n\nUse pnpm.\n\n" + read(file))
    write(file.with_name("edited.md"), "One\n"), write(file.with_name("gone.md"), "Old\n")
    settle(a, b)
    backup = shutil.copytree(remote, remote.with_name("backup"))
    write(file, read(file).replace("Tabs.\n\nNo semicolons.", "Spaces."))
    write(file.with_name("edited.md"), "Two\n"), file.with_name("gone.md").unlink()
    a.sync()
    other = b.memories()[0].file
    write(other, read(other).replace("pnpm", "bun"))
    if way == "stop":
        b.sync_stop()
    elif way == "new origin":
        for machine in (a, b):
            git(machine.project, "remote", "set-url", "origin", "git@example.com:new/shop.git")
    else:
        shutil.rmtree(remote)
        if way == "backup":
            backup.rename(remote)
        else:
            git(remote.parent, "init", "-q", "--bare", remote)
    settle(*((a, b) if way == "exchange" else (b, a)))
    for path in (file, other):
        assert read(path).startswith("Spaces.\n\nBe brief.\n\nUse bun.\n\n## Gemini")
        assert read(path.with_name("edited.md")) == "Two\n"
        assert not path.with_name("gone.md").exists()


def test_a_renamed_heading_keeps_the_same_words_below_it_apart(a, b, meet):
    write(a.file, section() + f"### Hosts\n#### Test\n- {FACT}\n#### Live\n- {FACT}\n- x\n")
    meet()
    by_hand(a, "Hosts", "Servers")
    b.remove(ID, in_=f"{b.file}:{b.memories()[0].line}")
    assert [m.under for m in meet() if m.id == ID] == [("Servers", "Live")]
    assert a.text.count("Servers") == a.text.count("Live") == 1


@pytest.mark.parametrize("way", ["move back", "undo the move", "undo a removal"])
def test_there_and_back_is_no_new_add(a, b, shared, meet, way):
    shared()
    a.delete(ID)
    b.remove(ID) if "removal" in way else b.move(ID, scope="project")
    b.move(ID, scope="global") if way == "move back" else b.undo()
    assert meet() == []


def test_clear_erases_what_only_another_machines_history_has(a, b, meet):
    a.add("x")
    meet()
    b.add(FACT), b.remove(ID)
    meet()
    a.clear(scope="global")
    assert meet() == [] and traces(b) == []


def test_a_clear_after_or_just_before_a_stop_stays_on_its_machine(a, b):
    a.add(FACT), a.add(OTHER, scope="private")
    settle(a, b)
    a.clear(scope="global"), a.sync_stop(), a.clear(scope="private")
    settle(a, b)
    assert a.facts() == b.facts() == [FACT, OTHER]


def test_a_global_file_that_is_listed_again_brings_nothing_back(a, b):
    a.add_many(["stays", FACT])
    settle(a, b)
    names = write(a.file.with_name("settings.json"), '{"context": {"fileName": "AGENTS.md"}}')
    settle(a, b)
    b.remove(ID)
    settle(b, a)
    names.unlink()
    settle(a, b)
    assert a.facts() == b.facts() == ["stays"]


def test_an_edit_on_the_hosts_site_arrives(a, b, remote):
    write(a.file, section("x", "y"))
    settle(a, b)
    tamper(remote, lambda work: write(work / "global/GEMINI.md", section("x <!-- pinned -->", "z")))
    settle(a, b)
    assert a.text == b.text == section("x <!-- pinned -->", "z")


def test_the_records_hold_no_text(a, b, shared, remote):
    shared(cues="mascot", category="mascot")
    a.edit(ID, OTHER), a.remove(fact_id(OTHER))
    journal = read(a.home / ".gemini/gemmamem/sync/journal/events")
    a.sync()
    record = git(remote, "show", "HEAD:gemmamem.json")
    replica = read(a.home / ".gemini/gemmamem/sync/replica.json")
    assert len(json.loads(record)["tombstones"]["global"]) == 2
    assert ID in journal and "mascot" not in journal + record + replica


def test_a_when_travels_and_merges_with_a_pin_from_elsewhere(a, b, meet):
    a.add(FACT)
    meet()
    a.edit(ID, when=["*.snap", "$ git push"])
    b.edit(ID, pin=True)
    [memory] = meet()
    assert memory.pinned and memory.when == ("*.snap", "$ git push")
