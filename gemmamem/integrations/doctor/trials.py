"""Runs an installed command as its host would, but so that it changes nothing.

Only this very program is ever started, and never through a shell. A repository may bring a git
config or a task that names any program, and another release may not know of dry runs.
"""

import json
import os
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from shutil import which
from typing import Any, NamedTuple

from gemmamem import __version__
from gemmamem.agents.hook import DRY_RUN, GAVE_UP
from gemmamem.agents.hosts.description import SYNC_ONLY
from gemmamem.disk.paths import real
from gemmamem.errors import RefusedError
from gemmamem.integrations.command_lines import program
from gemmamem.integrations.installed_commands import Command
from gemmamem.project.project import Project

SECONDS = 30

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "gemmamem", "version": __version__},
}


def try_out(name: str, command: Command, project: Project) -> str:
    """Return what was seen to work, or raise what went wrong and how to mend it."""
    arguments = {"hook": ["hook", name], "server": ["mcp"]}.get(command.kind, [])
    arguments += [SYNC_ONLY] if command.words[-1:] == [SYNC_ONLY] else []
    _refuse_other_programs(name, command, arguments, project)
    # The same words, but spelt so that no PATH or current folder can make them another program.
    command = command._replace(words=[*program(), *arguments])
    if command.kind == "server":
        return _server(command, project)
    if command.kind == "hook":
        return _hook(command.words, command.event, project)
    if command.kind == "git":
        return _merge_driver(command.words, project)
    if command.kind == "task":
        _run("The task", [*command.words, "watch", "--help"], project)
        return "the task's program starts"
    saved = ["--if-live", "--check", "--changed", os.devnull]
    _run("The command for a save", [*command.words, "refresh", *saved], project)
    return "the command for a save runs"


def _refuse_other_programs(
    name: str, command: Command, arguments: list[str], project: Project
) -> None:
    ours, *options = program()
    first, *rest = command.words or [""]
    where, fix = project.show(command.file), f"Run `gemmamem install {name}`."
    if not (found := which(first)):
        raise RefusedError(f"The program {first} has moved or is gone. {fix}")
    if real(found) != real(ours) or (options and first != ours):
        raise RefusedError(f"It starts {first}, not this gemmamem, so it was not tried. {fix}")
    if rest != [*options, *arguments]:
        line = shlex.join(command.words)
        raise RefusedError(f"{where} has a changed command, which was not tried: {line}. {fix}")


def _server(command: Command, project: Project) -> str:
    variables = {**os.environ, **dict(command.variables)}
    try:
        listing = list_tools([*command.words, "--trial"], project.folder, variables, SECONDS)
    except RefusedError as error:
        raise RefusedError(f"The MCP server does not start. {error}") from error
    return f"the MCP server lists {len(listing.tools)} tools in {listing.seconds:.1f} s"


def _hook(words: list[str], event: str, project: Project) -> str:
    event = event[:1].upper() + event[1:]  # Copilot CLI spells one event in its own way.
    told = {"hook_event_name": event, "cwd": str(project.folder), "session_id": "doctor"}
    told |= {"source": "startup", "prompt": "What do you remember?"}
    done = _run("The hook", words, project, json.dumps({**told, DRY_RUN: True}))
    try:
        reply = dict(json.loads(done.stdout))
    except (ValueError, TypeError):
        raise RefusedError("The hook's reply is not JSON, so the agent drops it.") from None
    if GAVE_UP in done.stderr:
        cause = str(reply.get("systemMessage") or done.stderr).strip().removeprefix("gemmamem: ")
        raise RefusedError(f"The hook fails: {cause}")
    return "the hooks answer"


def _merge_driver(words: list[str], project: Project) -> str:
    """Git's hook scripts hold the user's own commands too, so the driver stands in for them."""
    with tempfile.TemporaryDirectory() as folder:
        versions = [Path(folder, name) for name in ("base", "ours", "theirs")]
        for path in versions:
            path.touch()
        _run("The merge driver", [*words, "hook", "merge", *map(str, versions), "7"], project)
    return "the hooks are in place, the merge driver runs"


def _run(
    what: str, words: list[str], project: Project, stdin: str = ""
) -> "subprocess.CompletedProcess[str]":
    try:
        done = subprocess.run(
            words,
            cwd=project.folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise RefusedError(f"{what} gave no answer in {SECONDS} seconds.") from None
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
        raise RefusedError(f"{what} fails: {said or f'exit code {done.returncode}.'}")
    return done


class Listing(NamedTuple):
    tools: list[str]
    seconds: float  # From the program's start to the list.


def list_tools(
    words: Sequence[str], folder: Path, variables: Mapping[str, str], timeout: float = 30
) -> Listing:
    """Start the server, shake hands and end it. A failure is raised in the server's own words."""
    with tempfile.TemporaryFile() as errors:
        start, pipe = time.monotonic(), subprocess.PIPE
        with (
            suppress(BrokenPipeError, EOFError, ValueError, LookupError, TypeError),
            subprocess.Popen(
                words, cwd=folder, env=variables, stdin=pipe, stdout=pipe, stderr=errors
            ) as server,
        ):
            watchdog = threading.Timer(timeout, server.kill)
            watchdog.start()
            try:
                _ask(server, {"id": 1, "method": "initialize", "params": _HELLO})
                _send(server, {"method": "notifications/initialized"})
                tools = _ask(server, {"id": 2, "method": "tools/list"})["tools"]
                return Listing([tool["name"] for tool in tools], time.monotonic() - start)
            finally:
                watchdog.cancel()
                server.kill()
        if time.monotonic() - start >= timeout:
            raise RefusedError(f"It gave no answer in {timeout:g} seconds.")
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise RefusedError(said.removeprefix("Error: ") or "It does not answer as MCP asks.")


def _send(server: "subprocess.Popen[bytes]", message: dict[str, Any]) -> None:
    assert server.stdin
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    server.stdin.flush()


def _ask(server: "subprocess.Popen[bytes]", request: dict[str, Any]) -> Any:
    assert server.stdout
    _send(server, request)
    for message in map(json.loads, server.stdout):
        if "id" in message and message["id"] == request["id"]:
            return message["result"]
    raise EOFError
