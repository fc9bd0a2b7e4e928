import gc
import signal
from pathlib import Path

import click

from gemmamem.cli import options
from gemmamem.cli.output import note, result, warn
from gemmamem.project.project import Project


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
    from gemmamem.context.watch import Watcher

    gc.set_threshold(100_000)  # An update makes a few objects a file, and frees them as it ends.
    gc.enable()
    project = Project(Path.cwd(), warn)
    watcher = Watcher(project, Path(output).absolute() if output else None, poll, note)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: watcher.stop())

    def ready(path: Path) -> None:
        result(str(path))
        note(f"Watching {project.root}. Press Ctrl-C to stop.")

    watcher.run(ready)
