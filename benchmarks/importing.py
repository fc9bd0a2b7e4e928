"""Imports near the limits. Each takes at most 10 seconds and 500 MiB."""

import json
import shutil
from pathlib import Path

from benchmarks import samples
from benchmarks.harness import PROGRAM, Command, timed
from gemmamem import limits


def _importing(file: Path, count: int) -> Command:
    def start_over() -> None:
        shutil.rmtree(Path.home() / ".gemini", ignore_errors=True)

    return Command([PROGRAM, "import", str(file)], before=start_over, expect=f"{count:,}")


def large(root: Path) -> None:
    lines = limits.IMPORT_LINES - 1000
    markdown = samples.memory_file(root.with_name("notes.md"), lines)
    timed(f"import {lines:,} lines of Markdown", _importing(markdown, lines), 10, rounds=3)
    entries = limits.IMPORT_ENTRIES
    records = [{"fact": fact, "date": "2026-03-01 15:45"} for fact in samples.facts(entries)]
    (file := root.with_name("memory.json")).write_text(json.dumps(records))
    timed(f"import {entries:,} JSON entries", _importing(file, entries), 10, rounds=3)


BENCHMARKS = [large]
