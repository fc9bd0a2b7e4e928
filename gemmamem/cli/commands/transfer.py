from typing import Any

import click

from gemmamem.cli import options, output
from gemmamem.text.wording import count


@click.command("import")
@click.argument("file", type=click.Path())
@options.routing
@options.on_demand
@options.allow_secret
@options.as_json
def import_(file: str, as_json: bool, **chosen: Any) -> None:
    """Bring in an export, Gemma CLI's memory.json, or Markdown bullets.

    Our own JSON goes back to the scopes that it came from, unless an option says where. A bad
    entry stops the whole import, and importing twice adds nothing.

    \b
      gemmamem import ~/backup.json
      gemmamem import MEMORY.md --scope private --on-demand
    """
    options.check_routing(chosen)
    space = output.workspace()
    result = space.import_(file, **chosen)
    if as_json:
        output.as_json(result)
        return
    files = ", ".join(map(output.namer(space), result.files))
    into = f" into {files}" if files else ""
    known = f"; {result.duplicates:,} already known" if result.duplicates else ""
    output.result(f"Imported {count(result.added, 'memory')}{into}{known}")
    if result.archived:
        output.result(
            f"{count(result.archived, 'memory')} went to the archive, which recall searches"
        )
    output.result(f"This adds about {count(max(result.tokens, 0), 'token')} to each request")


@click.command()
@click.option(
    "--format",
    type=click.Choice(["json", "gemma"], case_sensitive=False),
    default="json",
    help="gemma is Gemma CLI's memory.json, which has no scopes or pins.",
)
@options.scope_filter
@options.user
def export(**chosen: Any) -> None:
    """Print all memories as JSON, archived ones too.

    \b
      gemmamem export > ~/backup.json
      gemmamem export --scope global --format gemma > ~/memory.json
    """
    space = output.workspace()
    output.as_json(space.export(**chosen), indent=2)
    output.warn_if_committable(
        lambda: (m["scope"] for m in space.export(**chosen | {"format": "json"})["memories"])
    )
