"""The `recall` command."""

from typing import Any

import click

from gemmamem.cli import layout, options, output
from gemmamem.phrases import count


@click.command(cls=options.TextCommand)
@click.argument("query", nargs=-1)
@click.option("--limit", type=click.IntRange(min=1), help="At most this many; 10 with a query.")
@click.option("--budget", type=click.IntRange(min=0), metavar="TOKENS", help="At most this long.")
@options.whole_tree
@options.user
@options.as_json
def recall(query: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Search the memories, or show them all by category (also: search).

    A search includes the archives. A pipe gets a block that is ready for a prompt.

    \b
      gemmamem recall when do we deploy
      gemmamem recall --budget 500 | llm "What do you know about me?"
    """
    space, asked = output.workspace(), " ".join(query).strip()
    found = space.memory_context(asked, **chosen)
    output.warn_if_committable(lambda: (memory.scope for memory in found.memories))
    if not as_json and not output.on_terminal():
        output.result(found.context, end="")
        return
    if as_json:
        output.as_json(found.memories)
    elif found.memories:
        name = output.namer(space)
        output.painted(layout.table(found.memories, name) if asked else layout.box(found.memories))
    elif not found.left_out:
        said = "No memory matches." if asked else "No memories yet."
        output.note(said + options.hint_at_tree(chosen))
    if found.left_out:
        output.note(f"{count(found.left_out, 'memory')} left out.")
