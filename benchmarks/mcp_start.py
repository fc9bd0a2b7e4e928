"""A host waits only so long for a server's tools, and then starts the chat without them."""

import os
import statistics
import sys
from pathlib import Path

from benchmarks.harness import FEW, PROGRAM, report
from gemmamem.integrations.doctor.trials import list_tools

BARE = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("bare", log_level="ERROR")

@server.tool()
def save_memory(fact: str) -> str:
    return fact

server.run()
"""


def tools_listed(root: Path) -> None:
    rounds = []
    for _ in range(FEW + 1):
        ours = list_tools([PROGRAM, "mcp"], root, os.environ)
        bare = list_tools([sys.executable, "-c", BARE], root, os.environ)
        assert "save_memory" in ours.tools and "save_memory" in bare.tools
        rounds.append((ours.seconds, bare.seconds))
    del rounds[0]  # It fills the caches.
    ratio = statistics.median(ours / bare for ours, bare in rounds)
    detail = f"{1000 * statistics.median(ours for ours, _ in rounds):.0f} ms"
    report("MCP server, until it lists its tools", ratio, "x the bare SDK", 1.15, detail)


BENCHMARKS = [tools_listed]
