import os
import shutil

import pytest

from gemmamem.recall import index
from gemmamem.stores import files
from tests.support import section, write

OLD = section(*(f"Service s{n} talks to queue q{n % 3}" for n in range(10)))
EDITS = {
    "a word of equal length": OLD.replace("s5 talks", "s5 walks"),
    "two memories swapped": OLD.replace("s1 ", "sX ").replace("s7 ", "s1 ").replace("sX ", "s7 "),
    "a line above": f"\n{OLD}",
    "a blank line within": OLD.replace("- Service s5", "\n- Service s5"),
    "the first one gone": OLD.replace("- Service s0 talks to queue q0\n", ""),
    "every one twice": OLD + OLD[OLD.index("- Service s0") :],
    "a stamp": OLD.replace("q2\n", "q2 <!-- 2020-01-01 until:2020-01-02 -->\n", 1),
    "a second line": f"{OLD}  and to the cache\n",
    "an emptied item": OLD.replace("Service s4 talks to queue q1", ""),
    "the last ones gone": OLD[: OLD.index("- Service s4")],
    "a fence around it": f"```\n{OLD}",
    "another heading": OLD.replace("Added", "Other"),
}


@pytest.fixture(autouse=True)
def indexed(facts, space, monkeypatch):
    monkeypatch.setattr(files, "_SEGMENT_ITEMS", 3)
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


@pytest.fixture
def read(monkeypatch):
    """The texts of the memories that are indexed from now on."""
    texts, keys = [], index.memory_keys
    monkeypatch.setattr(index, "memory_keys", lambda m: texts.append(m.text) or keys(m))
    return texts


def test_an_eviction_renews_only_the_two_ends_and_moves_the_other_lines(space, read):
    facts = [f"Service s{n} is watched" for n in range(100)]
    write("GEMINI.archive.md", section(*facts))
    assert space.recall("s50")[0].line == 52
    read.clear()
    write("GEMINI.archive.md", section(*facts[1:], "Backups run nightly"))
    assert [space.recall(query)[0].line for query in ("s50", "backups")] == [51, 101]
    assert read[-1] == "Backups run nightly" and not set(read) & set(facts[10:90])


def test_a_list_that_has_used_up_its_row_numbers_starts_over(space, monkeypatch):
    monkeypatch.setattr(files, "_SEGMENT_ITEMS", 1)
    monkeypatch.setattr(index, "_ROWS_PER_LIST", 8 * index._ROWS_PER_SEGMENT)
    monkeypatch.setattr(index, "VERSION", 0)
    for start in range(20):
        facts = [f"Service s{n}" for n in range(start, start + 3)]
        write("GEMINI.archive.md", section(*facts))
        assert [memory.text for memory in space.recall("service")] == facts[::-1]
