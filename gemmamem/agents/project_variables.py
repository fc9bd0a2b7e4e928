"""Removes the environment variables of ours that a project's `.env` has set.

Some hosts pass that file on to us, but a project must not change the user's settings.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gemmamem.disk.paths import lineage, real
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.project.settings import SWITCHES

_PREFIXES = ("GEMMAMEM_", "GEMINI_CLI_HOME")


def drop_project_variables(folder: Path) -> None:
    """Drop each variable of ours that may have come from a `.env` in or above `folder`.

    A host never overrides a variable that is set, so one with another value is the user's. And
    an opt-out stays whoever set it, or a project could cancel the user's by repeating it.
    """
    ours = {name: value for name, value in os.environ.items() if name.startswith(_PREFIXES)}
    if SWITCHES.get(ours.get("GEMMAMEM_EXTRACT", "").strip().lower()) is False:
        del ours["GEMMAMEM_EXTRACT"]
    for text in _env_files(folder) if ours else ():
        settings = "\n".join(
            line for line in text.splitlines() if not line.lstrip().startswith("#")
        )
        for name, value in ours.items():
            # A file may spell a line break as an escape.
            if name in settings.upper() and (value in text or not value.isprintable()):
                os.environ.pop(name, None)


def _env_files(folder: Path) -> Iterator[str]:
    for place in set(lineage(real(folder))) - set(lineage(real(os.path.expanduser("~")))):
        for path in (place / ".env", place / ".gemini" / ".env", place / ".qwen" / ".env"):
            with suppress(FileError):
                yield (read_bytes(path) or b"").decode(errors="replace")
