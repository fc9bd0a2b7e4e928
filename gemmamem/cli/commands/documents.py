"""The commands that write merged documents: `refresh`, `watch` and `snapshot`."""

import gc
import signal
from pathlib import Path
from typing import Any

import click

from gemmamem.cli import options, output
from gemmamem.cli.output import note, result, workspace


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


@click.command()
@options.live_output
@click.option(
    "--poll", is_flag=True, help="Look for changes by the clock, as a network disk needs."
)
def watch(output: str | None, poll: bool) -> None:
    """Keep the live document fresh until interrupted.

    \b
      gemmamem watch
      gemmamem watch --output .gemini/CONTEXT.md
    """
    gc.set_threshold(100_000)  # An update makes a few objects a file, and frees them as it ends.
    gc.enable()
    space = workspace()
    watcher = space.watcher(Path(output).absolute() if output else None, poll=poll, tell=note)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: watcher.stop())

    def ready(path: Path) -> None:
        result(str(path))
        note(f"Watching {space.root}. Press Ctrl-C to stop.")

    watcher.run(ready)


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if one is stale.")
@click.option("--staged", is_flag=True, help="Build from what is staged, and stage the result.")
def snapshot(check: bool, staged: bool) -> None:
    """Write the team's tracked documents, such as AGENTS.md.

    A snapshot is for agents that do not read GEMINI.md. It holds nothing global, private or
    git-ignored, and text around its generated part is kept.

    \b
      gemmamem install git --snapshot AGENTS.md
      gemmamem snapshot --check
    """
    space = output.workspace()
    name = output.namer(space)
    for done in space.snapshot(check=check, staged=staged):
        shown = name(done.path)
        output.result(f"Wrote {shown}" if done.changed else f"{shown} is up to date")
