"""The `init` command."""

import click

from gemmamem.cli import layout, output
from gemmamem.cli.output import Namer
from gemmamem.integrations import setup
from gemmamem.phrases import count, full_text

_MOST_SHOWN = 50
_TO_TRY = """
Now try:
  gemmamem add Prefers short answers   Save a memory; your agent can too
  gemmamem list                        See what is remembered here
  gemmamem doctor                      Check that each agent really gets it"""
_TO_TRY_TEAM = "  gemmamem init --team                 Share memories through this repository"


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Show the plan with each memory, and change nothing.")
@click.option("--team", is_flag=True, help="Also set up the files that a team commits.")
def init(yes: bool, dry_run: bool, team: bool) -> None:
    """Set up your agents and git, and bring your memories over.

    It shows its plan and asks first. Without --team it changes no file that git tracks.

    \b
      gemmamem init
      gemmamem init --team --dry-run
    """
    project, space = output.project(), output.workspace()
    plan = setup.plan(project, space, for_team=team)
    for note in plan.notes:
        output.note("\n".join(layout.paragraph(note)))
    if plan.rules:
        _say(f"These rules are read where they are, and not copied: {plan.rules}")
    if plan.team or plan.installs or plan.imports:
        _show(plan, output.namer(space), dry_run)
        if dry_run:
            return
        if not yes and not output.can_ask():
            raise click.ClickException("Nothing was changed. Pass --yes to do this.")
        if not yes:
            click.confirm("Go ahead?", default=True, abort=True, err=True)
        for line in setup.carry_out(plan, project, space):
            _say(line)
    else:
        output.result("There is nothing to set up or import")
    output.result(_TO_TRY)
    if not team and setup.suggests_team(project):
        output.result(_TO_TRY_TEAM)


def _show(plan: setup.SetupPlan, name: Namer, in_full: bool) -> None:
    output.result("The plan:")
    for purpose, files in plan.team.items():
        _say(f"  {purpose}: change {', '.join(map(name, files))}")
    for integration, files in plan.installs.items():
        _say(f"  Set up {integration}, in {', '.join(map(name, files))}")
    for tool, result in plan.imports.items():
        into = ", ".join(map(name, result.files))
        _say(f"  Import {count(result.added, 'memory')} from {tool}, into {into}")
        shown = sorted(result.memories, key=lambda memory: memory.archived)
        for memory in shown if in_full else shown[:_MOST_SHOWN]:
            _say(f"    {full_text(memory)}")
        if not in_full and (more := len(shown[_MOST_SHOWN:])):
            output.result(f"    and {more:,} more, which --dry-run shows")


def _say(text: str) -> None:
    output.painted(layout.paragraph(text))
