"""One call surveys the project once, and reads and parses each file once."""

import os
from collections import Counter
from pathlib import Path

import pytest

from gemmamem import Workspace
from gemmamem.agents.hook import respond
from gemmamem.context import live
from gemmamem.markdown.document import Document
from gemmamem.project import discovery, ownership
from gemmamem.project.files import FileSet
from gemmamem.project.project import Project
from tests.support import files_below, read, section, write


@pytest.fixture
def scene(repo, space, global_file):
    """Return the memory files of a project that has one of each kind."""
    space.add("Prefers pnpm to npm")
    private = space.add("My branch is called spike", scope="private").memory.file
    team = write(repo / "GEMINI.md", section("Deploys go out on Fridays"))
    return [global_file, private, team]


class Work:
    def __init__(self):
        self.surveys, self.reads, self.parses = 0, Counter(), Counter()


@pytest.fixture
def work(scene, monkeypatch):
    """Count from here on. A write's own comparison opens the file by `open`, and is not counted."""
    work = Work()
    survey, open_, parse = ownership.Survey.__init__, os.open, Document.__init__

    def surveying(*arguments, **options):
        work.surveys += 1
        survey(*arguments, **options)

    def opening(path, *arguments, **options):
        work.reads[Path(path)] += 1
        return open_(path, *arguments, **options)

    def parsing(self, text, *arguments, **options):
        work.parses[text] += 1
        parse(self, text, *arguments, **options)

    monkeypatch.setattr(ownership.Survey, "__init__", surveying)
    monkeypatch.setattr(os, "open", opening)
    monkeypatch.setattr(Document, "__init__", parsing)
    return work


def assert_done_once(work, files):
    assert work.surveys == 1
    assert [work.reads[file] for file in files] == [1] * len(files)
    assert set(work.parses.values()) == {1}


def test_an_add_with_a_hint_does_each_thing_once(scene, work, cli):
    said = cli("add", "Deploys go out on Mondays").output
    assert "If the new one replaces it" in said
    assert_done_once(work, scene)


def test_the_start_of_a_chat_does_each_thing_once(repo, scene, work):
    respond("claude", {"hook_event_name": "SessionStart", "cwd": str(repo), "session_id": "s"})
    assert_done_once(work, scene)


def test_a_live_document_costs_no_second_survey_or_parse(space, scene, request):
    space.refresh()
    work = request.getfixturevalue("work")
    space.add("Likes tea")
    assert (work.surveys, set(work.parses.values())) == (1, {1})


def test_a_lock_drops_what_was_read_unless_its_folder_was_locked_all_along(tmp_path):
    files = FileSet()
    held, other = (write(tmp_path.resolve() / name / "f", "old") for name in ("held", "other"))
    with files.locked(held.parent):
        assert [files.read_text(path) for path in (held, other)] == ["old", "old"]
        for path in (held, other):
            write(path, "new")
        with files.locked(tmp_path / "third"):
            assert [files.read_text(path) for path in (held, other)] == ["old", "new"]
    with files.locked(held.parent):
        assert files.read_text(held) == "new"


def test_a_live_document_shows_a_private_file_that_came_during_the_call(repo, space):
    document = space.refresh()

    with space._call() as project:
        Workspace(repo).add("My branch is called spike", scope="private")
        live.write(project, [document])
    assert "spike" in read(document)


@pytest.mark.git
def test_reading_repairs_nothing(repo, home, scene):
    write(repo / ".gemmamem.tmp", "left by a killed command")
    moved = repo.with_name("moved")
    os.chdir(home)
    repo.rename(moved)
    before = files_below(home.parent)
    sources = discovery.chain(Project(moved, print))
    assert [source.scope for source in sources] == ["global", "project", "private"]
    after = files_below(home.parent)
    assert {path.name for path in before if after.get(path) != before[path]} <= {"known.json"}
    assert Workspace(moved).memories()
    assert not (moved / ".gemmamem.tmp").exists()
    assert read(scene[1].parent.with_name(".project_root")) == str(moved)
