import os

from gemmamem import Workspace
from tests.support import read, write


def test_a_saved_memory_updates_every_live_document_that_it_concerns(space, repo, tmp_path):
    write(tmp_path / "other/GEMINI.md", "other")
    mine, other = space.refresh(), Workspace(tmp_path / "other").refresh()
    os.mkdir("new")
    space.add("everywhere")
    space.add("only here", for_="new", create=True)
    space.add("privately", scope="private")
    assert all(word in read(mine) for word in ("everywhere", "only here", "privately"))
    assert "everywhere" in read(other) and "only here" not in read(other)


def test_a_failed_update_does_not_fail_the_save(space, warnings):
    write("GEMINI.md")
    space.refresh()
    write("GEMINI.md", b"\xff")
    assert space.add("x").status == "added"
    assert "was not updated" in warnings[0]
