"""The `install` and `uninstall` commands."""

from typing import Any

import click

from gemmamem.cli import output
from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.hosts import HOSTS
from gemmamem.integrations import registry
from gemmamem.integrations.installed_commands import notes_after_removal
from gemmamem.integrations.steps import Action, Options

_INTEGRATION = click.Choice(list(registry.PURPOSES), case_sensitive=False)
_EXTRACTING_HOSTS = [name for name, host in HOSTS.items() if host.hooks.extracts]
_dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")


@click.command()
@click.argument("names", nargs=-1, type=_INTEGRATION, metavar="[NAME]...")
@click.option(
    "--snapshot",
    "snapshots",
    multiple=True,
    metavar="PATH",
    help="git: keep this tracked document fresh, such as AGENTS.md.",
)
@click.option("--allow", is_flag=True, help="gemini: let it read and save memories without asking.")
@click.option(
    "--extract",
    is_flag=True,
    help=f"{', '.join(_EXTRACTING_HOSTS)}: extract memories as a chat ends.",
)
@_dry_run
def install(names: tuple[str, ...], dry_run: bool, **chosen: Any) -> None:
    """Set gemmamem up in git, an editor or an agent.

    With no NAME, list every integration and its state.

    \b
      gemmamem install git --snapshot AGENTS.md
      gemmamem install gemini --allow
      gemmamem install neovim --dry-run
    """
    options, project = Options(**chosen), output.project()
    if options.snapshots and "git" not in names:
        raise click.UsageError("--snapshot goes with `install git`.")
    if options.allow and "gemini" not in names:
        raise click.UsageError("--allow goes with `install gemini`.")
    if options.extract and not set(_EXTRACTING_HOSTS) & set(names):
        commands = " or ".join(f"`install {name}`" for name in _EXTRACTING_HOSTS)
        raise click.UsageError(f"--extract goes with {commands}.")
    if not names:
        for name, purpose in registry.PURPOSES.items():
            output.result(f"{name:10}{registry.state(name, project):18}{purpose}")
    try:
        plans = {name: registry.installation(name, project, options) for name in names}
    except GemmamemError as error:
        raise RefusedError(f"{error}\nNothing was installed.") from error
    for name, actions in plans.items():
        _carry_out(actions, dry_run, f"{name} is already installed")
        for note in registry.notes(name, project, options) if actions or any(options) else ():
            output.note(note)


@click.command()
@click.argument("names", nargs=-1, type=_INTEGRATION, metavar="[NAME]...")
@click.option("--all", is_flag=True, help="Every agent and editor, and git in every known clone.")
@_dry_run
def uninstall(names: tuple[str, ...], all: bool, dry_run: bool) -> None:
    """Undo `install`. Your memories stay.

    \b
      gemmamem uninstall git vim
      gemmamem uninstall --all --dry-run
    """
    if all == bool(names):
        raise click.UsageError("Give either NAME or --all.")
    here, failures = output.project(), []
    wanted = [(name, here) for name in names]
    if all and not (wanted := registry.installed(here, output.workspace().known_projects())):
        output.result("Nothing is installed")
    for name, project in wanted:
        try:
            actions = registry.removal(name, project)
            if all and not actions:  # It went with that of another work tree.
                continue
            if project.root != here.root:
                output.result(f"In {project.root}:")
            _carry_out(actions, dry_run, f"{name} is not installed")
            for note in () if dry_run else notes_after_removal(name, project):
                output.note(note)
        except GemmamemError as error:
            failures.append(f"{name} was not uninstalled: {error}")
    if failures:
        raise RefusedError("\n".join(failures))


def _carry_out(actions: list[Action], dry_run: bool, otherwise: str) -> None:
    for action in actions:
        if dry_run:
            output.result(action.diff, end="")
        else:
            action.run()
            output.result(action.summary)
    if not actions:
        output.result(otherwise)
