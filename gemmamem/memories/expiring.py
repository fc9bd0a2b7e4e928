"""Takes expired memories out of the global and private files, which Gemini CLI reads raw."""

from contextlib import suppress

from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.project import discovery
from gemmamem.project.project import Project


def expire(project: Project) -> None:
    """Every chat's start calls this, so it loads nothing more until a file has an expiry."""
    sources = []
    for source in (source for source in discovery.chain(project) if not source.boundary):
        with suppress(FileError):  # Whoever reads the file reports that.
            if b"until:" in (read_bytes(source.path) or b"").lower():
                sources.append(source)
    if sources:
        from gemmamem.memories.removing import remove_expired

        remove_expired(project, sources)
