from concurrent.futures import ThreadPoolExecutor

import pytest

from gemmamem import FileError, Workspace
from gemmamem.markdown.entry import fact_id
from tests.support import read, section, texts, write


def test_200_concurrent_adds_give_200_changes(space):
    scopes = ["global", "project", "private"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: space.add(f"fact {n}", scope=scopes[n % 3]), range(200)))
    changes = space.history(limit=0)
    assert [change.change for change in changes] == list(range(200, 0, -1))
    assert {change.added[0].text for change in changes} == {f"fact {n}" for n in range(200)}


def test_one_command_is_one_change_under_its_actor(repo, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    space = Workspace(repo, actor="page")
    space.add("old")
    space.add("new")
    space.add("new")
    space.add("dry", dry_run=True)
    space.add("theirs", user="ana")
    newest, _ = space.history()
    assert (newest.actor, newest.action, texts(newest.removed)) == ("page", "add", ["old"])
    assert {(m.text, m.archived) for m in newest.added} == {("old", True), ("new", False)}


@pytest.mark.parametrize("method", ["remove", "archive", "delete"])
def test_with_no_history_an_addition_warns_and_a_removal_is_refused(
    space, home, global_file, warnings, method
):
    write(home / ".gemini/gemmamem/history", "in the way")
    write(global_file, section("a"))
    space.add("b")
    assert "not in the history" in warnings[0]
    before = read(global_file)
    with pytest.raises(FileError, match="history"):
        getattr(space, method)(fact_id("a"))
    assert read(global_file) == before and "- b" in before
