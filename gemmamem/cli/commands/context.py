"""The `context` command."""

from pathlib import Path

import click

from gemmamem.cli import options, output
from gemmamem.phrases import AGENTS
from gemmamem.workspace import Workspace


@click.command()
@click.argument("path", required=False, type=click.Path())
@options.whole_tree
@click.option(
    "--budget",
    type=click.IntRange(min=0),
    metavar="TOKENS",
    help="Leave out memories to fit: the most distant file's oldest first.",
)
@click.option(
    "--format",
    type=click.Choice(["markdown", "gemini", "json"], case_sensitive=False),
    default="markdown",
    help="gemini is exactly what Gemini CLI would load.",
)
@click.option(
    "--agent",
    type=click.Choice(AGENTS, case_sensitive=False),
    metavar="NAME",
    help=f"Exactly what our hook gives this agent as a chat starts: {', '.join(AGENTS)}.",
)
@click.option("--prompt", metavar="TEXT", help="With --agent: what it adds to this prompt.")
@click.option(
    "--touch", type=click.Path(), help="With --agent: what it adds after a tool has read this file."
)
@click.option("--run", metavar="COMMAND", help="With --agent: what it adds after this command.")
def context(
    path: str | None,
    all: bool,
    budget: int | None,
    format: str,
    agent: str | None,
    **event: str | None,
) -> None:
    """Print the files that apply, merged into one document.

    \b
      gemmamem context
      gemmamem context packages/api --budget 2000
      gemmamem context --format gemini
      gemmamem context --agent claude
      gemmamem context --agent claude --run "git push"
    """
    events = [f"--{name}" for name, value in event.items() if value is not None]
    if len(events) > 1:
        raise click.UsageError(f"Give only one of {' and '.join(events)}.")
    if agent:
        if all or budget is not None or format == "gemini":
            raise click.UsageError("--agent does not go with --all, --budget or --format gemini.")
        _for_agent(agent, Path(path or "."), format, **event)
        return
    if events:
        raise click.UsageError(f"{events[0]} goes with --agent.")
    space = output.workspace()
    text = space.context(path, all=all, budget=budget, format=format)
    quiet = Workspace(on_warning=lambda _: None)
    output.warn_if_committable(lambda: (file.scope for file in quiet.files(path)))
    output.result(text, end="\n" if format == "gemini" and output.on_terminal() else "")


def _for_agent(
    agent: str, folder: Path, format: str, prompt: str | None, touch: str | None, run: str | None
) -> None:
    from gemmamem.agents.preview import preview

    if not folder.is_dir():
        raise click.UsageError(f"An agent starts in a folder, and {folder} is not one.")
    touched = None if touch is None else Path(touch).absolute()
    shown = preview(agent, output.project().at(folder), prompt, touch=touched, run=run)
    output.warn_if_committable(lambda: (memory.scope for memory in shown.given))
    if format == "json":
        output.as_json(shown, indent=2)
    else:
        unended = shown.context and not shown.context.endswith("\n")
        output.result(shown.context, end="\n" if unended and output.on_terminal() else "")
