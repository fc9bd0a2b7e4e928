import os
import random
from pathlib import Path

import pytest

from gemmamem.context import live
from gemmamem.context.kept_tree import KeptTree
from gemmamem.context.section_cache import CachedFiles
from gemmamem.project.project import Project
from tests.context import random_edits
from tests.support import read, section, write

pytestmark = pytest.mark.posix  # On Windows, every file is read each time.


@pytest.fixture
def kept():
    return KeptTree()


@pytest.fixture
def update(repo, kept):
    """Update the document as a watcher does after a save, and return its text."""

    def updated():
        project = Project(repo, lambda message: None)
        path, files = live.default_path(project), CachedFiles(project.own_folder)
        live.write(project, [path], files, lambda last: kept.load(project, files, last))
        return read(path)

    return updated


def settle(update, kept):
    for _ in range(3):  # The first loads have no earlier states to go by.
        update()
    assert kept.was_reused


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("name", "other"), [("GEMINI.md", ".gemini/GEMINI.md"), ("a/GEMINI.md", "b/GEMINI.md")]
)
@pytest.mark.parametrize("saved", [True, False])
def test_a_file_shows_once_the_link_that_stood_for_it_is_gone(
    repo, space, update, kept, link, name, other, saved
):
    write("a/keep")
    link(write(repo / other, "under two names"), name)
    settle(update, kept)
    if saved:
        os.replace(write("draft", "on its own"), name)
    else:
        os.remove(name)
    assert "under two names" in update()
    assert update() == random_edits.rebuilt(space)


def test_a_link_at_the_top_shows_once_it_leads_somewhere(update, kept):
    Path("GEMINI.md").symlink_to("notes.md")
    settle(update, kept)
    write("notes.md", "there at last")
    assert "there at last" in update()


def test_a_deleted_memory_does_not_come_back_with_the_next_save(space, home, update, kept):
    write("a/GEMINI.md", "old")
    memory = space.add("The mascot is a numbat").memory
    space.add("Likes tea")
    settle(update, kept)
    space.delete(memory.id)
    write("a/GEMINI.md", "a save")
    assert "a save" in update()
    files = filter(Path.is_file, home.rglob("*"))
    assert not [path for path in files if b"numbat" in path.read_bytes()]


def test_after_any_save_the_document_equals_a_full_rebuild(space, global_file, update, kept):
    rng, reused = random.Random(0), 0
    paths = [global_file, "GEMINI.md", "a/GEMINI.md", "a/b/GEMINI.md", "one.md", "a/two.md"]
    for path in paths:
        write(path, "empty")
    for _ in range(60):
        plain = section(*rng.sample(["Fact 0", "Fact 1", "Fact 2"], 2))
        text = plain if rng.randrange(4) else random_edits.text(rng)
        path = Path(rng.choice(paths))
        os.replace(write("draft", text), path)
        kept.touched.add(str(path.absolute()))
        assert update() == random_edits.rebuilt(space)
        reused += kept.was_reused
    assert reused
