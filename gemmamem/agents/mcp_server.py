"""Serves the tools over stdio, for as long as a chat lasts."""

import gc
import os
import signal
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gemmamem import __version__
from gemmamem.agents import background
from gemmamem.agents.mcp_tools import INSTRUCTIONS, TOOLS, plan_tidy, project_is_unknown
from gemmamem.agents.project_variables import drop_project_variables
from gemmamem.errors import GemmamemError
from gemmamem.extras import needs
from gemmamem.hosts import gemini
from gemmamem.project.project import Project

with needs("mcp"):
    import anyio
    from anyio.abc import ObjectSendStream
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.server.stdio import stdio_server
    from mcp.shared.message import SessionMessage
    from mcp.types import JSONRPCRequest, Tool
    from pydantic import ValidationError


class _Server(MCPServer[None]):
    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            fields = {
                name: _brief(field) for name, field in tool.input_schema["properties"].items()
            }
            tool.input_schema = _brief(tool.input_schema) | {"properties": fields}
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        schemas = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        known = schemas.get(name, {})
        # Some hosts add arguments of their own, so only what looks like a slip is refused.
        for unknown in arguments.keys() - known.keys():
            if meant := get_close_matches(unknown, known.keys() - arguments.keys(), 1, 0.8):
                raise ToolError(f"{name} has no argument {unknown}; use {meant[0]}.")
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error.__cause__, ValidationError):
                raise ToolError(_wrong_argument(name, known, error.__cause__)) from None
            raise

    async def run_stdio_async(self) -> None:
        """Serve each `initialize` on a new connection.

        The SDK refuses one that follows `server/discover`. Copilot CLI sends just that when the
        first answer is late, and would go on without our tools.
        """
        server = self._lowlevel_server
        async with (
            stdio_server() as (incoming, outgoing),
            outgoing,
            anyio.create_task_group() as tasks,
        ):

            def connect() -> ObjectSendStream[SessionMessage | Exception]:
                send, receive = anyio.create_memory_object_stream[SessionMessage | Exception]()
                options = server.create_initialization_options()
                tasks.start_soon(server.run, receive, outgoing.clone(), options)
                return send

            connections = [connect()]
            async for item in incoming:
                message = item.message if isinstance(item, SessionMessage) else None
                if isinstance(message, JSONRPCRequest) and message.method == "initialize":
                    connections.append(connect())
                await connections[-1].send(item)
            for connection in connections:
                await connection.aclose()


def serve(folder: str | None = None, *, trial: bool = False) -> None:
    """Serve until the host disconnects. A `trial` is not a chat, so no sync follows it."""
    if folder is not None:
        _enter(folder)
    drop_project_variables(Path.cwd())
    server = _Server("gemmamem", instructions=INSTRUCTIONS, version=__version__, log_level="ERROR")
    for function, hints in TOOLS.items():
        server.add_tool(function, annotations=hints, structured_output=False)
    server.prompt("tidy", description="Find outdated and repeated memories")(plan_tidy)
    gc.freeze()  # The imported objects stay for good, and scanning them would delay the start.
    gc.enable()
    if trial:
        server.run()
        return
    signal.signal(signal.SIGTERM, _terminated)
    try:
        server.run()
    finally:
        _end_chat()


def _enter(folder: str) -> None:
    """Move to the folder that the host has named. Cursor may leave its placeholder unexpanded."""
    opened = os.environ.get("WORKSPACE_FOLDER_PATHS", "")
    for candidate in map(os.path.expanduser, (folder, opened, opened.partition(",")[0])):
        if os.path.isdir(candidate):
            os.chdir(candidate)
            return
    if not Project(Path.cwd(), lambda _: None).scannable:
        project_is_unknown.set()


def _brief(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop what pydantic adds and a model has no use for: titles, and null as a choice."""
    brief = {k: v for k, v in schema.items() if k not in ("title", "anyOf") and v is not None}
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    return brief | ({"anyOf": choices} if choices[1:] else next(iter(choices), {}))


def _wrong_argument(tool: str, schemas: dict[str, Any], error: ValidationError) -> str:
    """Say in one sentence what the first wrong argument must be."""
    problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] == "missing":
        return f"{tool} needs the argument {name}."
    return f"{name} must be {_described(schemas[name])}."


def _described(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_described, schema["anyOf"]))
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if schema["type"] == "integer":
        most = f"to {schema['maximum']}" if "maximum" in schema else "up"
        return f"a whole number from {schema['minimum']} {most}"
    return {"string": "text", "boolean": "true or false", "array": "a list of texts"}[
        schema["type"]
    ]


def _end_chat() -> None:
    """Start the sync that follows a chat, unless a hook does that.

    A host runs this server for as long as its chat, even if it has no hook for the end.
    """
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with suppress(GemmamemError, OSError):
        if not gemini.syncs_by_hook():
            background.sync(Project(Path.cwd(), lambda _: None))


def _terminated(number: int, _: object) -> None:
    _end_chat()
    signal.raise_signal(number)
