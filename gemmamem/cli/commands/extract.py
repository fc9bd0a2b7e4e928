"""The `extract` command."""

import click

from gemmamem.cli import advice, options, output
from gemmamem.phrases import count, full_text


@click.command()
@click.argument("transcript", type=click.Path())
@click.option("--dry-run", is_flag=True, help="Ask the model, and save nothing.")
@options.user
@options.as_json
def extract(transcript: str, dry_run: bool, user: str | None, as_json: bool) -> None:
    """Save the lasting facts of a finished chat.

    It reads Gemini CLI and Claude Code transcripts, and JSON arrays of {"role", "content"}. What
    the user typed goes to the model of the ai_url and ai_model settings.

    \b
      gemmamem extract chat.json --dry-run
      gemmamem install gemini --extract
    """
    space = output.workspace()
    result = space.extract(transcript, user=user, dry_run=dry_run, progress=_progress)
    if result.status == "skipped":
        output.note(f"Extraction skipped: {result.reason}.")
    if as_json:
        output.as_json(result)
    elif result.status == "extracted":
        name, verb = output.namer(space), "Would save" if dry_run else "Saved"
        for memory in result.memories:
            output.result(f"{verb} {memory.id} to {name(memory.file)}: {full_text(memory)}")
        output.evictions([] if dry_run else result.evicted, name)
        for memory in dict.fromkeys(doubt.memory for doubt in result.doubts):
            output.result(
                f"May be outdated: {memory.id} in {name(memory.file)}: {full_text(memory)}"
            )
        if result.doubts and not dry_run:
            whose = advice.user_option(user)
            output.note(f"Nothing was removed. To decide, run `gemmamem review{whose}`.")
        if result.rejected:
            left = count(result.rejected, "proposal")
            output.note(f"Left out {left}: known, not in the user's words, or past the limit.")
        elif not result.memories and not result.doubts:
            output.note("The chat holds nothing worth keeping.")


def _progress(number: int, total: int) -> None:
    if total > 1:
        output.note(f"Reading piece {number} of {total}")
