"""Compares imported memories with the files that they came from."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gemmamem.disk.paths import real
from gemmamem.errors import GemmamemError
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state import imports
from gemmamem.state.imports import Origin
from gemmamem.transfer.facts import read_markdown
from gemmamem.transfer.gathering import Gatherer
from gemmamem.transfer.locations import Location
from gemmamem.transfer.parsing import plain_text


def is_outdated(project: Project, origin: Origin, text: str) -> bool:
    """Tell whether the tool's file that a memory came from no longer says it."""
    if not (origin.tool and imports.has_changed(project, origin)):
        return False
    said = _said_by(project, origin.tool, Path(origin.file))
    return said is not None and text not in said


def sources_by_id(project: Project, rule_files: Iterable[Source]) -> dict[str, Source]:
    """Return, by the id that a copy of each of their rules would have, the file that has it."""
    found: dict[str, Source] = {}
    for source in rule_files:
        gatherer = Gatherer(project.silent(), allow_secret=True)
        with suppress(GemmamemError):
            gatherer.add(Location(source.path, None, source.boundary, base=source.base))
        found |= {member.entry.id: source for member in gatherer.incoming}
    return found


def _said_by(project: Project, tool: str, file: Path) -> set[str] | None:
    """Return what an import would now take from the tool and from the file, if that is known."""
    gatherer = _gathered(project, tool)
    if gatherer is None or (file.exists() and file not in gatherer.visited):
        return None  # It is another checkout's, or cannot be read.
    return {member.entry.text for member in gatherer.incoming} | _as_plain_markdown(project, file)


@lru_cache(maxsize=8)
def _as_plain_markdown(project: Project, file: Path) -> set[str]:
    """Return what an import by path would take. It keeps a heading apart from a rule's text."""
    with suppress(GemmamemError):
        text = plain_text(project.files.read_bytes(real(file)) or b"", file.name)
        return {note.entry.text for note in read_markdown(text, file.name, prose=True).notes}
    return set()


@lru_cache(maxsize=8)
def _gathered(project: Project, tool: str) -> Gatherer | None:
    gatherer = Gatherer(project.silent(), allow_secret=True)
    with suppress(GemmamemError):
        gatherer.add_tool(tool)
        return gatherer
    return None
