"""A watcher's update after a save, which takes the tree's files from the last refresh."""

import os
import random
from pathlib import Path

import pytest

from gemmamem.context.live_documents import default_path
from gemmamem.context.watch import Need, Watcher
from gemmamem.project.project import Project
from tests.context import random_edits
from tests.support import read, section, write

pytestmark = pytest.mark.posix


@pytest.fixture
def update(repo):
    project = Project(repo, lambda message: None)
    watcher = Watcher(project, None, True, lambda message: None)

    def updated():
        watcher._rebuild(Need.UPDATE)
        return read(default_path(project))

    return updated


def settle(update):
    for _ in range(2):  # The first update has no earlier states to go by.
        update()


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("name", "other"), [("GEMINI.md", ".gemini/GEMINI.md"), ("a/GEMINI.md", "b/GEMINI.md")]
)
@pytest.mark.parametrize("saved", [True, False])
def test_a_file_shows_once_the_link_that_stood_for_it_is_gone(
    repo, space, update, link, name, other, saved
):
    write("a/keep")
    link(write(repo / other, "under two names"), name)
    settle(update)
    if saved:
        os.replace(write("draft", "on its own"), name)
    else:
        os.remove(name)
    assert "under two names" in update()
    assert update() == random_edits.rebuilt(space)


def test_a_link_at_the_top_shows_once_it_leads_somewhere(update):
    Path("GEMINI.md").symlink_to("notes.md")
    settle(update)
    write("notes.md", "there at last")
    assert "there at last" in update()


def test_a_deleted_memory_does_not_come_back_with_the_next_save(space, home, update):
    write("a/GEMINI.md", "old")
    memory = space.add("The mascot is a numbat").memory
    space.add("Likes tea")
    settle(update)
    space.delete(memory.id)
    write("a/GEMINI.md", "a save")
    assert "a save" in update()
    files = filter(Path.is_file, home.rglob("*"))
    assert not [path for path in files if b"numbat" in path.read_bytes()]


def test_after_any_save_the_document_equals_a_full_rebuild(space, global_file, update):
    rng = random.Random(0)
    paths = [global_file, "GEMINI.md", "a/GEMINI.md", "a/b/GEMINI.md", "one.md", "a/two.md"]
    for path in paths:
        write(path, "empty")
    for _ in range(60):
        plain = section(*rng.sample(["Fact 0", "Fact 1", "Fact 2"], 2))
        text = plain if rng.randrange(4) else random_edits.text(rng)
        path = Path(rng.choice(paths))
        os.replace(write("draft", text), path)
        assert update() == random_edits.rebuilt(space)
