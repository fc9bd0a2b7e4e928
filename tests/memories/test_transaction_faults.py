"""Every step of every kind of write is made to fail, in each way that it can."""

import errno
import shutil
from collections import Counter
from functools import partial
from itertools import count

import pytest

from gemmamem import Workspace
from gemmamem.markdown.entry import fact_id
from tests.rigs.faults import fails_at
from tests.support import files_below, read, section, texts, write

#: Each write, and the memory that it may rightly remove.
WRITES = {
    "add and evict": (lambda space: space.add("new"), None),
    "add privately": (lambda space: space.add("new", scope="private"), None),
    "move": (lambda space: space.move(fact_id("mine"), scope="project"), None),
    "archive": (lambda space: space.archive(fact_id("ours")), None),
    "restore": (lambda space: space.restore(fact_id("old")), None),
    "edit": (lambda space: space.edit(fact_id("ours"), pin=True), None),
    "delete": (lambda space: space.delete(fact_id("ours")), "ours"),
    "remove": (lambda space: space.remove(fact_id("mine")), "mine"),
    "undo": (lambda space: space.undo(), None),
    "clear": (lambda space: space.clear(scope="project"), "ours"),
    "import": (lambda space: space.import_("new.md", scope="global"), None),
    "snapshot": (lambda space: space.snapshot(), None),
    "refresh": (lambda space: space.refresh(), None),
}


def spelled(memory):
    return memory.file, memory.text, memory.category, memory.pinned


def held(space):
    return Counter(map(spelled, space.memories() + space.memories(archived=True)))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("fault", [errno.ENOSPC, errno.EACCES, "kill"])
@pytest.mark.parametrize("kind", WRITES)
def test_a_failed_step_loses_nothing_and_leaves_nothing(kind, fault, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    action, removed = WRITES[kind]
    root = tmp_path / "project"
    for step in count(1):
        for folder in (root, home / ".gemini"):
            shutil.rmtree(folder, ignore_errors=True)
        files = {
            write(home / ".gemini/GEMINI.md", "Prose\n\n" + section("mine")),
            write(root / "GEMINI.md", "Prose\n\n" + section("ours")),
            write(root / "AGENTS.md", "Prose\n"),
        }
        write(home / ".gemini/GEMINI.archive.md", section("old"))
        write(root / "new.md", "- new\n")
        write(root / ".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
        space = Workspace(root, on_warning=lambda _: None)
        write(space.refresh(), "stale")
        space.edit(fact_id("mine"), category="first")
        before = held(space)
        if not fails_at(step, fault, partial(action, space)):
            break
        kept = texts(space.memories() + space.memories(archived=True))
        assert {"mine", "ours", "old"} - {removed} <= set(kept), step
        assert all(read(file).startswith("Prose\n") for file in files), step
        assert not [path for path in files_below(tmp_path) if path.suffix == ".tmp"], step
        # History tells exactly what happened, and so can bring everything back.
        changes = space.history()[:-1]
        # An addition goes through, with a warning, where only the history cannot be written.
        unrecorded = kind == "add privately" and fault != "kill" and not changes
        if kind not in ("delete", "clear") and not unrecorded:
            told = Counter(spelled(m) for change in changes for m in change.added)
            told.subtract(spelled(m) for change in changes for m in change.removed)
            assert (+told, -told) == (held(space) - before, before - held(space)), step
            assert len(changes) <= 1, step
            for change in changes:
                space.undo(change.change)
            assert held(space) == before, step
        assert "outside" not in [c.actor for c in changes], step
    assert step > 8
