"""The `history` and `undo` commands."""

from typing import Any

import click

from gemmamem.cli import changes, completion, options, output
from gemmamem.errors import RefusedError


@click.command()
@click.argument("id", required=False, shell_complete=completion.ids)
@click.option("--actor", help="Such as cli, outside, agent or agent:claude-code.")
@click.option("--since", metavar="DATE|AGE", help="Such as 2026-03-01, 12h, 7d or 2w.")
@click.option(
    "--limit", type=click.IntRange(min=0), default=20, help="How many; 20 by default, and 0 is all."
)
@options.as_json
def history(id: str | None, as_json: bool, **filters: Any) -> None:
    """Show who changed which memories, newest first.

    With ID, only the changes of that memory and its earlier wordings.

    \b
      gemmamem history
      gemmamem history --actor agent --since 7d
      gemmamem history 3fa2
    """
    space = output.workspace()
    found, name = space.history(id, **filters), output.namer(space)
    output.warn_if_committable(lambda: (m.scope for c in found for m in (*c.removed, *c.added)))
    if as_json:
        output.as_json(found)
    elif not found:
        output.note("No change is on record.")
    else:
        entries = (
            [output.paint(changes.heading(change), bold=True), *changes.body(change, name)]
            for change in found
        )
        output.painted(["\n\n".join(map("\n".join, entries))])


@click.command()
@click.argument("change", required=False, type=click.IntRange(min=1))
@click.option("--dry-run", is_flag=True, help="Show what would go and come, and write nothing.")
@options.as_json
def undo(change: int | None, dry_run: bool, as_json: bool) -> None:
    """Reverse a change: the newest, or one that history lists.

    Later changes and your own edits stay. To take an undo back, undo it by its number.

    \b
      gemmamem undo
      gemmamem undo 12 --dry-run
    """
    space = output.workspace()
    try:
        done = space.undo(change, dry_run=dry_run)
    except RefusedError as error:  # It may name the changes to pick from.
        name = output.namer(space)
        for other in error.facts.get("changes", ()):
            lines = [changes.heading(other), *changes.body(other, name, most=3)]
            error.framed("", "\n" + click.unstyle("\n".join(lines)))
        raise
    if as_json:
        output.as_json(done)
        return
    if dry_run:
        output.result(f"Would undo change {done.undoes}")
    else:
        output.result(f"Undid change {done.undoes}, as change {done.change}")
    output.painted(changes.body(done, output.namer(space), most=None))
