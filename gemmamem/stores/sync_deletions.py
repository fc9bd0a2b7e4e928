"""The deletions made here that the next sync must carry to the other machines."""

import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.locks import BusyError, locked
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, RemediedWarning
from gemmamem.places import discovery, private
from gemmamem.places.project import Project
from gemmamem.stores import sync_state

STILL_IN_COMMITS = RemediedWarning(
    "A sync erases deleted text on your other machines, but the sync repository's commits keep "
    "it until a squash."
).naming("squash")


class Deletion(NamedTuple):
    path: str  # Of the memory file.
    id: str
    time: float


def note(project: Project, deleted: Iterable[tuple[str, str]]) -> None:
    """Keep these paths and ids for the next sync. This comes before the files are written."""
    if rows := [Deletion(path, id, time.time()) for path, id in sorted(set(deleted))]:
        with locked(folder := _folder(project)):
            sync_state.save(folder / f"{time.time_ns()}.json", {"deleted": rows})


def unsent(project: Project) -> dict[Path, list[Deletion]]:
    """Return the deletions by the file that notes them."""
    return {
        path: sync_state.load(path, lambda data: [Deletion(*row) for row in data["deleted"]]) or []
        for path in sorted(_folder(project).glob("*.json"))
    }


def erase_from_state(project: Project, deleted: Collection[tuple[str, str]]) -> None:
    """Take deleted memories out of the bases, and say so if the repository has them."""
    from gemmamem.text.pruning import without_ids

    ids = {id for _, id in deleted}
    if (state := sync_state.read(project)) and ids.intersection(state.ids):
        project.warn(STILL_IN_COMMITS)
    # Without its base, a copy that stays here would come back from another machine.
    gone = ids - _still_saved(project)

    def pruned(texts: dict[str, str]) -> dict[str, str]:
        return {name: without_ids(text, name, gone) for name, text in texts.items()}

    # If a sync holds the lock, the next one does this.
    with suppress(BusyError), locked(sync_state.folder(project), patience=2):
        if state := sync_state.read(project):
            cut = state.unfinished
            cut = cut and cut._replace(sent=pruned(cut.sent), merged=pruned(cut.merged))
            sync_state.write(project, state._replace(bases=pruned(state.bases), unfinished=cut))


def _still_saved(project: Project) -> set[str]:
    from gemmamem.text.document import Document

    slugs = private.slugs(project.home).values()
    sources = discovery.global_sources(project)
    sources += [discovery.Source(private.memory_file(project.home, s), "private") for s in slugs]
    saved: set[str] = set()
    for source in sources:
        for path in (source.path, source.archive):
            with suppress(FileError):
                document = Document(read_text(path) or "", "", whole=source.scope == "private")
                saved |= {entry.id for entry in document.entries}
    return saved


def _folder(project: Project) -> Path:
    return sync_state.folder(project) / "deleted"
