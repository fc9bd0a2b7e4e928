"""The `tidy` command, with its dialogue on a terminal."""

import shlex
from functools import partial
from pathlib import Path

import click

from gemmamem.cli import advice, completion, options, output
from gemmamem.cli.editor import in_editor
from gemmamem.credentials import REDACTED, redacted
from gemmamem.errors import GemmamemError
from gemmamem.markdown.entry import memory_key
from gemmamem.model.reports import Proposal
from gemmamem.phrases import count, full_text
from gemmamem.workspace import Workspace


@click.command()
@click.argument("ids", nargs=-1, metavar="[--keep ID...]", shell_complete=completion.ids)
@click.option("--yes", "-y", is_flag=True, help="Take duplicate, copied and expired ones out.")
@click.option("--keep", is_flag=True, help="Stop the proposal about just these memories.")
@click.option("--for-agent", is_flag=True, help="Print the whole job as a prompt for a model.")
@click.option("--budget", type=int, metavar="TOKENS", help="With --for-agent; 12,000 at first.")
@options.user
@options.as_json
def tidy(
    ids: tuple[str, ...],
    yes: bool,
    keep: bool,
    for_agent: bool,
    budget: int | None,
    user: str | None,
    as_json: bool,
) -> None:
    """Go through repeated, expired, stale and misfiled memories.

    On a terminal it asks about each; otherwise it lists them, each with its fix.

    \b
      gemmamem tidy
      gemmamem tidy --yes
      gemmamem tidy --keep 3fa2 91bc
    """
    if keep != bool(ids):
        raise click.UsageError("--keep goes with the ids of one proposal.")
    if (
        yes + keep + for_agent > 1
        or (for_agent and (user or as_json))
        or (budget and not for_agent)
    ):
        raise click.UsageError("Give one of --yes, --keep and --for-agent, with its own options.")
    space = output.workspace()
    if for_agent:
        output.result(space.tidy_prompt(budget=budget), end="")
    elif keep:
        stopped = space.tidy_keep(*ids, user=user)
        lines = [f"Kept. {count(len(stopped), 'proposal')} will not come again"]
        lines += [f"{p.memories[0].id} no longer expires" for p in stopped if p.kind == "expired"]
        _report(stopped, "\n".join(lines), as_json)
    elif yes:
        _apply_certain(space, user, as_json)
    elif as_json:
        output.as_json(space.tidy(user=user))
    elif not (proposals := space.tidy(user=user)):
        output.note("Nothing to tidy.")
    elif output.can_ask() and output.on_terminal():
        _go_through(space, proposals, user)
    else:
        name = output.namer(space)
        for proposal in proposals:
            _show(proposal, name)
            output.result(f"  Fix: gemmamem {shlex.join(proposal.fix)}\n")
        output.note(f"{count(len(proposals), 'proposal')}. On a terminal, tidy asks about each.")


def _report(proposals: list[Proposal], said: str, as_json: bool) -> None:
    if as_json:
        output.as_json(proposals)
    else:
        output.result(said)


def _apply_certain(space: Workspace, user: str | None, as_json: bool) -> None:
    result = space.tidy_apply(user=user)
    lines = [
        f"Took out {p.memories[0].id} ({p.kind}): {redacted(full_text(p.memories[0]), REDACTED)}"
        for p in result.applied
    ]
    _report(
        result.applied, "\n".join(lines) or "None of your own is a duplicate or expired", as_json
    )
    _sum_up(result.tokens)


def _show(proposal: Proposal, name: output.Namer, lead: str = "") -> None:
    lines = [output.paint(f"{lead}{proposal.kind}: ", bold=True) + output.paint(proposal.reason)]
    for number, memory in enumerate(proposal.memories):
        where = f"{(memory.created or 'undated')[:10]}  {name(memory.file)}"
        where += "  pinned" if memory.pinned else ""
        text = output.paint(redacted(full_text(memory), REDACTED), fg="green" if number else "red")
        lines += [f"  {memory.id}  {text}", output.paint(f"            {where}", dim=True)]
    output.painted(lines)


def _go_through(space: Workspace, proposals: list[Proposal], user: str | None) -> None:
    name, tokens = output.namer(space), 0
    settled: set[tuple[Path | None, str]] = set()
    try:
        for number, proposal in enumerate(proposals, 1):
            keys = [(memory.file, memory_key(memory)) for memory in proposal.memories]
            if settled.intersection(keys):
                continue
            _show(proposal, name, f"[{number}/{len(proposals)}] ")
            key = _ask(proposal)
            if key == "q":
                break
            try:
                tokens += _carry_out(key, space, proposal, user)
                settled.update({"a": keys[:1], "e": keys[:1], "o": keys[1:]}.get(key, []))
            except GemmamemError as error:
                output.note(f"Error: {advice.with_advice(error)}")
    finally:
        _sum_up(tokens)


def _ask(proposal: Proposal) -> str:
    """Offer the choices, and return the key that is pressed."""
    if proposal.kind == "misfiled":
        choices = {"a": "(a)pply: move it to this project's private file"}
    else:
        choices = {"a": "(a)pply: take out the first"}
    if proposal.kind == "similar":
        choices["o"] = "(o)ther way round"
    keep = "(k)eep, with no last day" if proposal.kind == "expired" else "(k)eep"
    choices |= {"e": "(e)dit", "k": keep, "s": "(s)kip", "q": "(q)uit"}
    output.result(f"  {', '.join(choices.values())}? ", end="")
    key = ""
    while key not in choices:
        try:
            key = click.getchar()[:1].lower()
        except EOFError:
            key = "q"
    output.result(f"{key}\n")
    return key


def _carry_out(key: str, space: Workspace, proposal: Proposal, user: str | None) -> int:
    """Do what the pressed `key` asks for, and return the tokens that this saves."""
    first = proposal.memories[0]
    if key in "ao":
        return space.tidy_apply([proposal], swap=key == "o", user=user).tokens
    if key == "k":
        space.tidy_keep(*map(memory_key, proposal.memories), user=user)
    elif key == "e":
        space.edit(
            memory_key(first), editor=partial(in_editor, space.root), in_=first.file, user=user
        )
    return 0


def _sum_up(tokens: int) -> None:
    output.note(f"That saves about {count(tokens, 'token')} on each request.")
    output.offer_undo()
