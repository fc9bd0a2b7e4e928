"""The `hook` command, which agents, git's hooks and git's merge driver call."""

from pathlib import Path

import click

from gemmamem.cli import output
from gemmamem.phrases import AGENTS


@click.command()
@click.argument("name")
@click.argument("arguments", nargs=-1)
def hook(name: str, arguments: tuple[str, ...]) -> None:
    """The entry that installed hooks call.

    \b
      gemmamem hook pre-commit
    """
    if name == "merge":
        _merge(arguments)
        return
    if name in AGENTS:
        from gemmamem.agents.hook import main
        from gemmamem.hosts.description import SYNC_ONLY

        main(name, extract=SYNC_ONLY not in arguments)
        return
    from gemmamem.integrations.git.hooks import HOOKS

    if name not in HOOKS:
        raise click.UsageError(f"No hook is called {name!r}. `gemmamem install` sets hooks up.")
    HOOKS[name](output.project(), arguments, output.note)


def _merge(arguments: tuple[str, ...]) -> None:
    from gemmamem.merging.driver import merge_driver

    if len(arguments) != 4 or not arguments[3].isdecimal():
        raise click.UsageError("The merge driver takes BASE OURS THEIRS MARKER-SIZE.")
    base, ours, theirs = map(Path, arguments[:3])
    if not merge_driver(base, ours, theirs, int(arguments[3])):
        raise click.exceptions.Exit(1)
