from typing import Any

import click

from gemmamem.cli import options, output
from gemmamem.phrases import full_text


@click.command()
@options.ids
@options.in_file
@options.everywhere
@click.option("--extra-copies", is_flag=True, help="Only those that repeat one in the same file.")
@options.user
@options.folder
@options.as_json
def remove(ids: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Take memories out; undo brings them back (also: rm).

    \b
      gemmamem remove 3fa2 91bc
    """
    space = output.workspace()
    removed, name = space.remove(*ids, **chosen), output.namer(space)
    if as_json:
        output.as_json(removed)
        return
    for memory in removed:
        output.result(f"Removed {memory.id} from {name(memory.file)}: {full_text(memory)}")
    if not removed:
        output.note("There is no extra copy.")
    output.offer_undo()
