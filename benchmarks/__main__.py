"""`python -m benchmarks [WORD…]` runs the benchmarks whose names hold one of the words."""

import compileall
import sys
from pathlib import Path

import gemmamem
from benchmarks import (
    commands,
    dense,
    importing,
    live_document,
    mcp_start,
    monorepo,
    page,
    peers,
    racing,
    serving,
    syncing,
    tidying,
    watching,
)
from benchmarks.harness import FLOOR, once, scene

compileall.compile_dir(Path(gemmamem.__file__).parent, quiet=1)  # As an installed copy is.
floor = sorted(once(FLOOR).seconds for _ in range(9))[4]
print(f'The floor, python -c "import click, markdown_it": {1000 * floor:.0f} ms\n')
for module in (
    commands,
    dense,
    importing,
    live_document,
    peers,
    mcp_start,
    watching,
    monorepo,
    tidying,
    syncing,
    racing,
    serving,
    page,
):
    for benchmark in module.BENCHMARKS:
        name = f"{module.__name__}.{benchmark.__name__}"
        if any(word in name for word in sys.argv[1:] or [""]):
            with scene() as root:
                benchmark(root)
