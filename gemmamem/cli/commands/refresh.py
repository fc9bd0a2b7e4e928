from typing import Any

import click

from gemmamem.cli import options, output


@click.command()
@options.live_output
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if it is stale.")
@click.option(
    "--changed", type=click.Path(), metavar="FILE", help="Do nothing if FILE plays no part."
)
@click.option("--if-live", is_flag=True, help="Do nothing if there is no live document yet.")
def refresh(**chosen: Any) -> None:
    """Write the live document, and print its path.

    It merges the whole project with your global and private memories, and is kept out of git.

    \b
      aider --read "$(gemmamem refresh)"
      gemmamem refresh --if-live --changed GEMINI.md
    """
    if path := output.workspace().refresh(**chosen):
        output.result(str(path))
