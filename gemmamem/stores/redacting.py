"""Prepares a memory for a model: blanks a credential typed by hand, and names its folder."""

from contextlib import suppress
from dataclasses import replace

from gemmamem.credentials import REDACTED, find_credentials, redacted, redaction_notice
from gemmamem.disk.paths import is_inside, real
from gemmamem.errors import FileError
from gemmamem.markdown.escapes import escape, folder_label
from gemmamem.model.core import Memory
from gemmamem.phrases import full_text
from gemmamem.project import discovery
from gemmamem.project.project import Project


def for_model(project: Project, memory: Memory) -> Memory:
    """Redact the memory's credentials unless it is stamped `allowed`. It keeps its id."""
    if not (memory.file and memory.line):  # A database's row was checked as it was saved.
        return memory
    texts = [*memory.under, memory.text, memory.category or "", *memory.cues, *memory.when]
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
    return replace(memory, text=text, under=under, category=category, cues=(), when=())


def placed_text(project: Project, memory: Memory) -> str:
    """Return the memory's full text, after the name of the subfolder that it is for, if any."""
    folder = memory.file.parent if memory.file and memory.scope == "directory" else None
    if memory.file and memory.scope == "private":
        sources = discovery.private_sources(project)
        folder = next((s.folder for s in sources if s.path.parent == memory.file.parent), None)
    if folder is None or folder == project.root or not is_inside(folder, project.root):
        return full_text(memory)
    return f"{folder_label(folder.relative_to(project.root).parts)} {full_text(memory)}"


def markdown_for_model(project: Project, memory: Memory) -> str:
    """Return the memory as a hook tells it: redacted, placed and escaped."""
    return escape(placed_text(project, for_model(project, memory)))
