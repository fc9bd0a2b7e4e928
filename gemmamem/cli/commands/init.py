"""The `init` command."""

import click

from gemmamem.cli import output
from gemmamem.cli.output import Namer
from gemmamem.integrations import setup
from gemmamem.phrases import count, full_text

_TO_TRY = """
Now try:
  gemmamem add Prefers short answers   Save a memory, or ask your agent to remember it
  gemmamem list                        See what is remembered here
  gemmamem doctor                      Check that each agent really gets it"""


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Show the plan with each memory, and change nothing.")
def init(yes: bool, dry_run: bool) -> None:
    """Set up your agents and git, and bring your memories over.

    It shows its plan and asks first. It changes no file that git tracks, and imports none.

    \b
      gemmamem init
      gemmamem init --dry-run
    """
    project, space = output.project(), output.workspace()
    plan = setup.plan(project, space)
    for note in plan.notes:
        output.note(note)
    if plan.installs or plan.imports:
        _show(plan, output.namer(space), dry_run)
        if dry_run:
            return
        if not yes and not output.can_ask():
            raise click.ClickException("Nothing was changed. Pass --yes to do this.")
        if not yes:
            click.confirm("Go ahead?", default=True, abort=True, err=True)
        for line in setup.carry_out(plan, project, space):
            output.result(line)
    else:
        output.result("There is nothing to set up or import")
    output.result(_TO_TRY)


def _show(plan: setup.SetupPlan, name: Namer, with_memories: bool) -> None:
    output.result("The plan:")
    for integration, files in plan.installs.items():
        output.result(f"  Set up {integration}, in {', '.join(map(name, files))}")
    for tool, result in plan.imports.items():
        into = ", ".join(map(name, result.files))
        output.result(f"  Import {count(result.added, 'memory')} from {tool}, into {into}")
        for memory in result.memories if with_memories else ():
            output.result(f"    {full_text(memory)}")
