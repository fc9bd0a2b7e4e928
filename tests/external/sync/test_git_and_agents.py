"""Sync under a recent git, and at the end of a real agent's chat."""

import os
import time

import pytest

from tests.rigs.host_rig import chat
from tests.rigs.mock_agent_api import Call
from tests.support import PROJECT, git, read, write


def test_no_hook_runs_that_gits_config_defines(space, tmp_path, monkeypatch):
    folder = PROJECT / "build/git/bin"
    assert folder.is_dir(), "Run `make test-external`, which installs it."
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    git(tmp_path, "init", "-q", "--bare", remote := tmp_path / "memories.git")
    log = write(tmp_path / "log")
    git(tmp_path, "config", "--global", "hook.my.spy.event", "reference-transaction")
    git(tmp_path, "config", "--global", "hook.my.spy.command", f"pwd >> {log}; true")
    space.add("x")
    space.sync(remote), space.add("y"), space.sync()
    assert set(read(log).split()) == {str(remote.resolve())}  # There it is the server's own.


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_the_sync_at_a_chats_end_has_the_ssh_agent(host, space, cli, home, tmp_path, model):
    git(tmp_path, "init", "-q", "--bare", remote := tmp_path / "memories.git")
    space.sync(remote)
    log = write(tmp_path / "log")
    write(remote / "hooks/post-receive", f'#!/bin/sh\necho "$SSH_AUTH_SOCK." >> {log}\n').chmod(
        0o755
    )
    write(home / ".gemini/gemmamem.toml", f"{model.settings}auto_sync = true\n")
    cli("install", "codex", "gemini", "--allow")
    saving = Call("save_memory", {"fact": "Likes tea", "scope": "global"})
    chat(host, "hello", [saving], {"SSH_AUTH_SOCK": "agent"})
    deadline = time.monotonic() + 120
    while not read(log) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert set(read(log).split()) == {"agent."} and not model.requests
    assert "Likes tea" in git(remote, "show", "HEAD:global/GEMINI.md")
