"""The commands that take memories out: `remove`, `delete` and `clear`."""

from collections import Counter
from typing import Any

import click

from gemmamem.cli import advice, options, output
from gemmamem.model.reports import ClearResult
from gemmamem.phrases import count, full_text


@click.command()
@options.ids
@options.in_file
@options.everywhere
@click.option("--extra-copies", is_flag=True, help="Only those that repeat one in the same file.")
@options.user
@options.folder
@options.as_json
def remove(ids: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Take memories out; undo brings them back (also: rm).

    \b
      gemmamem remove 3fa2 91bc
    """
    space = output.workspace()
    removed, name = space.remove(*ids, **chosen), output.namer(space)
    if as_json:
        output.as_json(removed)
        return
    for memory in removed:
        output.result(f"Removed {memory.id} from {name(memory.file)}: {full_text(memory)}")
    if not removed:
        output.note("There is no extra copy.")
    output.offer_undo()


@click.command()
@options.ids
@options.in_file
@options.everywhere
@options.user
@click.option("--yes", "-y", is_flag=True, help="Do not ask, as it does on a terminal.")
@options.as_json
def delete(ids: tuple[str, ...], yes: bool, as_json: bool, **chosen: Any) -> None:
    """Delete memories for good (also: forget).

    They leave the history too, with their earlier wordings. For what is only outdated, use remove.

    \b
      gemmamem delete 3fa2
      gemmamem delete 3fa2b1c9 --everywhere
    """
    space = output.workspace()
    name = output.namer(space)
    if not yes and output.can_ask():
        matches = space.delete(*ids, dry_run=True, **chosen)
        for memory in matches:
            output.note(f"{memory.id} in {name(memory.file)}: {full_text(memory)}")
        click.confirm(f"Delete {count(len(matches), 'memory')} for good?", abort=True, err=True)
    deleted = space.delete(*ids, **chosen)
    if as_json:
        output.as_json(deleted)
    else:
        for memory in deleted:
            output.result(f"Deleted {memory.id} from {name(memory.file)}: {full_text(memory)}")


@click.command()
@click.option(
    "--scope",
    type=click.Choice(["global", "project", "directory", "private"], case_sensitive=False),
    help="Every file of this scope.",
)
@click.option("--target", metavar="FILE", help="This file, by its absolute path.")
@options.user
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.as_json
def clear(yes: bool, as_json: bool, **which: Any) -> None:
    """Delete all memories of a scope, a file or a user.

    Archived ones go too, and the files' history. Other text in the files stays.

    \b
      gemmamem clear --scope private
      gemmamem clear --user ana@example.com --yes
    """
    if sum(choice is not None for choice in which.values()) != 1:
        raise click.UsageError(advice.ADVICE["one-to-clear"])
    space = output.workspace()
    name = output.namer(space)
    if not yes and (what := _described(space.clear(dry_run=True, **which), name)):
        if not output.can_ask():
            raise click.ClickException(f"This would delete {what}. Pass --yes to do it.")
        click.confirm(output.harmless(f"Delete {what} for good?"), abort=True, err=True)
    result = space.clear(**which)
    if as_json:
        output.as_json(result)
        return
    for file, number in Counter(memory.file for memory in result.deleted).items():
        output.result(f"Deleted {count(number, 'memory')} from {name(file)}")
    for file in result.unreadable:
        output.result(f"Deleted {name(file)}, which could not be read")
    if not result.deleted and not result.unreadable:
        output.result("There were no memories to delete")
    for sentence in result.remaining:
        output.result(sentence)


def _described(preview: ClearResult, name: output.Namer) -> str:
    parts = [f"the unreadable {name(file)}" for file in preview.unreadable]
    if preview.deleted:
        files = ", ".join(dict.fromkeys(name(memory.file) for memory in preview.deleted))
        parts.insert(0, f"{count(len(preview.deleted), 'memory')} from {files}")
    return " and ".join(parts)
