import click

from gemmamem.cli import options, output
from gemmamem.recall.block import block
from gemmamem.text.wording import count


@click.command(cls=options.TextCommand)
@click.option("--limit", type=click.IntRange(min=1), help="At most this many.")
@click.option("--budget", type=click.IntRange(min=0), metavar="TOKENS", help="At most this long.")
@options.whole_tree
@options.user
@options.as_json
def recall(
    limit: int | None, budget: int | None, all: bool, user: str | None, as_json: bool
) -> None:
    """Show what is remembered.

    A pipe gets a block that is ready for a prompt.

    \b
      gemmamem recall
      gemmamem recall --budget 500 | llm "What do you know about me?"
    """
    found = output.workspace().memories(all=all, user=user)
    text, memories = block(found, ranked=False, budget=budget, limit=limit)
    left_out = len(found) - len(memories)
    if as_json:
        output.as_json(memories)
        if left_out:
            output.note(f"{count(left_out, 'memory')} left out.")
    elif output.on_terminal():
        from gemmamem.cli.layout import box

        output.painted(box(memories, left_out))
    else:
        output.result(text, end="")
