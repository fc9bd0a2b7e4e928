"""The `list` command."""

from typing import Any

import click

from gemmamem.cli import options, output
from gemmamem.cli.layout import table
from gemmamem.phrases import full_text


@click.command("list")
@options.whole_tree
@options.scope_filter
@options.user
@options.category("Only this category.")
@click.option(
    "--source",
    type=click.Choice(["explicit", "automatic"], case_sensitive=False),
    help="Only those that someone saved, or only the automatic ones.",
)
@click.option("--archived", is_flag=True, help="The archived memories instead.")
@click.option(
    "--older-than", metavar="AGE", help="Only those saved before a date, or 90d or 6m ago."
)
@options.as_json
def list_(as_json: bool, **filters: Any) -> None:
    """List the memories that apply here, with their ids.

    A pipe gets a line for each, with tabs between id, source, category, date, file and text.

    \b
      gemmamem list
      gemmamem list --all --category preference --json
    """
    space = output.workspace()
    memories = space.memories(**filters)
    output.warn_if_committable(lambda: (memory.scope for memory in memories))
    name = output.namer(space)
    if as_json:
        output.as_json(memories)
    elif not memories:
        filtered = any(
            filters[key] for key in ("scope", "category", "source", "archived", "older_than")
        )
        said = "No memory matches." if filtered else "No memories yet; `gemmamem add` saves one."
        output.note(said + options.hint_at_tree(filters))
    elif output.on_terminal():
        output.painted(table(memories, name))
    else:
        rows = (
            [m.id, m.source, m.category, m.created, name(m.file), full_text(m)] for m in memories
        )
        output.painted(["\t".join(output.harmless(cell or "-") for cell in row) for row in rows])
