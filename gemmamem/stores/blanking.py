"""Keeps a credential that was typed into a file by hand from reaching a model."""

from contextlib import suppress
from dataclasses import replace

from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.memory import Memory
from gemmamem.places.project import Project
from gemmamem.text.credentials import BLANK, blanking_notice, find_credentials, withheld
from gemmamem.text.lines import split_lines
from gemmamem.text.stamps import split_stamp


def for_model(project: Project, memory: Memory) -> Memory:
    """Blank the memory's credentials unless it is stamped `allowed`. It keeps its id."""
    if not (memory.file and memory.line):  # Only we write to a database, with the user's leave.
        return memory
    found = find_credentials(" ".join([memory.text, memory.category or "", *memory.cues]))
    if not found:
        return memory
    with suppress(FileError, IndexError):
        first = split_lines(read_text(memory.file) or "")[memory.line - 1]
        if split_stamp(first)[1].allowed:
            return memory
    project.warn(blanking_notice(f"{project.show(memory.file)}:{memory.line}", found[0].kind))
    category = memory.category and withheld(memory.category, BLANK)
    return replace(memory, text=withheld(memory.text, BLANK), category=category, cues=())
