import os
import shutil

import pytest

from gemmamem.recall import pages
from gemmamem.recall.search_index import SearchIndex
from tests.support import section, write

OLD = section(*(f"Service s{n} talks to queue q{n % 3}" for n in range(10)))
EDITS = {
    "a word of equal length": OLD.replace("s5 talks", "s5 walks"),
    "two memories swapped": OLD.replace("s1 ", "sX ").replace("s7 ", "s1 ").replace("sX ", "s7 "),
    "a line above": f"\n{OLD}",
    "a stamp": OLD.replace("q2\n", "q2 <!-- 2020-01-01 until:2020-01-02 -->\n", 1),
    "a second line": f"{OLD}  and to the cache\n",
    "an emptied item": OLD.replace("Service s4 talks to queue q1", ""),
    "the last pages gone": OLD[: OLD.index("- Service s4")],
    "a fence around it": f"```\n{OLD}",
    "another heading": OLD.replace("Added", "Other"),
}


@pytest.fixture(autouse=True)
def indexed(facts, space, monkeypatch):
    monkeypatch.setattr(pages, "ITEMS", 4)
    write("GEMINI.archive.md", OLD)
    assert len(space.recall("service", limit=20)) == 10


@pytest.mark.parametrize("edit", EDITS)
def test_after_a_hand_edit_the_index_answers_as_a_new_one(edit, space, home):
    def answers():
        return [space.recall(query, limit=20) for query in ("service", "walks cache s7")]

    before, times = answers(), os.stat("GEMINI.archive.md")
    write("GEMINI.archive.md", EDITS[edit])
    os.utime("GEMINI.archive.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    renewed = answers()
    shutil.rmtree(home / ".gemini/gemmamem/cache")
    assert renewed == answers() != before


def test_a_memory_at_the_end_renews_only_the_last_page(space, monkeypatch):
    added, add = [], SearchIndex._add

    def counting(index, first, memories):
        added.extend(memory.line for memory in memories)
        add(index, first, memories)

    monkeypatch.setattr(SearchIndex, "_add", counting)
    write("GEMINI.archive.md", f"{OLD}- Backups run nightly\n")
    assert [memory.line for memory in space.recall("backups")] == [12]
    assert added == [10, 11, 12]
