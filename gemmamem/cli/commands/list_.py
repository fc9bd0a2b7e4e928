from typing import Any

import click

from gemmamem.cli import options, output


@click.command("list")
@options.whole_tree
@options.scope_filter
@options.as_json
def list_(as_json: bool, **filters: Any) -> None:
    """List the memories that apply here.

    \b
      gemmamem list
      gemmamem list --all --scope directory --json
    """
    space = output.workspace()
    memories = space.memories(**filters)
    name = output.namer(space)
    if as_json:
        output.as_json(memories)
    else:
        output.painted([output.paint(f"{m.id}\t{name(m.file)}\t{m.text}") for m in memories])
