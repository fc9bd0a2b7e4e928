"""The `add` command, with its hints at similar memories and at a narrower scope."""

import shlex
import sys
from typing import Any

import click

from gemmamem import limits
from gemmamem.cli import completion, options, output
from gemmamem.credentials import find_credentials, redacted
from gemmamem.disk.reading import check_size, decode_input
from gemmamem.markdown.lines import split_lines
from gemmamem.model.core import SHARED, AddResult, Memory
from gemmamem.phrases import full_text
from gemmamem.workspace import FrontEndWorkspace


@click.command(cls=options.TextCommand)
@click.argument("text", nargs=-1, required=True)
@options.routing
@options.category("Such as personal, project or preference.")
@click.option("--pin", is_flag=True, help="Never archive it or leave it out to save tokens.")
@click.option(
    "--replaces",
    multiple=True,
    metavar="ID",
    shell_complete=completion.ids,
    help="Take this one's place.",
)
@options.in_file
@options.expires
@options.on_demand
@options.cues
@options.when
@click.option("--dry-run", is_flag=True, help="Show the change as a diff, and write nothing.")
@options.allow_secret
@options.as_json
def add(text: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Remember a fact.

    The words make one fact. With - for TEXT, each line of the input is one. It goes to the
    global file unless an option or the default_scope setting says otherwise.

    \b
      gemmamem add --category preference Prefers pnpm to npm
      gemmamem add --scope project "Deploys go out on Fridays"
      gemmamem add --for packages/api/server.py "Handlers return problem+json"
      gemmamem add --replaces 3fa2 --expires 2w The freeze lasts until the release
      gemmamem add --on-demand --when '$ git push' "CI takes 20 minutes"
      gemmamem add --scope private - < notes.txt
    """
    routed = options.check_routing(chosen) or chosen["replaces"]
    if chosen["in_"] and not chosen["replaces"]:
        raise click.UsageError("--in goes with --replaces. To choose the file, use --target.")
    facts = _input_lines() if text == ("-",) else [" ".join(text)]
    space = output.workspace()
    with space.as_one_call(chosen["user"], dry_run=chosen["dry_run"]):
        results = space.add_many(facts, **chosen)
        project = space.project()
        removals = {} if as_json else _removal_commands(space, results, chosen["user"])
    if as_json:
        for result in results:
            output.as_json(result)
    elif chosen["dry_run"] and results[0].diff:
        output.result(results[0].diff, end="")
    else:
        _report(results, removals, output.namer(space))
        if not routed and not chosen["dry_run"] and project.repository:
            _hint_at_move(results)


def _input_lines() -> list[str]:
    data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
    check_size(len(data), "The input")
    text = decode_input(data, "The input")
    if lines := [line for line in split_lines(text) if line.strip()]:
        return lines
    raise click.ClickException("The input holds no fact.")


def _report(results: list[AddResult], removals: dict[Memory, str], name: output.Namer) -> None:
    for result in results:
        memory = result.memory
        for old in result.replaced:
            output.result(f"Replaced {old.id} in {name(old.file)}: {redacted(full_text(old))}")
        if result.status == "duplicate":
            output.result(f"Already saved as {memory.id} in {name(memory.file)} (a duplicate)")
            continue
        under = f", under {' > '.join(memory.under)}" if memory.under else ""
        output.result(f"Saved {memory.id} to {name(memory.file)}{redacted(under)}")
        output.evictions(result.evicted, name)
        for other in result.similar:
            output.note(f"Similar, in {name(other.file)}: {redacted(full_text(other))}")
            if other.id != memory.id or other.scope not in SHARED:  # The team needs its copy.
                output.note(f"  If the new one replaces it: gemmamem {removals[other]}")


def _removal_commands(
    space: FrontEndWorkspace, results: list[AddResult], user: str | None
) -> dict[Memory, str]:
    """Return the command that takes out each memory which is similar to a new one."""
    is_elsewhere = bool(click.get_current_context().find_root().params["folder"])
    return {
        other: shlex.join(space.removal_command(other, user, located=is_elsewhere))
        for result in results
        if result.status == "added"
        for other in result.similar
    }


def _hint_at_move(results: list[AddResult]) -> None:
    """Say how to move what went to the global file by default into this project."""
    saved = [r for r in results if r.status == "added" and r.memory.scope == "global"]
    saved = [r for r in saved if not find_credentials(r.memory.text)]  # It would be committed.
    if saved:
        which = saved[0].memory.id if len(saved) == 1 else "ID"
        if any(other.id == which for other in saved[0].similar):
            which += f" --in {shlex.quote(str(saved[0].memory.file))}"
        move = f"gemmamem move {which} --scope"
        output.note("It applies in every project. To keep it to this one:")
        output.note(f"  For you alone: {move} private\n  For the team: {move} project")
