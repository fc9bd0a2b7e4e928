"""Whatever the order of events, and wherever a sync is killed, the machines end the same."""

import os
import shutil
import subprocess
from itertools import count

import pytest

from gemmamem.markdown.entry import fact_id
from tests.rigs.faults import fails_at
from tests.support import PROGRAM
from tests.sync.machines import settle


def test_three_may_sync_at_once(a, b, c, remote):
    machines = [a, b, c]
    for number, machine in enumerate(machines):
        machine.add(f"global {number}")
        machine.add(f"private {number}", scope="private")
    runs = [
        subprocess.Popen(
            [PROGRAM, "-C", m.project, "sync", remote],
            env=os.environ | {"GEMINI_CLI_HOME": str(m.home)},
            stdin=subprocess.DEVNULL,
        )
        for m in (*machines, a)
    ]
    assert [run.wait() for run in runs] == [0, 0, 0, 0]
    settle(*machines)
    assert a.everything() == b.everything() == c.everything() and len(a.everything()) == 6


@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_kill_at_any_step_the_next_sync_finishes_the_job(a, b, remote, tmp_path):
    a.add_many(["kept", "archived by b", "removed by b", "deleted by b"])
    settle(a, b)
    b.archive(fact_id("archived by b"))
    b.remove(fact_id("removed by b"))
    b.delete(fact_id("deleted by b"))
    b.add_many(["from b", "regretted too"])
    b.sync()
    a.add_many(["from a", "regretted"])
    copies = {
        path: shutil.copytree(path, tmp_path / f"copy{n}")
        for n, path in enumerate([a.home, remote])
    }
    for step in count(1):
        for path, copy in copies.items():
            shutil.rmtree(path)
            shutil.copytree(copy, path)
        if not fails_at(step, "kill", a.sync, calls=("replace", "fsync")):
            break
        regretted = [fact for fact in a.facts() if fact.startswith("regretted")]
        a.remove(*map(fact_id, regretted))
        a.sync()
        expected = {"kept", "from a", "from b", "regretted too"} - set(regretted)
        assert sorted(a.facts()) == sorted(expected), step
        assert a.facts(archived=True) == ["archived by b"], step
    assert step > 12
