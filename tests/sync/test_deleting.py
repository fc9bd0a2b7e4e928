import pytest

from gemmamem import FileError
from gemmamem.markdown.entry import fact_id
from tests.support import files_below, git, write
from tests.sync.machines import settle

FIRST, SECOND = "The mascot is a quokka", "The mascot is a wombat"


def traces(machine):
    return [path.name for path, data in files_below(machine.home).items() if b"mascot" in data]


@pytest.mark.parametrize("meanwhile", ["nothing", "remove", "archive", "move"])
def test_a_deleted_memory_is_erased_everywhere_and_a_squash_ends_it(a, b, remote, meanwhile):
    a.add_many(["stays", FIRST])
    settle(a, b)
    a.edit(fact_id(FIRST), SECOND)
    settle(a, b)
    if meanwhile != "nothing":
        getattr(b, meanwhile)(
            fact_id(SECOND), **({"scope": "private"} if meanwhile == "move" else {})
        )
    a.delete(fact_id(SECOND))
    assert "until a squash" in a.warnings[-1] and traces(a) == []
    a.sync(squash=True)
    b.add("later")
    settle(b, a)
    assert traces(a) == traces(b) == [] and a.facts() == b.facts() == ["stays", "later"]
    assert "mascot" not in git(remote, "log", "-p", "--all")
    assert git(remote, "rev-list", "--count", "--all") == "2\n"


def test_a_deletion_applies_to_a_first_sync_and_yields_to_a_later_add(a, b, c):
    write(c.file, f"## Gemini Added Memories\n- {FIRST}\n")
    a.add(FIRST)
    a.sync()
    a.delete(fact_id(FIRST))
    a.sync()
    assert c.sync().erased == 1 and traces(c) == []
    b.sync()
    b.add(FIRST)
    settle(b, a, c)
    assert a.facts() == b.facts() == c.facts() == [FIRST]


def test_the_same_words_in_another_file_stay(a, b):
    a.add(FIRST)
    a.add(FIRST, scope="private")
    settle(a, b)
    a.delete(fact_id(FIRST), in_=a.file)
    settle(a, b)
    assert a.everything() == b.everything() == [(FIRST, "private", False)]


def test_a_delete_travels_though_the_file_that_it_once_left_has_the_same_words(a, b):
    a.add(FIRST)
    private = a.move(fact_id(FIRST), scope="private")[0].memory.file
    a.add(FIRST)
    settle(a, b)
    a.delete(fact_id(FIRST), in_=private)
    a.move(fact_id(FIRST), scope="private")
    b.remove(fact_id(FIRST), in_=b.file)
    settle(a, b)
    assert a.everything() == b.everything() == []


def test_what_was_never_sent_draws_no_warning_and_clear_says_how_far_it_reaches(a, b):
    a.add_many([*"xyz"])
    a.add("seldom", on_demand=True)
    settle(a, b)
    a.delete(a.add(FIRST).memory.id)
    assert a.warnings == []
    a.clear(scope="global", dry_run=True)
    assert "other machines" in a.warnings[0]
    a.clear(scope="global")
    settle(a, b)
    assert a.everything() == b.everything() == []


@pytest.mark.parametrize("scope", ["global", "private"])
def test_deletions_go_along_to_a_new_repository(a, b, remote, scope):
    a.add_many(["stays", FIRST], scope=scope)
    settle(a, b)
    a.delete(fact_id(FIRST))
    a.sync()
    git(remote.parent, "init", "-q", "--bare", "new.git")
    a.remote = b.remote = str(remote.with_name("new.git"))
    settle(a, b)
    assert a.facts() == b.facts() == ["stays"] and traces(a) == traces(b) == []


def test_back_in_an_earlier_repository_nothing_returns(a, remote):
    a.add_many(["stays", "removed", FIRST])
    a.sync()
    git(remote.parent, "init", "-q", "--bare", "new.git")
    a.remote = str(remote.with_name("new.git"))
    a.sync()
    a.remove(fact_id("removed"))
    a.delete(fact_id(FIRST))
    a.sync()
    a.remote = str(remote)
    assert a.sync().first and a.facts() == ["stays"]


def test_only_the_command_line_names_the_flag_that_squashes(cli, a):
    a.add_many([FIRST, SECOND])
    a.sync()
    a.delete(fact_id(FIRST))
    [warning] = a.warnings
    with a.here():
        said = cli("-C", a.project, "delete", fact_id(SECOND)).output
    assert "--" not in warning and f"{warning} To end that, run `gemmamem sync --squash`." in said


def test_a_damaged_record_is_named_once_the_memory_is_deleted(a):
    memory = a.add("regretted").memory
    a.sync()
    (a.home / ".gemini/gemmamem/sync/state.json").write_text("{")
    with pytest.raises(FileError, match=r"(?s)state.json.* is damaged.*rest of the change is made"):
        a.delete(memory.id)
    assert not a.facts()
