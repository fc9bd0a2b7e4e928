"""Asks an MCP server for its tools, as a host does. It works without the `mcp` extra."""

import json
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem import __version__
from gemmamem.errors import RefusedError

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "gemmamem", "version": __version__},
}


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
