"""Most of a call's time goes into imports, so the everyday calls load only what they use."""

import json
import sys

import pytest

from tests.support import run, section, write

pytestmark = pytest.mark.posix  # On Windows, the library for locks loads some of these.
COSTLY = {"gemmamem.model.reports", "shutil", "yaml", "tomlkit", "watchdog", "numpy", "asyncio"}


def loaded(*arguments, **options):
    done = run(sys.executable, "-Ximporttime", "-m", "gemmamem", *arguments, **options)
    assert "Deploys" in done.stdout or "Saved" in done.stdout
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "gemmamem.project.project" in modules
    return modules


@pytest.fixture(autouse=True)
def _memories(repo, global_file):
    write(global_file, section("Deploys happen on Tuesdays"))


@pytest.mark.parametrize("words", [("add", "Deploys need a review"), ("recall", "deploys")])
def test_a_command_loads_nothing_costly(words):
    assert not loaded(*words) & COSTLY


def test_the_start_hook_loads_nothing_costly(repo):
    event = {"hook_event_name": "SessionStart", "cwd": str(repo), "session_id": "s"}
    assert not loaded("hook", "claude", input=json.dumps(event)) & {*COSTLY, "click"}
