import click

from gemmamem.cli import options, output


@click.command()
@click.argument("path", required=False, type=click.Path())
@options.whole_tree
@click.option(
    "--budget",
    type=click.IntRange(min=0),
    metavar="TOKENS",
    help="Drop memories to fit: the most distant file's oldest first.",
)
@click.option(
    "--format",
    type=click.Choice(["markdown", "gemini", "json"], case_sensitive=False),
    default="markdown",
    help="gemini is exactly what Gemini CLI would load.",
)
def context(path: str | None, all: bool, budget: int | None, format: str) -> None:
    """Print the files that apply, merged into one document.

    \b
      gemmamem context
      gemmamem context packages/api --budget 2000
      gemmamem context --format gemini
    """
    space = output.workspace()
    text = space.context(path, all=all, budget=budget, format=format)
    output.warn_if_committable(lambda: (file.scope for file in space.files(path)))
    output.result(text, end="\n" if format == "gemini" and output.on_terminal() else "")
