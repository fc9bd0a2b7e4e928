"""The `sync` command, with its report of what came, went and is in conflict."""

import shlex

import click

from gemmamem.cli import advice, options, output
from gemmamem.credentials import REDACTED, redacted
from gemmamem.model.core import Memory
from gemmamem.model.sync_results import SyncedFile, SyncResult
from gemmamem.phrases import count, full_text

_MOST_SHOWN = 10
_MUST_BE_PRIVATE = (
    "The repository must be private: it gets your global and private memories as plain text."
)


@click.command()
@click.argument("remote", required=False)
@click.option("--dry-run", is_flag=True, help="Show what would come and go, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask, and send a large loss too.")
@click.option("--squash", is_flag=True, help="Leave the repository one commit, with no old text.")
@click.option("--stop", is_flag=True, help="Stop syncing this machine. Its memories stay.")
@click.option("--unattended", is_flag=True, hidden=True)
@options.as_json
def sync(remote: str | None, stop: bool, as_json: bool, **chosen: bool) -> None:
    """Share your global and private memories between your machines.

    REMOTE is a private git repository of yours, empty at first. It is remembered.

    \b
      gemmamem sync git@example.com:me/memories.git
      gemmamem sync
    """
    space = output.workspace()
    if stop:
        if remote or any(chosen.values()):
            raise click.UsageError("--stop goes with nothing else.")
        output.result("Stopped syncing" if space.sync_stop() else "Sync was not set up")
        return
    name = output.namer(space)
    asks = remote and output.can_ask() and output.on_terminal()
    if asks and not (chosen["yes"] or chosen["dry_run"] or as_json):
        plan = space.sync(remote, dry_run=True)
        if plan.first and plan.went:
            _list_files("Will send", plan.went, name)
            click.confirm(f"{_MUST_BE_PRIVATE} Go on?", abort=True, err=True)
    result = space.sync(remote, **chosen)
    if as_json:
        output.as_json(result)
    else:
        _report(result, name, dry_run=chosen["dry_run"], squash=chosen["squash"])
    _warn(result, name)
    if result.held_back:
        raise click.exceptions.Exit(1)


def _report(result: SyncResult, name: output.Namer, *, dry_run: bool, squash: bool) -> None:
    _list_files("Would send" if dry_run else "Sent", result.went, name)
    _list_files("Would come to" if dry_run else "Came to", result.came, name)
    if result.erased:
        verb = "Would erase" if dry_run else "Erased"
        output.result(f"{verb} {count(result.erased, 'memory')} that another machine deleted")
    if not (result.went or result.came or result.erased or result.held_back):
        output.result(f"Up to date with {result.remote}")
    if squash and not dry_run:
        output.result(
            "The repository has one commit now. Its server keeps the old ones until a `git gc`."
        )


def _list_files(verb: str, files: list[SyncedFile], name: output.Namer) -> None:
    for file in files:
        parts = [f"{len(file.added):,} added", f"{len(file.removed):,} taken out"]
        if file.deleted:
            parts = ["the note is deleted"]
        elif file.prose:
            parts = [*parts, "and its other text"] if file.added or file.removed else ["its text"]
        output.result(f"{verb} {name(file.file)}: {', '.join(parts)}")
        for sign, memories in (("-", file.removed), ("+", file.added)):
            for memory in memories[:_MOST_SHOWN]:
                output.result(f"  {sign} {memory.id}  {_shown(memory)}")


def _shown(memory: Memory) -> str:
    return redacted(full_text(memory), REDACTED)


def _with_command(memory: Memory, verb: str) -> str:
    from gemmamem.markdown.entry import exact_id

    command = shlex.join(["gemmamem", verb, exact_id(memory), "--in", str(memory.file)])
    return f"\n  {_shown(memory)}\n    `{command}`"


def _warn(result: SyncResult, name: output.Namer) -> None:
    if result.first:
        output.note(_MUST_BE_PRIVATE)
    if result.waiting:
        output.note(f"Waiting until you sync in a clone of: {', '.join(result.waiting)}")
    for path in result.conflicts:
        output.warn(
            "Two machines changed the same text, a conflict. The wording that gave way "
            f"is in {name(path)}. Copy what you want from it, then delete it."
        )
    for memories in result.wordings:
        said = "Two machines reworded one memory, and both wordings stay. Take out the wrong one:"
        output.warn(said + "".join(_with_command(memory, "remove") for memory in memories))
    for memory in result.reworded:
        said = "One machine deleted a memory that another had reworded. The new wording stays:"
        output.warn(said + _with_command(memory, "delete"))
    for reason in result.held_back:
        output.note(f"Error: {reason} It was held back.")
    if result.needs_yes:
        output.note(advice.ADVICE["send-loss"])
