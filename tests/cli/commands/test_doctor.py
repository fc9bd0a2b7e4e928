import json

import pytest

from tests.support import write


@pytest.mark.git
def test_what_is_absent_takes_one_line_and_json_still_lists_it(cli, repo):
    cli("install", "git")
    found = json.loads(cli("doctor", "--json").stdout)
    absent = [entry["name"] for entry in found if entry["status"] == "absent"]
    assert {"claude", "vim", "rules", "sync"} < set(absent)
    assert cli("doctor").stdout.splitlines() == [
        "git       ok       The hooks are in place, the merge driver runs.",
        "settings  ok       They are valid.",
        f"Not in use: {', '.join(absent)}.",
    ]


def test_a_problem_keeps_its_row(cli, repo, home):
    write(home / ".gemini/gemmamem.toml", "auto_sync = true\n")
    *_, problem, absent = cli("doctor", code=1).stdout.splitlines()
    assert problem.startswith("sync      problem  auto_sync is on")
    assert absent.startswith("Not in use: git, ") and "sync" not in absent
