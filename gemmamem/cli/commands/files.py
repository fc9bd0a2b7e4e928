"""The `files` command, which draws the memory files as a tree."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from gemmamem.cli import options, output
from gemmamem.model.reports import MemoryFile
from gemmamem.phrases import count
from gemmamem.project.project import short_name


@click.command()
@click.argument("path", required=False, type=click.Path())
@options.whole_tree
@options.as_json
def files(path: str | None, all: bool, as_json: bool) -> None:
    """Show the memory files that apply, and what they cost.

    \b
      gemmamem files
      gemmamem files packages/api/server.py
      gemmamem files --all
    """
    space = output.workspace()
    found = space.files(path, all=all)
    if as_json:
        output.as_json(found)
    elif not found:
        output.note("No memory files yet. `gemmamem add TEXT` makes the first.")
    else:
        rows = list(_tree(found, space.root))
        width = max(len(label) for label, _ in rows)
        lines = [output.paint(label.ljust(width)) + _figures([file]) for label, file in rows]
        output.painted([*lines, "", "Total".ljust(width) + _figures(found, "")])


def _tree(found: list[MemoryFile], root: Path) -> Iterator[tuple[str, MemoryFile]]:
    """Yield each file with its label, nesting a directory file under the nearest above it."""
    for nested, group in groupby(found, lambda file: file.scope == "directory"):
        members = list(group)
        if nested:
            yield from _branches(members, root, "")
        else:
            yield from ((short_name(file.path, root), file) for file in members)


def _branches(found: list[MemoryFile], base: Path, indent: str) -> Iterator[tuple[str, MemoryFile]]:
    tee, corner, bar = ("├── ", "└── ", "│   ") if output.on_terminal() else ("  ", "  ", "  ")
    rest = found
    while rest:
        file, folder = rest[0], rest[0].path.parent
        below = [other for other in rest if folder in other.path.parent.parents]
        rest = [other for other in rest[1:] if other not in below]
        yield indent + (tee if rest else corner) + short_name(file.path, base), file
        yield from _branches(below, base, indent + (bar if rest else " " * len(bar)))


def _figures(found: list[MemoryFile], scope: str | None = None) -> str:
    memories = count(sum(file.memories for file in found), "memory")
    tokens = f"~{sum(file.tokens for file in found):,} tokens"
    if scope is None and found[0].owner:
        memories = f"rules of {found[0].owner}"
    scope = found[0].scope if scope is None else scope
    return output.paint(f"  {scope:9}  {memories:>13}  {tokens:>14}", dim=True)
