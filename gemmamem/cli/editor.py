"""Opens the user's editor."""

import os
import shlex
import sys
from pathlib import Path

import click

from gemmamem.disk.programs import Programs
from gemmamem.disk.reading import decode

_DEFAULT_EDITORS = (
    ("notepad",) if sys.platform == "win32" else ("sensible-editor", "vim", "nano", "vi")
)


def in_editor(root: Path, text: str) -> str | None:
    """Open `text` in the user's editor, and return it as they leave it.

    A program inside the project at `root` is never taken for the editor.
    """
    chosen = (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip()
    programs = Programs(root)
    if chosen:
        name, *arguments = _split(chosen)
        if not (program := programs.find(name)):
            raise click.ClickException(
                f"The editor {name} was not found outside the project. Set EDITOR to its full path."
            )
    else:
        program, arguments = next(filter(None, map(programs.find, _DEFAULT_EDITORS)), None), []
        if not (program and sys.stdin.isatty()):
            raise click.UsageError("Give the new text, or set EDITOR.")
    edited = click.edit(
        text.encode(),
        editor=_join([Path(program).as_posix(), *arguments]),
        env={"PATH": programs.search_path},
        extension=".md",
        require_save=False,
    )
    return None if edited is None else decode(edited, "The edited text")


def _split(command: str) -> list[str]:
    if sys.platform == "win32":  # A backslash escapes nothing there.
        command = command.replace("\\", "\\\\")
    try:
        return shlex.split(command)
    except ValueError as error:
        raise click.ClickException(f"The editor's command cannot be read: {error}.") from error


def _join(words: list[str]) -> str:
    if sys.platform == "win32":  # Its shell knows no single quotes.
        return " ".join(f'"{word}"' for word in words)
    return shlex.join(words)
