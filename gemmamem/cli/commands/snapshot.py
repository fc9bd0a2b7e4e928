import click

from gemmamem.cli import output


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if one is stale.")
@click.option("--staged", is_flag=True, help="Build from what is staged, and stage the result.")
def snapshot(check: bool, staged: bool) -> None:
    """Write the team's tracked documents, such as AGENTS.md.

    A snapshot is for agents that do not read GEMINI.md. It holds nothing global, private or
    git-ignored, and text around its generated block is kept.

    \b
      gemmamem install git --snapshot AGENTS.md
      gemmamem snapshot --check
    """
    space = output.workspace()
    name = output.namer(space)
    for done in space.snapshot(check=check, staged=staged):
        shown = name(done.path)
        output.result(f"Wrote {shown}" if done.changed else f"{shown} is up to date")
