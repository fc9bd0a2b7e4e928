import sys

import click

from gemmamem.cli import advice, options, output
from gemmamem.cli.commands.edit import in_editor
from gemmamem.errors import GemmamemError
from gemmamem.memory import Memory
from gemmamem.workspace import Workspace

_ACTIONS = ("keep", "edit", "move", "remove", "delete", "skip", "quit")


@click.command()
@options.whole_tree
@options.user
def review(all: bool, user: str | None) -> None:
    """Go through the automatic memories: keep, edit, move or remove each.

    Keeping, editing or moving one drops its `auto` mark. With no terminal, they are only listed.

    \b
      gemmamem review
    """
    space = output.workspace()
    name = output.namer(space)
    memories = space.review(all=all, user=user)
    for number, memory in enumerate(memories, 1):
        where = f"[{number}/{len(memories)}] {memory.id} in {name(memory.file)}:"
        output.painted([f"{output.paint(where, dim=True)} {output.paint(memory.text, bold=True)}"])
        if sys.stdin.isatty() and not _decide(space, memory, user):
            break
    if not memories:
        output.note("No automatic memories to review.")
    elif not sys.stdin.isatty():
        output.note("Reviewing needs a terminal. Without one: edit ID --keep, move ID, remove ID.")


def _decide(space: Workspace, memory: Memory, user: str | None) -> bool:
    """Ask until something is done, and tell whether to go on."""
    choices = {word[:length]: word for word in _ACTIONS for length in (1, None)}
    while True:
        answer = click.prompt(
            "  (k)eep, (e)dit, (m)ove to the project, (r)emove, (d)elete for good, (s)kip, (q)uit",
            type=click.Choice(list(choices), case_sensitive=False),
            default="s",
            show_choices=False,
        )
        action = choices[answer]
        if action in ("skip", "quit"):
            return action == "skip"
        try:
            decision, editor = ("keep", in_editor) if action == "edit" else (action, None)
            space.decide(memory.id, decision, editor=editor, in_=memory.file, user=user)
            return True
        except GemmamemError as error:
            output.note(f"Error: {advice.worded(error)}")
