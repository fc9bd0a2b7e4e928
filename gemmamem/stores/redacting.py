"""Blanks a credential that was typed into a file by hand, so that no model sees it."""

from contextlib import suppress
from dataclasses import replace

from gemmamem.credentials import REDACTED, find_credentials, redacted, redaction_notice
from gemmamem.disk.paths import real
from gemmamem.errors import FileError
from gemmamem.model.core import Memory
from gemmamem.project.project import Project


def for_model(project: Project, memory: Memory) -> Memory:
    """Redact the memory's credentials unless it is stamped `allowed`. It keeps its id."""
    if not (memory.file and memory.line):  # A database's row was checked as it was saved.
        return memory
    texts = [*memory.under, memory.text, memory.category or "", *memory.cues]
    found = find_credentials(" ".join(texts))
    if not found:
        return memory
    under = tuple(redacted(heading, REDACTED) for heading in memory.under)
    with suppress(FileError):
        text = project.files.read_text(real(memory.file)) or ""
        document = project.files.parse(text, project.show(memory.file), memory.scope)
        items = document.items_in(s for s in document.spans if s.start + 1 == memory.line)
        if any(item.entry.stamp.allowed for item in items):
            return replace(memory, under=under)
    project.warn(redaction_notice(f"{project.show(memory.file)}:{memory.line}", found[0].kind))
    category = memory.category and redacted(memory.category, REDACTED)
    text = redacted(memory.text, REDACTED)
    return replace(memory, text=text, under=under, category=category, cues=())
