"""Fails if two modules import each other, or one imports ours inside a function unlisted."""

import ast
import sys
from pathlib import Path

import grimp

#: The modules that may import ours inside a function. Start-up is most of a command's time.
LAZY = {
    # Entry points, which load only what the call needs.
    "__main__",
    "workspace",
    "agents.hook",
    "cli.commands.hook",
    # What they load needs an optional package.
    "cli.commands.servers",
    "extraction.extracting",
    "recall.relevance",
    "recall.search",
    "stores.access",
    # A frequent call would be over 10% slower with what only a rare one needs.
    "agents.after_tool",
    "agents.host_reading",
    "agents.prompt",
    "agents.reminders",
    "cli.commands.context",
    "cli.commands.sync",
    "memories.after_write",
    "project.files",
    "stores.files",
    "sync.local_files",
    "sync.run",
    "sync.slots",
}


def imports_lazily(path):
    functions = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return any(
        isinstance(node, ast.Import | ast.ImportFrom) and "gemmamem" in ast.unparse(node)
        for function in functions
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        for node in ast.walk(function)
    )


def problems():
    paths = filter(imports_lazily, Path("gemmamem").rglob("*.py"))
    lazy = {".".join(path.with_suffix("").parts[1:]) for path in paths}
    for name in sorted(lazy - LAZY):
        yield f"{name} imports one of our modules inside a function."
    for name in sorted(LAZY - lazy):
        yield f"{name} is listed as lazy, and is not."
    graph = grimp.build_graph("gemmamem", cache_dir=None)
    for module in sorted(graph.modules):
        for other in graph.find_modules_directly_imported_by(module):
            if module < other and graph.direct_import_exists(importer=other, imported=module):
                yield f"{module} and {other} import each other."


sys.exit("\n".join(problems()) or None)
