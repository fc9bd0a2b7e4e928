"""The `edit` command."""

from functools import partial
from typing import Any

import click

from gemmamem.cli import completion, options, output
from gemmamem.cli.editor import in_editor
from gemmamem.credentials import redacted
from gemmamem.markdown.labels import Labels
from gemmamem.phrases import full_text


@click.command(cls=options.TextCommand)
@click.argument("id", shell_complete=completion.ids)
@click.argument("text", nargs=-1)
@options.category("The new category; '' for none.")
@click.option("--pin/--no-pin", default=None, help="A pinned memory is never archived or left out.")
@options.expires
@options.cues
@options.when
@click.option("--keep", is_flag=True, help="Keep an automatic memory: clear its `auto` mark.")
@options.allow_secret
@options.in_file
@options.user
@options.as_json
def edit(id: str, text: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Reword, categorise or pin a memory.

    With nothing to change, it opens your editor.

    \b
      gemmamem edit 3fa2 Deploys go out on Thursdays
      gemmamem edit 3fa2 --pin --category project
    """
    labelled = any(chosen[label] is not None for label in Labels._fields)
    use_editor = not (text or labelled or chosen["keep"] or chosen["allow_secret"])
    space = output.workspace()
    new = " ".join(text) if text else None
    old = space.memory(id, in_=chosen["in_"], user=chosen["user"])
    editor = partial(in_editor, space.root) if use_editor else None
    memory = space.edit(id, new, editor=editor, **chosen)
    if as_json:
        output.as_json(memory)
    else:
        output.result(
            f"{memory.id} in {output.namer(space)(memory.file)} reads: {full_text(memory)}"
        )
    if old.text != memory.text:
        (output.note if as_json else output.result)(f"It was {old.id}: {redacted(full_text(old))}")
