"""How soon the MCP server lists its tools. A host waits only so long for them."""

import os
import statistics
import sys
import time
from pathlib import Path

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client

from benchmarks.harness import FEW, PROGRAM, report

BARE = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("bare", log_level="ERROR")

@server.tool()
def save_memory(fact: str) -> str:
    return fact

server.run()
"""


async def _seconds_to_list(command: str, *arguments: str) -> float:
    server = StdioServerParameters(command=command, args=list(arguments), env=dict(os.environ))
    start = time.perf_counter()
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = (await session.list_tools()).tools
        seconds = time.perf_counter() - start
    assert "save_memory" in [tool.name for tool in tools]
    return seconds


def tools_listed(root: Path) -> None:
    times, ratios = [], []
    for _ in range(FEW + 1):
        ours = anyio.run(_seconds_to_list, PROGRAM, "mcp")
        bare = anyio.run(_seconds_to_list, sys.executable, "-c", BARE)
        times.append(ours)
        ratios.append(ours / bare)
    del times[0], ratios[0]  # The first round fills the caches.
    ratio, detail = statistics.median(ratios), f"{1000 * statistics.median(times):.0f} ms"
    report("MCP server, until it lists its tools", ratio, "x the bare SDK", 1.15, detail)


BENCHMARKS = [tools_listed]
