"""The `move`, `archive` and `restore` commands."""

from typing import Any

import click

from gemmamem.cli import options, output
from gemmamem.model.reports import MoveResult
from gemmamem.workspace import Workspace


@click.command()
@options.ids
@options.routing
@options.in_file
@options.folder
@options.as_json
def move(ids: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Move memories to another file.

    --user alone is the destination; beside another option it is where they come from.

    \b
      gemmamem move 3fa2 --scope project
      gemmamem move 3fa2 91bc --for packages/api --create
    """
    if not options.check_routing(chosen | {"user": None}) and chosen["user"] is None:
        raise click.UsageError("Say where to, with --scope, --for, --target or --user.")
    space = output.workspace()
    results = space.move(*ids, **chosen)
    _report(space, "Moved", results, as_json)
    if chosen["for_"] and not chosen["create"] and all(r.before == r.memory for r in results):
        output.note("That is the nearest memory file. To make one in that folder, add --create.")


@click.command()
@options.ids
@options.in_file
@options.user
@options.folder
@options.as_json
def archive(ids: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Put memories where they cost no tokens, but can be recalled.

    \b
      gemmamem archive 3fa2 91bc
    """
    space = output.workspace()
    _report(space, "Archived", space.archive(*ids, **chosen), as_json)


@click.command()
@options.ids
@options.in_file
@options.user
@options.as_json
def restore(ids: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Bring memories back from the archive.

    \b
      gemmamem list --archived
      gemmamem restore 3fa2
    """
    space = output.workspace()
    _report(space, "Restored", space.restore(*ids, **chosen), as_json)


def _report(space: Workspace, verb: str, results: list[MoveResult], as_json: bool) -> None:
    name = output.namer(space)
    if as_json:
        output.as_json(results)
        return
    for result in results:
        old, new = result.before, result.memory
        if (old.file, old.archived) == (new.file, new.archived):
            output.result(f"{new.id} is already in {name(new.file)}")
        else:
            way = f" from {name(old.file)} to {name(new.file)}" if old.file != new.file else ""
            output.result(f"{verb} {new.id}{way}")
        output.evictions(result.evicted, name)
