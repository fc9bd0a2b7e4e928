"""The same work by two peers from npm. Neither has telemetry or an update check."""

import json
import os
import shutil
from pathlib import Path

from benchmarks import commands, samples
from benchmarks.harness import PROGRAM, SCALE, Command, call, compare

PROGRAMS = Path(__file__).parent / "node_modules" / ".bin"


def memory_server(root: Path, tool: str, arguments: dict) -> Command:
    """One call to the reference MCP memory server, from its start to its exit."""
    graph = root / "memory.jsonl"
    os.environ["MEMORY_FILE_PATH"] = str(graph)
    facts = samples.facts(500 * SCALE, 500 * SCALE)
    entities = (
        {"type": "entity", "name": f"m{n}", "entityType": "fact", "observations": [fact]}
        for n, fact in enumerate(facts)
    )
    stored = "\n".join(map(json.dumps, entities))
    client = {"name": "benchmark", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
    ]
    stdin = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    words = [str(PROGRAMS / "mcp-server-memory")]
    return Command(words, stdin, lambda: graph.write_text(stored), expect="entityType")


def ruler(rules: dict[Path, list[Path]], *options: str) -> Command:
    """Give each folder's files to ruler, and return the command that merges them."""
    for folder, files in rules.items():
        (folder / ".ruler").mkdir()
        for number, file in enumerate(files):
            shutil.copy(file, folder / ".ruler" / f"{number}.md")
    quiet = ["--agents", "agentsmd", "--no-gitignore", "--no-backup", "--no-mcp", "--local-only"]
    words = [str(PROGRAMS / "ruler"), "apply", *quiet, *options]
    return Command(words, expect="completed successfully")


def against_peers(root: Path) -> None:
    size = 500 * SCALE
    os.environ["GEMMAMEM_LIMIT"] = str(size)  # At any size, an add moves one to the archive.
    samples.history(10_000)
    ours = commands.adding(size)
    entity = {"name": "new", "entityType": "fact", "observations": [ours.words[-1]]}
    add = memory_server(root, "create_entities", {"entities": [entity]})
    compare(f"add to {size:,}", ours, 0.55 if SCALE == 1 else None, [add], "server-memory")
    samples.global_file(size)
    search = memory_server(root, "search_nodes", {"query": samples.facts(size, size)[7][:12]})
    compare(f"recall among {size:,}", commands.searching(), 0.4, [search], "server-memory")
    compare("the same with no cache", commands.cold(commands.searching()), None, [search], "that")
    samples.global_file(0)
    merge = ruler({root: samples.packages(root, 20 * SCALE)})
    live = Path(call(PROGRAM, "refresh"))

    def remove_results() -> None:
        live.unlink()
        (root / "AGENTS.md").unlink(missing_ok=True)  # Or we would merge ruler's result too.

    refresh = Command([PROGRAM, "refresh"], before=remove_results)
    compare(f"merge {20 * SCALE} files", refresh, 0.4, [merge], "ruler")
    compare("the same with no cache", commands.cold(refresh), None, [merge], "ruler")


BENCHMARKS = [against_peers]
