import pytest

from gemmamem import RefusedError, Workspace
from gemmamem.agents.hook import respond
from tests.support import files_below, git, read, texts

FORGET = [{"role": "user", "content": "Forget that we deploy with Kamal"}]


def told(cwd):
    messages = []
    respond("gemini", {"hook_event_name": "SessionStart", "cwd": str(cwd)}, messages.append)
    return [message for message in messages if "gemmamem review" in message]


def test_a_doubt_is_told_once_and_only_in_its_project(space, model, repo, tmp_path):
    git(tmp_path, "init", "-q", "other")
    other = Workspace(tmp_path / "other")
    for workspace in (space, other):
        workspace.add("We deploy with Kamal", scope="project")
    space.extract(FORGET)
    assert told(other.path) == [] and other.doubts() == []
    assert len(told(repo)) == 1 and told(repo) == []
    assert len(space.doubts()) == 1


def test_keeping_changes_no_file_and_removing_can_be_undone(space, model, global_file, home):
    old = space.add("We deploy with Kamal", scope="global").memory
    before = read(global_file)
    space.extract(FORGET)
    notes = files_below(home / ".gemini/gemmamem/chats").values()
    assert any(old.id.encode() in data for data in notes)
    assert not any(b"kamal" in data.lower() for data in notes)
    with pytest.raises(RefusedError, match="keep, remove"):
        space.settle(old.id, "move")
    space.settle(old.id, "keep")
    assert space.doubts() == [] and read(global_file) == before
    space.extract([{"role": "user", "content": "We no longer use Kamal"}])
    space.settle(space.doubts()[0].memory.id, "remove")
    assert space.memories() == []
    space.undo()
    assert texts(space.memories()) == [old.text] and space.doubts() == []
