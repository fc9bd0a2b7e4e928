import json
import os
import subprocess
import time

import pytest

from gemmamem.agents import background, hook
from gemmamem.integrations.doctor.diagnosis import diagnose
from tests.support import PROGRAM, git, write


@pytest.fixture
def unsent(a, monkeypatch):
    """A machine with `auto_sync`, and a memory that it has not sent."""
    a.add("first")
    a.sync()
    a.add("second")
    write(a.home / ".gemini/gemmamem.toml", "auto_sync = true\n")
    (result := a.home / ".gemini/gemmamem/sync/last.json").unlink()
    monkeypatch.setenv("GEMINI_CLI_HOME", str(a.home))
    return result


def assert_sent(result, remote):
    deadline = time.monotonic() + 120
    while not result.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert "second" in git(remote, "show", "HEAD:global/GEMINI.md")


@pytest.mark.parametrize("name", ["SessionStart", "SessionEnd"])
def test_a_hook_syncs_as_a_chat_starts_and_ends(a, unsent, remote, name):
    event = json.dumps({"hook_event_name": name, "cwd": str(a.project), "session_id": "s"})
    subprocess.run([PROGRAM, "hook", "claude"], input=event, text=True, check=True)
    assert_sent(unsent, remote)


@pytest.mark.posix
@pytest.mark.parametrize("ending", ["input", "signal"])
def test_the_end_of_the_mcp_server_syncs(a, unsent, remote, ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "mcp"], cwd=a.project, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert server.stdout.readline()
        if ending == "signal":
            server.terminate()
            server.wait()
    assert_sent(unsent, remote)


@pytest.mark.parametrize("trial", [False, True])
def test_nothing_is_started_when_it_is_off_or_only_a_trial(a, unsent, monkeypatch, trial):
    started = []
    monkeypatch.setattr(background, "_start", lambda *words: started.append(words))
    event = {"hook_event_name": "SessionStart", "cwd": str(a.project)}
    hook.respond("claude", event)
    if not trial:
        monkeypatch.setenv("GEMMAMEM_AUTO_SYNC", "0")
    hook.respond("claude", event | {hook.DRY_RUN: trial})
    assert len(started) == 1


@pytest.mark.posix
@pytest.mark.parametrize(("words", "syncs"), [(["mcp"], 1), (["mcp", "--trial"], 0)])
def test_the_server_that_doctor_tries_does_not_sync(cli, monkeypatch, words, syncs):
    from gemmamem.agents import mcp_server

    started = []
    monkeypatch.setattr(background, "sync", started.append)
    monkeypatch.setattr(mcp_server._Server, "run", lambda _: None)
    cli(*words)
    assert len(started) == syncs


def test_doctor_shows_the_last_result(a, remote):
    def diagnosis():
        with a.here():
            return next(found for found in diagnose(a.project) if found.name == "sync")

    assert diagnosis().status == "absent"
    a.add("first")
    a.sync()
    assert diagnosis().status == "ok"
    os.rename(remote, remote.with_name("away"))
    with a.here():
        assert subprocess.run([PROGRAM, "sync", "--unattended"], capture_output=True).returncode
    assert diagnosis().status == "problem" and remote.name in diagnosis().message
