"""Prints for all commands, and makes the workspace whose warnings are printed here.

Results go to stdout and messages to stderr. A terminal never gets a file's control codes.
"""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import click

from gemmamem.cli.advice import ADVICE
from gemmamem.disk import git
from gemmamem.errors import FileError, RemediedWarning
from gemmamem.model.core import SHARED, Memory, plain
from gemmamem.phrases import count, full_text
from gemmamem.project.project import Project, short_name
from gemmamem.workspace import FrontEndWorkspace, Workspace

#: Gives the short name of a memory's file.
Namer = Callable[[Path | None], str]
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)"


def set_up_streams() -> None:
    """Prepare the standard streams: UTF-8 for a program, and what it can show for a terminal."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Unbuffered, Python takes a write that a full disk cut short for a whole one.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if stream.isatty():
                stream.reconfigure(errors="backslashreplace")
            else:
                stream.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")


def harmless(text: str) -> str:
    """Spell out control characters, in a way that is valid inside a JSON string too."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL, lambda found: f"\\u{ord(found[0]):04x}", text)


def can_ask() -> bool:
    """Tell whether a person may type. Windows takes `NUL` for a terminal, but not for a console."""
    if sys.platform == "win32" and os.isatty(0) and sys.stdin.isatty():
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(0))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return sys.stdin.isatty()


def on_terminal() -> bool:
    return sys.stdout.isatty()


def paint(text: str, **style: Any) -> str:
    """Return `text` made harmless, and styled where a terminal wants that."""
    coloured = on_terminal() and not os.environ.get("NO_COLOR")
    return click.style(harmless(text), **style) if coloured else harmless(text)


def result(text: str, *, end: str = "\n") -> None:
    """Print a result to stdout. A pipe gets it exactly, control characters included."""
    _write((harmless(text) if on_terminal() else text) + end, color=True)


def painted(lines: list[str]) -> None:
    """Print lines whose variable parts have been through `paint`."""
    if lines:
        _write("\n".join(lines) + "\n")


def as_json(value: Any, *, indent: int | None = None) -> None:
    import json

    result(json.dumps(plain(value), ensure_ascii=False, indent=indent))


def note(message: str) -> None:
    """Print a message to stderr."""
    click.echo(harmless(message), err=True)


def warn(message: str) -> None:
    """Print a warning with its advice, once in a command."""
    if isinstance(message, RemediedWarning):
        message += f" {ADVICE[message.remedy]}"
    seen = click.get_current_context().meta.setdefault("warnings", set())
    if message not in seen:
        seen.add(message)
        note(f"Warning: {message}")


def warn_if_committable(scopes: Callable[[], Iterable[str]]) -> None:
    """Warn when personal memories are redirected into a work tree. Only Linux names the file."""
    path = Path(os.path.realpath("/dev/stdout"))
    if path.is_file():
        top = git.repository_of(path.parent)
        with suppress(git.GitError):
            if top and set(scopes()) - set(SHARED) and not git.ignored(top, [path]):
                warn(f"{path.name} gets personal memories, and git does not ignore it.")


def workspace() -> FrontEndWorkspace:
    return FrontEndWorkspace(on_warning=warn, actor="cli", on_change=lambda n: _changes().append(n))


def offer_undo() -> None:
    """Print how to undo this command's changes.

    They are named by number, since a bare `undo` may come after a later change.
    """
    if commands := [f"gemmamem undo {number}" for number in reversed(_changes())]:
        note(f"To take it back: {'; '.join(commands)}")


def project() -> Project:
    return Project(Path.cwd(), warn, "cli")


def namer(space: Workspace) -> Namer:
    """Return a function that gives the short name of a memory's file."""
    root = space.root
    return cache(lambda path: short_name(path, root) if path else "the database")


def evictions(memories: list[Memory], name: Namer) -> None:
    """Say which memories were archived to make room."""
    if memories:
        amount = count(len(memories), "old memory")
        note(f"Over the limit, so {amount} moved to the archive, {name(memories[0].file)}:")
        for memory in memories[:5]:
            note(f"  {memory.id}  {full_text(memory)}")


def _write(text: str, color: bool | None = None) -> None:
    try:
        click.echo(text, nl=False, color=color)
    except BrokenPipeError:
        raise
    except OSError as error:
        # Python would try the rest again as it exits, and complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise FileError("The output", f"was cut short: {error.strerror}.") from error


def _changes() -> list[int]:
    """Return the numbers of the changes that this command has made."""
    changes: list[int] = click.get_current_context().meta.setdefault("changes", [])
    return changes
