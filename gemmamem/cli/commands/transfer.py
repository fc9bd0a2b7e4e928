"""The `import` and `export` commands."""

from typing import Any

import click

from gemmamem.cli import options, output
from gemmamem.phrases import count, full_text

TOOLS = ("claude", "codex", "qwen", "cursor", "copilot", "serena")


@click.command("import")
@click.argument("file", metavar="[PATH]", type=click.Path(), required=False)
@click.option(
    "--from",
    "from_",
    type=click.Choice(TOOLS, case_sensitive=False),
    metavar="TOOL",
    help=f"Find the memories of one of: {', '.join(TOOLS)}.",
)
@click.option("--untracked", is_flag=True, help="Of many files, pass over those that git tracks.")
@options.routing
@options.on_demand
@click.option("--prose", is_flag=True, help="Take the paragraphs beside bullets too.")
@click.option("--again", is_flag=True, help="Also what was imported once, and taken out since.")
@click.option("--dry-run", is_flag=True, help="Show each memory and its file, and write nothing.")
@options.allow_secret
@options.as_json
def import_(file: str | None, untracked: bool, as_json: bool, **chosen: Any) -> None:
    """Bring in another tool's memories, a file or a folder.

    A file is an export, Gemma CLI's or the MCP memory server's JSON, Markdown or plain text. An
    export goes back to its scopes, and a tool's memories to private and global, unless an option
    says where. Importing twice adds nothing.

    \b
      gemmamem import --from claude --dry-run
      gemmamem import ~/backup.json
      gemmamem import rules.md --prose --dry-run
      gemmamem import MEMORY.md --scope private --on-demand
    """
    if (file is None) == (chosen["from_"] is None):
        raise click.UsageError("Give either PATH or --from TOOL.")
    options.check_routing(chosen)
    space = output.workspace()
    result = space.import_(file, tracked=not untracked, **chosen)
    if as_json:
        output.as_json(result)
        return
    if not chosen["prose"] and any(
        part.kind == "prose" and not part.file for part in result.left_out
    ):
        output.note("To take the prose too, use --prose.")
    name = output.namer(space)
    for memory in result.memories:
        output.result(f"{name(memory.file)}\t{full_text(memory)}")
    imported, went, adds = ("Imported", "went", "adds")
    if chosen["dry_run"]:
        imported, went, adds = ("Would import", "would go", "would add")
    files = ", ".join(map(name, result.files))
    into = f" into {files}" if files else ""
    known = f"; {result.duplicates:,} already known" if result.duplicates else ""
    output.result(f"{imported} {count(result.added, 'memory')}{into}{known}")
    if result.imported_before:
        output.result(
            f"Left out {count(result.imported_before, 'memory')} imported earlier and since "
            "removed, moved or reworded; --again imports those too"
        )
    if result.archived:
        output.result(
            f"{count(result.archived, 'memory')} {went} to the archive, which recall searches"
        )
    output.result(f"This {adds} about {count(max(result.tokens, 0), 'token')} to each request")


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
