"""Runs an installed command as its host would, but so that it changes nothing.

Only this very program is ever started, and never through a shell. A repository may bring a git
config or a task that names any program, and another release may not know of dry runs.
"""

import json
import logging
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from shutil import which
from typing import TYPE_CHECKING, NamedTuple, TextIO, cast

from gemmamem.agents.hook import DRY_RUN, GAVE_UP
from gemmamem.disk.paths import real
from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.extras import needs
from gemmamem.hosts import HOSTS
from gemmamem.hosts.description import SUBAGENT, SYNC_ONLY
from gemmamem.integrations.command_lines import command_and_arguments, program
from gemmamem.integrations.installed_commands import Command
from gemmamem.project.project import Project

if TYPE_CHECKING:
    from mcp import StdioServerParameters

SECONDS = 30
#: Less, since the SDK takes up to 5 seconds to end a server that hangs.
_SERVER_SECONDS = SECONDS - 5
_NOT_MCP = "It does not answer as MCP asks."


class ToolListing(NamedTuple):
    """What an MCP server listed, and how long after its start."""

    tools: list[str]
    seconds: float


def try_command(name: str, command: Command, project: Project) -> str:
    """Run a command, and return what worked. Raise what went wrong, with its fix."""
    arguments = ["hook", name] if command.kind == "hook" else []
    if command.kind == "server":
        arguments = command_and_arguments(HOSTS[name].server.entry(["gemmamem", "mcp"]))[1:]
    arguments += [SYNC_ONLY] if command.words[-1:] == [SYNC_ONLY] else []
    _refuse_other_programs(name, command, arguments, project)
    # The same words, but spelt so that no PATH or current folder can make them another program.
    command = command._replace(words=[*program(), *arguments])
    if command.kind == "server":
        return _try_server(command, project)
    if command.kind == "hook":
        return _try_hook(command.words, command.event, project)
    if command.kind == "git":
        return _try_merge_driver(command.words, project)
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


def _try_server(command: Command, project: Project) -> str:
    variables = {**os.environ, **dict(command.variables)}
    words = [*command.words, "--trial"]
    try:
        listing = list_tools(words, project.folder, variables, _SERVER_SECONDS)
    except GemmamemError as error:
        raise RefusedError(f"The MCP server does not start. {error}") from error
    return f"the MCP server lists {len(listing.tools)} tools in {listing.seconds:.1f} s"


def _try_hook(words: list[str], event: str, project: Project) -> str:
    event = SUBAGENT if event == "subagentStart" else event  # Copilot CLI sends that one nameless.
    told: dict[str, object] = {
        "hook_event_name": event,
        "cwd": str(project.folder),
        "session_id": "doctor",
    }
    told |= {"source": "startup", "prompt": "What do you remember?"}
    told |= {"tool_name": "Bash", "tool_input": {"command": "git status"}}
    done = _run("The hook", words, project, json.dumps({**told, DRY_RUN: True}))
    try:
        reply = dict(json.loads(done.stdout.strip().rpartition("\n")[2]))
    except (ValueError, TypeError):
        raise RefusedError("The hook's reply is not JSON, so the agent drops it.") from None
    if GAVE_UP in done.stderr:
        cause = str(reply.get("systemMessage") or done.stderr).strip().removeprefix("gemmamem: ")
        raise RefusedError(f"The hook fails: {cause}")
    return "the hooks answer"


def _try_merge_driver(words: list[str], project: Project) -> str:
    """Run the merge driver, and not the hook scripts, which hold the user's own commands too."""
    with tempfile.TemporaryDirectory() as folder:
        versions = [Path(folder, name) for name in ("base", "ours", "theirs")]
        for path in versions:
            path.touch()
        arguments = [*map(str, versions), "7"]  # The last is git's usual size of conflict markers.
        _run("The merge driver", [*words, "hook", "merge", *arguments], project)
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
        cause = _last_error(done.stderr) or f"exit code {done.returncode}."
        raise RefusedError(f"{what} fails: {cause}")
    return done


def list_tools(
    words: Sequence[str], folder: Path, variables: Mapping[str, str], timeout: float
) -> ToolListing:
    """Start an MCP server, ask for its tools and end it. A failure is raised in its own words."""
    with needs("mcp"):
        import anyio
        from mcp import StdioServerParameters

    for name in ("mcp.client", "client"):  # The SDK logs a traceback for each bad message.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    server = StdioServerParameters(
        command=words[0], args=list(words[1:]), env=dict(variables), cwd=folder
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        with suppress(ValueError):  # The entry has a variable that no process can be given.
            if listing := anyio.run(_ask_for_tools, server, cast(TextIO, stderr), timeout):
                return listing
        stderr.seek(0)
        raise RefusedError(_last_error(stderr.read()) or _NOT_MCP)


async def _ask_for_tools(
    server: "StdioServerParameters", stderr: TextIO, timeout: float
) -> ToolListing | None:
    """Return the server's tools, or None if it exits or refuses."""
    import anyio
    from mcp import ClientSession, MCPError, stdio_client

    start, listing = time.monotonic(), None
    waiting = anyio.move_on_after(timeout)
    got_garbage = False

    async def stop_at_garbage(message: object) -> None:
        nonlocal got_garbage
        if isinstance(message, Exception):  # The SDK itself would skip the line, and wait on.
            got_garbage = True
            waiting.cancel()

    async with (
        stdio_client(server, stderr) as (incoming, outgoing),
        ClientSession(incoming, outgoing, message_handler=stop_at_garbage) as session,
    ):
        # An error that left these two blocks would come out wrapped in exception groups.
        with waiting, suppress(MCPError, ValueError, RuntimeError):
            await session.initialize()
            tools = (await session.list_tools()).tools
            listing = ToolListing([tool.name for tool in tools], time.monotonic() - start)
    if got_garbage:
        raise RefusedError(_NOT_MCP)
    if waiting.cancelled_caught:
        raise RefusedError(f"It gave no answer in {timeout:g} seconds.")
    return listing


def _last_error(stderr: str) -> str:
    return stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
