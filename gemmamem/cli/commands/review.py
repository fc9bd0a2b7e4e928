"""The `review` command, with its dialogue on a terminal."""

from collections.abc import Callable
from functools import partial

import click

from gemmamem.cli import advice, options, output
from gemmamem.cli.editor import in_editor
from gemmamem.cli.output import Namer
from gemmamem.errors import GemmamemError
from gemmamem.markdown.entry import exact_id
from gemmamem.model.core import Memory
from gemmamem.phrases import full_text
from gemmamem.workspace import Workspace

_AUTOMATIC_CHOICES = "(k)eep, (e)dit, (m)ove to the project, (r)emove, (d)elete for good"
_DOUBTED_CHOICES = "(r)emove the outdated one, (d)elete it for good, (k)eep it"
#: A user's store has no history, so it has no `remove`.
_USER_DOUBTED_CHOICES = "(d)elete the outdated one for good, (k)eep it"
_ACTIONS = {
    "k": "keep",
    "e": "edit",
    "m": "move",
    "r": "remove",
    "d": "delete",
    "s": "skip",
    "q": "quit",
}


@click.command()
@options.whole_tree
@options.user
def review(all: bool, user: str | None) -> None:
    """Go through automatic memories, and ones a chat put in doubt.

    Keeping, editing or moving an automatic one clears its `auto` mark. With no terminal, they are
    only listed.

    \b
      gemmamem review
    """
    space = output.workspace()
    name = output.namer(space)
    doubts = space.doubts(all=all, user=user)
    doubted = list(dict.fromkeys(doubt.memory for doubt in doubts))
    for number, memory in enumerate(doubted, 1):
        _show(f"[{number}/{len(doubted)}] May be outdated:", memory, name)
        for newer in (doubt.newer for doubt in doubts if doubt.memory == memory):
            if newer:
                _show("  A later chat gave", newer, name)
            else:
                output.result("  It was taken back in a chat.")
        offer = _DOUBTED_CHOICES if user is None else _USER_DOUBTED_CHOICES
        if not _ask(offer, partial(_settle, space, memory, user)):
            return
    memories = space.review(all=all, user=user)
    for number, memory in enumerate(memories, 1):
        _show(f"[{number}/{len(memories)}]", memory, name)
        if not _ask(_AUTOMATIC_CHOICES, partial(_decide, space, memory, user)):
            return
    if not memories and not doubted:
        output.note("No automatic memories to review.")
    elif not output.can_ask():
        commands = "edit ID --keep, move ID, remove ID" if user is None else "delete ID --user NAME"
        output.note(f"Reviewing needs a terminal. Without one: {commands}.")


def _show(label: str, memory: Memory, name: Namer) -> None:
    where = f"{label} {memory.id} in {name(memory.file)}:"
    output.painted(
        [f"{output.paint(where, dim=True)} {output.paint(full_text(memory), bold=True)}"]
    )


def _settle(space: Workspace, memory: Memory, user: str | None, action: str) -> None:
    space.settle(exact_id(memory), action, in_=memory.file, user=user)


def _decide(space: Workspace, memory: Memory, user: str | None, action: str) -> None:
    edit = partial(in_editor, space.root)
    decision, editor = ("keep", edit) if action == "edit" else (action, None)
    space.decide(exact_id(memory), decision, editor=editor, in_=memory.file, user=user)


def _ask(offer: str, act: Callable[[str], None]) -> bool:
    """On a terminal, ask until something is done. Tell whether to go on."""
    question = f"  {offer}, (s)kip, (q)uit"
    offered = {key: action for key, action in _ACTIONS.items() if f"({key})" in question}
    choices = offered | {action: action for action in offered.values()}
    while output.can_ask():
        answer = click.prompt(
            question,
            type=click.Choice(list(choices), case_sensitive=False),
            default="s",
            show_choices=False,
        )
        action = choices[answer]
        if action in ("skip", "quit"):
            return action == "skip"
        try:
            act(action)
            break
        except GemmamemError as error:
            output.note(f"Error: {advice.with_advice(error)}")
    return True
